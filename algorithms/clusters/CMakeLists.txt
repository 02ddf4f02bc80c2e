kreco_add_algorithm(clusters)
# Many loops here do less work in an iteration than their counting costs.
target_compile_options(kreco_clusters PRIVATE -funroll-loops)
if(NOT KRECO_JOIN_KERNELS)
  # A cluster has few hits, and the remainders of unrolled loops would be mispredicted.
  set_source_files_properties(kernels/finish.cpp PROPERTIES COMPILE_OPTIONS -fno-unroll-loops)
endif()
