kreco_publish_headers(simulation)

kreco_add_library(simulation cms_pulse_tables.cpp ecal_simulation.cpp ecal_validation.cpp pixel_detector.cpp
                  pixel_transport.cpp track_simulation.cpp track_validation.cpp vertex_simulation.cpp
                  vertex_validation.cpp)
target_link_libraries(kreco_simulation PUBLIC kreco::io
                                       PRIVATE kreco::ecal_io kreco::tracks_io kreco::vertices_io Eigen3::Eigen fmt::fmt)
