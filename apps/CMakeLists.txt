kreco_publish_headers(apps)

# What needs Kokkos's headers is a library of its own, so that no device compiler sees the rest.
kreco_add_library(suite step_timer.cpp suite.cpp)
target_link_libraries(kreco_suite PRIVATE kreco::clusters_io kreco::dedx_io kreco::ecal_io kreco::tracks_io
                      kreco::vertices_io kreco::simulation kreco::core)
kreco_list_device_sources(step_timer.cpp)

kreco_add_library(apps campaign.cpp command_line.cpp job.cpp json.cpp processors.cpp progress.cpp report.cpp
                  tools_command_line.cpp
                  commands/compare.cpp commands/convert.cpp commands/info.cpp commands/reconstruct.cpp
                  commands/scale.cpp commands/simulate.cpp commands/tune.cpp commands/validate.cpp
                  sharing/index.cpp sharing/inputs.cpp sharing/parts.cpp sharing/pieces.cpp sharing/ranks.cpp
                  sharing/work.cpp study/process.cpp study/results.cpp study/runner.cpp study/study.cpp
                  tuning/changes.cpp tuning/duel.cpp tuning/memory_dataset.cpp tuning/sample.cpp tuning/search.cpp)
target_link_libraries(kreco_apps PRIVATE kreco::suite kreco::pipeline CLI11::CLI11 fmt::fmt
                      $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

if(NOT DEFINED KRECO_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
option(KRECO_MPI "Share a job among MPI ranks. Default: if MPI is found" ${MPI_C_FOUND})
if(KRECO_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
  target_link_libraries(kreco_apps PRIVATE MPI::MPI_C)
  set_property(SOURCE sharing/ranks.cpp PROPERTY COMPILE_DEFINITIONS KRECO_MPI OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()

add_custom_target(programs)
foreach(program IN ITEMS kreco kreco-clusters kreco-dedx kreco-ecal kreco-tracks kreco-vertices)
  string(REPLACE "-" "_" source "${program}.cpp")
  kreco_add_program(${program} ${source})
  target_link_libraries(${program} PRIVATE kreco::apps Kokkos::kokkos)
  add_dependencies(programs ${program})
endforeach()
