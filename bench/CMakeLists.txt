find_package(benchmark REQUIRED)

kreco_find_sources(sources .)
kreco_add_program(kreco-bench ${sources})
target_link_libraries(kreco-bench PRIVATE ${KRECO_LIBRARIES} ${KRECO_STAGES} kreco::apps kreco::reference
                                          benchmark::benchmark)
target_compile_definitions(kreco-bench PRIVATE
                           KRECO_BUILD="$<CONFIG> with ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
