# How every kreco target is made.

include(CheckCXXCompilerFlag)
# GCC copies a struct of packs 16 bytes at a time unless told otherwise, and the next load of a whole pack then stalls.
check_cxx_compiler_flag(-mmove-max=512 KRECO_HAS_WIDE_MOVES)
check_cxx_compiler_flag(-mno-avx512f KRECO_HAS_NO_AVX512)

file(WRITE "${PROJECT_BINARY_DIR}/device_sources.txt" "")

# kreco_find_sources(<variable> <folder>...): the sources directly in those folders.
function(kreco_find_sources variable)
  list(TRANSFORM ARGN APPEND "/*.cpp")
  list(TRANSFORM ARGN REPLACE "^\\./" "")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Most of a compiler's time goes on the libraries' headers, so a target's sources in one folder are compiled as one.
# Names in their anonymous namespaces must therefore differ.
function(kreco_join_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    # The emulation keeps the release build's units, which it finds in the compiler's cache.
    if(KRECO_JOIN_KERNELS AND NOT KRECO_EMULATE_DEVICE)
      set(folder "")
    endif()
    string(MAKE_C_IDENTIFIER "${target}_${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# For folders that use the same templates, which each would otherwise compile again.
function(kreco_join_whole target)
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${target})
endfunction()

function(kreco_set_options target)
  # The references are not under test, and without the flags the release build's objects serve from the compiler's cache.
  if(KRECO_SANITIZE AND NOT target STREQUAL "kreco_reference")
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
    target_compile_options(${target} PRIVATE ${sanitizers} -O1 -UNDEBUG -D_GLIBCXX_ASSERTIONS -DKRECO_NO_UNROLL)
    target_link_options(${target} PRIVATE ${sanitizers})
  endif()
  target_compile_features(${target} PUBLIC cxx_std_20)
  # include/kreco has a link to each folder, so that includes read the same here as in an installed copy.
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
  # The same bits everywhere: a multiply and an add are fused only where the source says fma.
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-math-errno -Wall -Wextra
                                           $<$<BOOL:${KRECO_WARNINGS_AS_ERRORS}>:-Werror>)
  if(Kokkos_CXX_COMPILER_ID STREQUAL "HIPCC")
    # hipcc would compile every source for the device too. Where Kokkos is linked, its -xhip comes later and wins.
    target_compile_options(${target} PRIVATE -xc++)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 sees an overlap in every "text" + std::string.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER 19.99)
    # It blames the caller of std::stable_sort for a deprecated call inside libstdc++ 12.
    target_compile_options(${target} PRIVATE -Wno-deprecated-declarations)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT Kokkos_ENABLE_CUDA)
    # It takes a joined source for a header, where a type in an anonymous namespace would be a mistake.
    target_compile_options(${target} PRIVATE -Wno-subobject-linkage "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
  endif()
endfunction()

function(kreco_set_library_options target)
  kreco_set_options(${target})
  # For a plug-in or a Python module. Nothing replaces our functions, so the compiler may still inline them.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
endfunction()

# kreco_add_library(<name> <source>...) makes kreco::<name>.
function(kreco_add_library name)
  add_library(kreco_${name} STATIC ${ARGN})
  add_library(kreco::${name} ALIAS kreco_${name})
  kreco_set_library_options(kreco_${name})
  kreco_join_by_folder(kreco_${name} ${ARGN})
endfunction()

function(kreco_add_program name)
  add_executable(${name} ${ARGN})
  kreco_set_options(${name})
  kreco_join_by_folder(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endfunction()

# For code that is not hot, which compiles in half the time at a low level. The sanitizers' build goes one level lower.
function(kreco_optimise_at level target)
  if(KRECO_SANITIZE AND level GREATER 0 AND NOT target STREQUAL "kreco_reference")
    math(EXPR level "${level} - 1")
  endif()
  if(NOT Kokkos_ENABLE_CUDA)
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O${level}>)
  endif()
endfunction()

# Adds sources to those that scripts/check-devices compiles.
function(kreco_list_device_sources)
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  foreach(source IN LISTS ARGN)
    file(APPEND "${PROJECT_BINARY_DIR}/device_sources.txt" "${folder}/${source}\n")
  endforeach()
endfunction()

function(kreco_use_wide_moves target)
  if(KRECO_HAS_WIDE_MOVES AND NOT Kokkos_ENABLE_CUDA)
    target_compile_options(${target} PRIVATE -mmove-max=512 -mstore-max=512)
  endif()
endfunction()

# Kokkos's headers take half of a kernel's time to compile, so a host build reads them once for all libraries.
function(kreco_reuse_kokkos_headers target)
  if(TARGET kreco_kokkos_headers)
    kreco_use_wide_moves(${target})
    target_precompile_headers(${target} REUSE_FROM kreco_kokkos_headers)
  endif()
endfunction()

# A library that holds device code.
function(kreco_add_kernel_library name)
  kreco_add_library(${name} ${ARGN})
  kreco_list_device_sources(${ARGN})
  kreco_use_wide_moves(kreco_${name})
  kreco_reuse_kokkos_headers(kreco_${name})
  target_link_libraries(kreco_${name} PUBLIC Kokkos::kokkos)
  target_compile_options(kreco_${name} PRIVATE -Werror=double-promotion)
  if(KRECO_JOIN_KERNELS)
    set_target_properties(kreco_${name} PROPERTIES UNITY_BUILD_MODE BATCH UNITY_BUILD_BATCH_SIZE 0)
  else()
    # In one large source, a host compiler would run out of its budget for inlining.
    set_target_properties(kreco_${name} PROPERTIES UNITY_BUILD OFF)
  endif()
  if(Kokkos_ENABLE_CUDA AND NOT Kokkos_CXX_COMPILER_ID STREQUAL "Clang")
    target_compile_options(kreco_${name} PRIVATE --fmad=false)
  endif()
endfunction()

# kreco_add_algorithm(<name>) in algorithms/<name> makes kreco::<name> from that folder and kernels/, and installs the
# folder's own headers. It also makes kreco::<name>_stage from stage/, and has the program kreco-<name> built.
function(kreco_add_algorithm name)
  set_property(GLOBAL APPEND PROPERTY KRECO_ALGORITHMS ${name})
  if(NOT EXISTS "${PROJECT_SOURCE_DIR}/include/kreco/${name}")
    file(CREATE_LINK "../../algorithms/${name}" "${PROJECT_SOURCE_DIR}/include/kreco/${name}" SYMBOLIC)
  endif()
  kreco_find_sources(sources . kernels)
  kreco_add_kernel_library(${name} ${sources})
  target_link_libraries(kreco_${name} PUBLIC kreco::core)
  if(KRECO_PROGRAMS)
    kreco_find_sources(sources stage)
    kreco_add_library(${name}_stage ${sources})
    target_link_libraries(kreco_${name}_stage PUBLIC kreco::io PRIVATE kreco::${name} kreco::pipeline)
    kreco_list_device_sources(${sources})
    kreco_reuse_kokkos_headers(kreco_${name}_stage)
  endif()
endfunction()

# With AVX-512, Eigen rounds otherwise than with AVX2, compiles slowly, and draws thousands of warnings from GCC 12.
function(kreco_use_eigen target)
  target_link_libraries(${target} PRIVATE Eigen3::Eigen)
  target_compile_options(${target} PRIVATE $<$<BOOL:${KRECO_HAS_NO_AVX512}>:-mno-avx512f>)
endfunction()
