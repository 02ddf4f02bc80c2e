kreco_publish_headers(core)

# What needs neither Kokkos nor files.
kreco_add_library(base errors.cpp launch_settings.cpp)

# What kernels share.
kreco_add_kernel_library(core execution.cpp id_index.cpp machine.cpp runtime.cpp segments.cpp team_kernel.cpp)
target_link_libraries(kreco_core PUBLIC kreco::base)
target_compile_definitions(kreco_core PUBLIC $<$<BOOL:${KRECO_SCALAR_LANES}>:KRECO_SCALAR_LANES>
                                             $<$<BOOL:${KRECO_EMULATE_DEVICE}>:KRECO_EMULATE_DEVICE>
                                      PRIVATE KRECO_VERSION="${PROJECT_VERSION}")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 warns of the undefined registers in its own AVX-512 header.
  target_compile_options(kreco_core PUBLIC "$<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CXX>:-Wno-init-self>>")
endif()

if(NOT KRECO_PROGRAMS)
  return()
endif()

# Tables, files and YAML. No device compiler sees these.
kreco_add_library(io io/companion_reader.cpp io/config.cpp io/crash_guard.cpp io/csv_file.cpp io/csv_header.cpp
                  io/csv_reader.cpp io/csv_schema.cpp io/csv_syntax.cpp io/csv_writer.cpp io/dataset.cpp
                  io/event_reader.cpp io/event_sorter.cpp io/launch_config.cpp io/lzf.cpp io/staging.cpp io/table.cpp
                  io/text.cpp io/yaml_entries.cpp)
target_link_libraries(kreco_io PUBLIC kreco::base
                               PRIVATE fmt::fmt $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
if(KRECO_HDF5)
  target_sources(kreco_io PRIVATE io/hdf5_handle.cpp io/hdf5_reader.cpp io/hdf5_table.cpp io/hdf5_writer.cpp)
  target_link_libraries(kreco_io PRIVATE HDF5::HDF5)
  target_compile_definitions(kreco_io PRIVATE KRECO_HDF5)
endif()

# Batches from files, through an algorithm, to files.
kreco_add_library(pipeline pipeline/interrupt.cpp pipeline/pipeline.cpp pipeline/slot.cpp pipeline/transfer.cpp
                  pipeline/unique_ids.cpp)
target_link_libraries(kreco_pipeline PUBLIC kreco::io PRIVATE kreco::core Threads::Threads)
kreco_list_device_sources(pipeline/transfer.cpp pipeline/unique_ids.cpp)
