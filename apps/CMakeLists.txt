kreco_publish_headers(apps)

kreco_add_library(apps command_line.cpp commands/compare.cpp commands/convert.cpp commands/info.cpp
                  commands/reconstruct.cpp commands/simulate.cpp commands/validate.cpp progress.cpp report.cpp suite.cpp)
target_link_libraries(kreco_apps PRIVATE kreco::clusters_io kreco::dedx_io kreco::ecal_io kreco::tracks_io
                      kreco::vertices_io kreco::simulation CLI11::CLI11 fmt::fmt)

add_custom_target(programs)
foreach(program IN ITEMS kreco kreco-clusters kreco-dedx kreco-ecal kreco-tracks kreco-vertices)
  string(REPLACE "-" "_" source "${program}.cpp")
  kreco_add_program(${program} ${source})
  target_link_libraries(${program} PRIVATE kreco::apps Kokkos::kokkos)
  add_dependencies(programs ${program})
endforeach()
