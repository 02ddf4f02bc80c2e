find_package(benchmark REQUIRED)

kreco_add_program(kreco-bench ecal_bench.cpp io_bench.cpp main.cpp tracks_bench.cpp vertices_bench.cpp)
target_link_libraries(kreco-bench PRIVATE kreco::ecal kreco::ecal_io kreco::tracks kreco::vertices kreco::vertices_io
                                          kreco::reference benchmark::benchmark)
