kreco_publish_headers(vertices)

kreco_add_kernel_library(vertices cluster.cpp finder.cpp parameters.cpp rank.cpp split.cpp)
target_link_libraries(kreco_vertices PUBLIC kreco::core)

kreco_add_library(vertices_io stage.cpp tables.cpp)
target_link_libraries(kreco_vertices_io PUBLIC kreco::io PRIVATE kreco::vertices kreco::pipeline)
