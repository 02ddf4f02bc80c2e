find_package(Catch2 3 REQUIRED)
include(Catch)

function(kreco_discover_tests program)
  catch_discover_tests(${program} DISCOVERY_MODE PRE_TEST PROPERTIES SKIP_RETURN_CODE 4 ENVIRONMENT OMP_NUM_THREADS=2)
endfunction()

kreco_add_library(test_support support/sandbox.cpp)
target_link_libraries(kreco_test_support PUBLIC kreco::io Catch2::Catch2)
target_compile_definitions(kreco_test_support PRIVATE KRECO_BINARY_DIR="${PROJECT_BINARY_DIR}/bin"
                                                      KRECO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
kreco_optimise_at(0 kreco_test_support)

kreco_add_library(test_main support/kokkos_main.cpp)
target_link_libraries(kreco_test_main PUBLIC kreco::core Catch2::Catch2)
kreco_optimise_at(0 kreco_test_main)

# Tests that launch kernels.
kreco_find_sources(sources algorithms core)
kreco_add_program(kreco-kernel-tests ${sources})
target_link_libraries(kreco-kernel-tests PRIVATE ${KRECO_LIBRARIES} kreco::reference Kokkos::kokkoskernels
                                                 kreco::test_main)
kreco_optimise_at(1 kreco-kernel-tests)
kreco_list_device_sources(core/polynomial_example.cpp)
kreco_discover_tests(kreco-kernel-tests)
# Teams as wide as a GPU's need that many threads, however few the cores.
add_test(NAME "Wide teams" COMMAND kreco-kernel-tests [teams])
set_tests_properties("Wide teams" PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=64;OMP_WAIT_POLICY=passive")

# Tests of the pipeline, which scripts/check-emulation runs too.
kreco_find_sources(sources pipeline)
kreco_add_program(kreco-pipeline-tests ${sources})
target_link_libraries(kreco-pipeline-tests PRIVATE kreco::test_main kreco::test_support kreco::apps kreco::pipeline)
kreco_optimise_at(0 kreco-pipeline-tests)
kreco_discover_tests(kreco-pipeline-tests)
add_test(NAME "Many workers" COMMAND kreco-pipeline-tests [workers])
set_tests_properties("Many workers" PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=8;OMP_WAIT_POLICY=passive")

# The workloads of kreco score, and the simulation's arithmetic on which they rest.
kreco_find_sources(sources score)
kreco_add_program(kreco-score-tests ${sources})
target_link_libraries(kreco-score-tests PRIVATE kreco::test_main kreco::apps kreco::reference ${KRECO_STAGES}
                                                nlohmann_json::nlohmann_json)
kreco_optimise_at(0 kreco-score-tests)
kreco_discover_tests(kreco-score-tests)

# Tests of files and configurations.
kreco_find_sources(sources core/io)
if(NOT KRECO_HDF5)
  list(REMOVE_ITEM sources core/io/hdf5_test.cpp)
endif()
kreco_add_program(kreco-io-tests ${sources} fuzz/properties.cpp fuzz/seeded_test.cpp)
target_link_libraries(kreco-io-tests PRIVATE kreco::test_support Catch2::Catch2WithMain)
kreco_optimise_at(0 kreco-io-tests)
kreco_discover_tests(kreco-io-tests)

# Tests of the programs, mostly as a user runs them.
kreco_find_sources(sources apps)
kreco_add_program(kreco-app-tests ${sources})
target_link_libraries(kreco-app-tests PRIVATE kreco::test_support kreco::apps kreco::pipeline Catch2::Catch2WithMain
                                              nlohmann_json::nlohmann_json)
kreco_optimise_at(0 kreco-app-tests)
add_dependencies(kreco-app-tests programs)
kreco_discover_tests(kreco-app-tests)
add_test(NAME "Bound threads" COMMAND kreco-app-tests [binding])
set_tests_properties("Bound threads" PROPERTIES ENVIRONMENT OMP_PROC_BIND=spread)

# kreco_test_refusal(<what> <part of the message> <definition>...): configuring must stop at such a Kokkos.
function(kreco_test_refusal what message)
  add_test(NAME "Configuring refuses ${what}"
           COMMAND "${CMAKE_COMMAND}" ${ARGN} -P "${PROJECT_SOURCE_DIR}/cmake/check_kokkos.cmake")
  set_tests_properties("Configuring refuses ${what}" PROPERTIES PASS_REGULAR_EXPRESSION "CMake Error.*${message}")
endfunction()
kreco_test_refusal("nvcc without constexpr" CUDA_CONSTEXPR -DKokkos_ENABLE_CUDA=ON -DKokkos_CXX_COMPILER_ID=NVIDIA)
kreco_test_refusal("another back end" SYCL -DKokkos_ENABLE_SYCL=ON)
kreco_test_refusal("fast math" -Ofast -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-Ofast)
