# The presets' toolchain: what scripts/setup unpacked, unless the user has a Kokkos of their own.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES Kokkos_ROOT)
if(NOT Kokkos_ROOT AND "$ENV{Kokkos_ROOT}" STREQUAL "")
  include("${CMAKE_CURRENT_LIST_DIR}/../.deps/toolchain.cmake" OPTIONAL)
endif()

# Kokkos hands sources to nvcc by a launcher of its own, which a second one would defeat.
find_program(KRECO_CCACHE ccache)
if(KRECO_CCACHE AND NOT KRECO_BACKEND STREQUAL "CUDA" AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  # With paths relative to the checkout, a second or moved one finds its objects in the cache.
  cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH checkout)
  # A precompiled header needs that sloppiness, and would be hashed again for each source without the inode cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${checkout}" CCACHE_SLOPPINESS=pch_defines,time_macros
                                  CCACHE_INODECACHE=1 "${KRECO_CCACHE}")
endif()
