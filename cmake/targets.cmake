# How every kreco target is made.

set(KRECO_INCLUDE_ROOT "${PROJECT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${KRECO_INCLUDE_ROOT}/kreco")
file(WRITE "${PROJECT_BINARY_DIR}/device_sources.txt" "")

# Makes the current folder's headers reachable as "kreco/<name>/...".
function(kreco_publish_headers name)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${KRECO_INCLUDE_ROOT}/kreco/${name}" SYMBOLIC)
endfunction()

function(kreco_set_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${KRECO_INCLUDE_ROOT}>")
  # The same bits everywhere: a multiply and an add are fused only where the source says fma.
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-math-errno -Wall -Wextra
                                           $<$<BOOL:${KRECO_WARNINGS_AS_ERRORS}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 sees an overlap in every "text" + std::string.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
endfunction()

# kreco_add_library(<name> <source>...) makes kreco::<name>.
function(kreco_add_library name)
  add_library(kreco_${name} STATIC ${ARGN})
  add_library(kreco::${name} ALIAS kreco_${name})
  kreco_set_options(kreco_${name})
endfunction()

# Adds sources to those that scripts/check-devices compiles.
function(kreco_list_device_sources)
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  foreach(source IN LISTS ARGN)
    file(APPEND "${PROJECT_BINARY_DIR}/device_sources.txt" "${folder}/${source}\n")
  endforeach()
endfunction()

# GCC copies a struct of packs 16 bytes at a time unless told otherwise, and the next load of a whole pack then stalls.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-mmove-max=512 KRECO_HAS_WIDE_MOVES)

# A library that holds device code.
function(kreco_add_kernel_library name)
  kreco_add_library(${name} ${ARGN})
  kreco_list_device_sources(${ARGN})
  target_link_libraries(kreco_${name} PUBLIC Kokkos::kokkos)
  target_compile_options(kreco_${name} PRIVATE -Werror=double-promotion)
  if(KRECO_HAS_WIDE_MOVES AND NOT Kokkos_ENABLE_CUDA)
    target_compile_options(kreco_${name} PRIVATE -mmove-max=512 -mstore-max=512)
  endif()
  if(Kokkos_ENABLE_CUDA AND NOT Kokkos_CXX_COMPILER_ID STREQUAL "Clang")
    target_compile_options(kreco_${name} PRIVATE --fmad=false)
  endif()
endfunction()

check_cxx_compiler_flag(-mno-avx512f KRECO_HAS_NO_AVX512)

# With AVX-512, Eigen rounds otherwise than with AVX2, compiles slowly, and draws thousands of warnings from GCC 12.
function(kreco_use_eigen target)
  target_link_libraries(${target} PRIVATE Eigen3::Eigen)
  target_compile_options(${target} PRIVATE $<$<BOOL:${KRECO_HAS_NO_AVX512}>:-mno-avx512f>)
endfunction()

function(kreco_add_program name)
  add_executable(${name} ${ARGN})
  kreco_set_options(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endfunction()
