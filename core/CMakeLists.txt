# What needs neither Kokkos nor files.
kreco_add_library(base errors.cpp launch_settings.cpp)

# What kernels share.
kreco_find_sources(sources math teams)
kreco_add_kernel_library(core execution.cpp machine.cpp runtime.cpp ${sources})
target_link_libraries(kreco_core PUBLIC kreco::base)
target_compile_definitions(kreco_core PUBLIC $<$<BOOL:${KRECO_SCALAR_LANES}>:KRECO_SCALAR_LANES>
                                             $<$<BOOL:${KRECO_EMULATE_DEVICE}>:KRECO_EMULATE_DEVICE>
                                      PRIVATE KRECO_VERSION="${PROJECT_VERSION}")
if(KRECO_ADDS_NEON)
  target_compile_definitions(kreco_core PUBLIC KOKKOS_ARCH_ARM_NEON)
endif()
if(KRECO_EMULATE_DEVICE)
  # Only what includes Kokkos differs from the release build, so the rest comes from the compiler's cache.
  target_compile_options(kreco_core PUBLIC "$<BUILD_INTERFACE:-O1;-UNDEBUG>")
endif()
set_target_properties(kreco_core PROPERTIES UNITY_BUILD ON)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 warns of the undefined registers in its own AVX-512 header.
  target_compile_options(kreco_core PUBLIC "$<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CXX>:-Wno-init-self>>")
endif()

# For kreco_reuse_kokkos_headers. Device compilers have no precompiled headers.
if(PROJECT_IS_TOP_LEVEL AND NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(kreco_kokkos_headers OBJECT "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
  kreco_set_library_options(kreco_kokkos_headers)
  kreco_use_wide_moves(kreco_kokkos_headers)
  target_link_libraries(kreco_kokkos_headers PRIVATE kreco::core)
  target_precompile_headers(kreco_kokkos_headers PRIVATE <Kokkos_Core.hpp> <Kokkos_SIMD.hpp>)
endif()

kreco_find_sources(sources polynomials)
kreco_add_kernel_library(polynomials ${sources})
target_link_libraries(kreco_polynomials PUBLIC kreco::core PRIVATE $<BUILD_INTERFACE:Kokkos::kokkoskernels>)

if(NOT KRECO_PROGRAMS)
  return()
endif()

# YAML, tables and files. No device compiler sees these.
kreco_find_sources(sources config io io/csv io/events io/ids io/output)
if(KRECO_HDF5)
  kreco_find_sources(hdf5_sources io/hdf5)
endif()
kreco_add_library(io ${sources} ${hdf5_sources})
target_link_libraries(kreco_io PUBLIC kreco::base fmt::fmt PRIVATE ${KRECO_YAML} Threads::Threads)
target_include_directories(kreco_io SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
kreco_optimise_at(2 kreco_io)
# Only these know of HDF5, so a build without it finds the other objects in the compiler's cache.
set(format_sources io/dataset.cpp io/output/dataset_writer.cpp)
set_source_files_properties(${format_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(KRECO_HDF5)
  target_link_libraries(kreco_io PRIVATE HDF5::HDF5 ${LZF_LIBRARY})
  target_include_directories(kreco_io SYSTEM PRIVATE ${LZF_INCLUDE_DIR})
  set_source_files_properties(${format_sources} PROPERTIES COMPILE_DEFINITIONS KRECO_HDF5)
endif()

# Batches from files, through a chain of algorithms, to files.
kreco_find_sources(sources pipeline)
kreco_add_library(pipeline ${sources})
target_link_libraries(kreco_pipeline PUBLIC kreco::io PRIVATE kreco::core Threads::Threads)
kreco_reuse_kokkos_headers(kreco_pipeline)
kreco_list_device_sources(pipeline/batch.cpp pipeline/block.cpp pipeline/ledger.cpp pipeline/pipeline.cpp
                          pipeline/row_tools.cpp pipeline/slot.cpp)
