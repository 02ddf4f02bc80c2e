kreco_add_algorithm(vertices)
# Most loops here move one value an iteration, which costs less than the counting.
target_compile_options(kreco_vertices PRIVATE -funroll-loops)
if(NOT KRECO_JOIN_KERNELS)
  # The mixture's loops are short and their bodies long, and the remainders of unrolled ones would be mispredicted.
  set_source_files_properties(kernels/mixture.cpp PROPERTIES COMPILE_OPTIONS -fno-unroll-loops)
endif()
