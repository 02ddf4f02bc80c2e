# Finds the host's vector unit, and warns of a build whose kernels would run without SIMD.
if(KRECO_SCALAR_LANES OR Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP)
  return()
endif()

# The architecture may come from Kokkos's configuration or from the compiler's flags, so the compiler is asked.
function(kreco_ask_compiler answer condition)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(CMAKE_TRY_COMPILE_CONFIGURATION ${CMAKE_BUILD_TYPE})
  try_compile(holds SOURCE_FROM_CONTENT vector_unit.cpp "#include <Kokkos_Macros.hpp>\n#if !(${condition})\n#error\n#endif\n"
              NO_CACHE CXX_STANDARD 20 LINK_LIBRARIES Kokkos::kokkos)
  set(${answer} ${holds} PARENT_SCOPE)
endfunction()

# These are the macros on which core/math/lanes.hpp decides.
kreco_ask_compiler(kreco_has_lanes
                   "defined(KOKKOS_ARCH_AVX2) || defined(KOKKOS_ARCH_AVX512XEON) || defined(KOKKOS_ARCH_ARM_NEON)")
if(kreco_has_lanes)
  return()
endif()

# Every processor with SVE has NEON too, but Kokkos may name only the first.
kreco_ask_compiler(KRECO_ADDS_NEON "defined(KOKKOS_ARCH_ARM_SVE)")
if(NOT KRECO_ADDS_NEON)
  message(WARNING "The Kokkos in ${Kokkos_DIR} was built for no vector unit (AVX2, AVX-512 or NEON), so kreco's "
                  "kernels will be many times slower. Build Kokkos with -DKokkos_ARCH_NATIVE=ON, or with the "
                  "Kokkos_ARCH_* of your processor. If scalar code is what you want, give -DKRECO_SCALAR_LANES=ON.")
endif()
