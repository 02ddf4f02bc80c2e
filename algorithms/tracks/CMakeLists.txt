kreco_publish_headers(tracks)

kreco_add_kernel_library(tracks bin.cpp broken_line.cpp faults.cpp fitter.cpp join.cpp parameters.cpp riemann.cpp)
target_link_libraries(kreco_tracks PUBLIC kreco::core)
# The loops of the join move one value an iteration, which costs less than the counting.
set_source_files_properties(join.cpp PROPERTIES COMPILE_OPTIONS -funroll-loops)

kreco_add_library(tracks_io stage.cpp tables.cpp)
target_link_libraries(kreco_tracks_io PUBLIC kreco::io PRIVATE kreco::tracks kreco::pipeline)
kreco_list_device_sources(stage.cpp)
