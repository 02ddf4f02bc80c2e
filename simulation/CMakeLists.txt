kreco_publish_headers(simulation)

kreco_add_library(simulation cluster_calorimeters.cpp cluster_simulation.cpp cluster_validation.cpp cms_pulse_tables.cpp
                  ecal_simulation.cpp ecal_validation.cpp pixel_detector.cpp pixel_transport.cpp tpc_conditions.cpp
                  tpc_simulation.cpp tpc_validation.cpp track_simulation.cpp track_validation.cpp vertex_simulation.cpp
                  vertex_validation.cpp)
target_link_libraries(kreco_simulation PUBLIC kreco::io)
target_link_libraries(kreco_simulation PRIVATE kreco::clusters_io kreco::dedx_io kreco::ecal_io kreco::tracks_io
                      kreco::vertices_io fmt::fmt)
kreco_use_eigen(kreco_simulation)
