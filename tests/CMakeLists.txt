find_package(Catch2 3 REQUIRED)

kreco_publish_headers(tests)

# Tests that launch kernels.
kreco_add_program(kreco-kernel-tests algorithms/clusters_test.cpp algorithms/dedx_test.cpp algorithms/ecal_test.cpp
                  algorithms/mixture_test.cpp algorithms/track_join_test.cpp algorithms/tracks_test.cpp
                  algorithms/vertices_test.cpp core/lanes_test.cpp core/polynomial_example.cpp core/polynomials_test.cpp
                  core/team_test.cpp support/kokkos_main.cpp)
target_link_libraries(kreco-kernel-tests PRIVATE kreco::clusters kreco::dedx kreco::ecal kreco::tracks kreco::vertices
                      kreco::reference Kokkos::kokkoskernels Catch2::Catch2)
kreco_list_device_sources(core/polynomial_example.cpp)

# Tests of files, configuration and the programs as a user runs them.
kreco_add_program(kreco-host-tests apps/clusters_app_test.cpp apps/dedx_app_test.cpp apps/ecal_app_test.cpp
                  apps/tools_test.cpp apps/tracks_app_test.cpp apps/vertices_app_test.cpp core/io/config_test.cpp
                  core/io/dataset_test.cpp core/pipeline_test.cpp support/sandbox.cpp)
target_link_libraries(kreco-host-tests PRIVATE kreco::pipeline fmt::fmt Catch2::Catch2WithMain)
target_sources(kreco-host-tests PRIVATE apps/files_test.cpp apps/manual_test.cpp core/io/crash_guard_test.cpp
               core/io/events_test.cpp fuzz/properties.cpp fuzz/seeded_test.cpp)
target_link_libraries(kreco-host-tests PRIVATE kreco::apps)
if(KRECO_HDF5)
  target_sources(kreco-host-tests PRIVATE core/io/hdf5_test.cpp)
endif()
set_property(SOURCE support/sandbox.cpp PROPERTY COMPILE_DEFINITIONS
             KRECO_BINARY_DIR="${PROJECT_BINARY_DIR}/bin" KRECO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(kreco-host-tests programs)
target_sources(kreco-host-tests PRIVATE apps/sharing_test.cpp apps/tuning_test.cpp)
target_link_libraries(kreco-host-tests PRIVATE kreco::apps)

function(kreco_add_test name program filter threads)
  add_test(NAME ${name} COMMAND ${program} ${filter})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=${threads};OMP_PROC_BIND=false;${ARGN}")
endfunction()

foreach(area IN ITEMS core polynomials clusters dedx ecal tracks vertices)
  kreco_add_test(${area} kreco-kernel-tests [${area}] 2)
endforeach()
foreach(area IN ITEMS config dataset pipeline clusters_app dedx_app ecal_app tracks_app vertices_app tools sharing tuning)
  kreco_add_test(${area} kreco-host-tests [${area}] 2)
endforeach()
foreach(area IN ITEMS files fuzz manual)
  kreco_add_test(${area} kreco-host-tests [${area}] 2)
endforeach()
# Teams as wide as a GPU's need that many threads, however few the cores.
kreco_add_test(wide_teams kreco-kernel-tests [teams] 64 OMP_WAIT_POLICY=passive)
