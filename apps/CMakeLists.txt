# What needs Kokkos's headers or its OpenMP is a library of its own, so that no device compiler sees the rest.
kreco_add_library(suite job/step_timer.cpp mpi/processors.cpp suite.cpp)
target_link_libraries(kreco_suite PRIVATE ${KRECO_STAGES} kreco::simulation kreco::core)
kreco_optimise_at(1 kreco_suite)
kreco_list_device_sources(job/step_timer.cpp)

kreco_find_sources(sources cli commands job mpi score study tuning)
list(REMOVE_ITEM sources job/step_timer.cpp mpi/processors.cpp)
kreco_add_library(apps ${sources})
kreco_join_whole(kreco_apps ${sources})
target_link_libraries(kreco_apps PRIVATE kreco::suite kreco::pipeline CLI11::CLI11 nlohmann_json::nlohmann_json
                                         ${KRECO_YAML})
kreco_optimise_at(1 kreco_apps)

# The commit is looked up at every build. It has a source of its own, so that a new one compiles nothing else.
set(origin "${CMAKE_CURRENT_BINARY_DIR}/origin.cpp")
add_custom_target(kreco_origin BYPRODUCTS "${origin}" VERBATIM COMMAND "${CMAKE_COMMAND}"
                  "-DSOURCE=${PROJECT_SOURCE_DIR}" "-DFILE=${origin}"
                  "-DCOMPILER=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
                  "-DKOKKOS_COMPILER=${Kokkos_CXX_COMPILER_ID} ${Kokkos_CXX_COMPILER_VERSION}"
                  "-DTYPE=$<CONFIG>$<$<BOOL:${KRECO_SANITIZE}>: sanitized>$<$<BOOL:${KRECO_EMULATE_DEVICE}>: emulating>"
                  -P "${PROJECT_SOURCE_DIR}/cmake/write_origin.cmake")
target_sources(kreco_apps PRIVATE "${origin}")

if(NOT DEFINED KRECO_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
option(KRECO_MPI "Divide a job among MPI ranks. Default: if MPI is found" ${MPI_C_FOUND})
if(KRECO_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
  target_link_libraries(kreco_apps PRIVATE MPI::MPI_C)
  target_compile_definitions(kreco_apps PRIVATE KRECO_MPI OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()

# The apps inside another program's process. Only the Python module links this, so no other build compiles it.
kreco_add_library(embedded_runtime embedded/runtime.cpp)
target_link_libraries(kreco_embedded_runtime PRIVATE kreco::core)
kreco_list_device_sources(embedded/runtime.cpp)
kreco_find_sources(sources embedded)
list(REMOVE_ITEM sources embedded/runtime.cpp)
kreco_add_library(embedded ${sources})
target_link_libraries(kreco_embedded PRIVATE kreco::embedded_runtime kreco::apps kreco::suite kreco::pipeline)
kreco_optimise_at(2 kreco_embedded)
set_target_properties(kreco_embedded kreco_embedded_runtime PROPERTIES EXCLUDE_FROM_ALL ON)

add_library(kreco_vector_unit OBJECT vector_unit.cpp)
kreco_set_options(kreco_vector_unit)

add_custom_target(programs)
function(kreco_add_main program source)
  kreco_add_program(${program} ${source})
  target_link_libraries(${program} PRIVATE kreco::apps kreco_vector_unit Kokkos::kokkos)
  add_dependencies(programs ${program})
endfunction()

kreco_add_main(kreco tools_main.cpp)
foreach(app IN LISTS KRECO_ALGORITHMS ITEMS chain)
  kreco_add_main(kreco-${app} app_main.cpp)
  target_compile_definitions(kreco-${app} PRIVATE KRECO_APP="${app}")
endforeach()
