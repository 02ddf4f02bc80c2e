kreco_add_algorithm(tracks)
if(KRECO_JOIN_KERNELS)
  return()
endif()
# The loops of the join move one value an iteration, which costs less than the counting.
set_source_files_properties(kernels/join.cpp PROPERTIES COMPILE_OPTIONS -funroll-loops)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT Kokkos_ENABLE_CUDA)
  # The fits are vectorised by hand, and GCC would turn their index loops into slow gathers. Their hits are independent
  # chains, which it interleaves only if told to.
  set_source_files_properties(kernels/broken_line.cpp kernels/riemann.cpp PROPERTIES COMPILE_OPTIONS
                              "-fno-tree-vectorize;-fno-tree-ter;$<$<CONFIG:Release>:-fschedule-insns;-fsched-pressure>")
endif()
