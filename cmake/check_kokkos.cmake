# Refuses a Kokkos, or flags, with which kreco would compile and then give wrong results.

# The GPU presets name their back end, so that they never quietly build for the host.
if(KRECO_BACKEND AND NOT Kokkos_ENABLE_${KRECO_BACKEND})
  message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} has no ${KRECO_BACKEND} back end. "
                      "Set Kokkos_ROOT to one that has: docs/backends.md shows how to get it.")
endif()

if(Kokkos_ENABLE_CUDA AND Kokkos_CXX_COMPILER_ID STREQUAL "NVIDIA" AND NOT Kokkos_ENABLE_CUDA_CONSTEXPR)
  message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} was built without Kokkos_ENABLE_CUDA_CONSTEXPR, so nvcc would drop "
                      "parts of kreco's kernels. Build it with that option, or with +cuda_constexpr in Spack.")
endif()

# The kernels take every back end but CUDA and HIP for a host.
foreach(backend IN ITEMS SYCL OPENACC OPENMPTARGET)
  if(Kokkos_ENABLE_${backend})
    message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} runs on ${backend}. kreco supports hosts, CUDA and HIP.")
  endif()
endforeach()

block()
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  if(TARGET Kokkos::kokkoscore)
    get_target_property(from_kokkos Kokkos::kokkoscore INTERFACE_COMPILE_OPTIONS)
  endif()
  if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}} ${from_kokkos}" MATCHES
     "-(ffast-math|Ofast|use_fast_math|ffinite-math-only|funsafe-math-optimizations)")
    message(FATAL_ERROR "The compiler's flags, or Kokkos's, have ${CMAKE_MATCH_0}. kreco's kernels rely on infinities, "
                        "NaN and exact rounding. Remove that flag.")
  endif()
endblock()
