# Warns of a host build whose kernels would run without SIMD.
if(KRECO_SCALAR_LANES OR Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP)
  return()
endif()

# The architecture may come from Kokkos's configuration or from the compiler's flags, so the compiler is asked.
# These are the macros on which core/math/lanes.hpp decides.
block()
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(CMAKE_TRY_COMPILE_CONFIGURATION ${CMAKE_BUILD_TYPE})
  try_compile(has_no_vector_unit SOURCE_FROM_CONTENT vector_unit.cpp [[
#include <Kokkos_Macros.hpp>
#if defined(KOKKOS_ARCH_AVX2) || defined(KOKKOS_ARCH_AVX512XEON) || defined(KOKKOS_ARCH_ARM_NEON)
#error there is a vector unit
#endif
]] NO_CACHE CXX_STANDARD 20 LINK_LIBRARIES Kokkos::kokkos)
  if(has_no_vector_unit)
    message(WARNING "The Kokkos in ${Kokkos_DIR} was built for no vector unit (AVX2, AVX-512 or NEON), so kreco's "
                    "kernels will be many times slower. Build Kokkos with -DKokkos_ARCH_NATIVE=ON, or with the "
                    "Kokkos_ARCH_* of your processor. If scalar code is what you want, give -DKRECO_SCALAR_LANES=ON.")
  endif()
endblock()
