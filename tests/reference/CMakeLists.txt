# The readable references, and simulated input as Views: shared by the tests and the benchmarks.
kreco_publish_headers(reference)

kreco_add_library(reference broken_line_reference.cpp clusters_reference.cpp dedx_reference.cpp ecal_reference.cpp
                  mixture_reference.cpp riemann_reference.cpp tracks_reference.cpp vertices_reference.cpp)
target_link_libraries(kreco_reference PUBLIC kreco::simulation)
kreco_use_eigen(kreco_reference)
