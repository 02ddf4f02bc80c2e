#pragma once

// From Floats to places in a table.

#include "kreco/core/math/lanes.hpp"

namespace kreco {

KRECO_INLINE float floor(float x) { return Kokkos::floor(x); }
/// Rounds toward zero. The result must fit.
KRECO_INLINE int to_int(float x) { return static_cast<int>(x); }

#ifdef KRECO_VECTOR_LANES

KRECO_INLINE Floats floor(Floats x) { return Floats(Kokkos::floor(x.pack)); }
KRECO_INLINE Ints operator*(Ints a, Ints b) { return Ints(a.pack * b.pack); }

KRECO_INLINE Ints to_int(Floats x) {
  // Kokkos converts by the rounding mode.
#if defined(KOKKOS_ARCH_AVX2)
  return Ints(IntPack(_mm256_cvttps_epi32(static_cast<__m256>(x.pack))));
#elif defined(KOKKOS_ARCH_AVX512XEON)
  return Ints(IntPack(_mm512_cvttps_epi32(static_cast<__m512>(x.pack))));
#else
  return Ints(IntPack(vcvtq_s32_f32(static_cast<float32x4_t>(x.pack))));
#endif
}

#endif

inline constexpr int floats_per_cache_line = 16;

/// Asks a host for the cache line at an address. A device hides the wait behind other threads.
/// GCC drops a lambda that does nothing else, so call it from KRECO_INLINE functions.
KRECO_INLINE void prefetch([[maybe_unused]] const void* address) { KOKKOS_IF_ON_HOST((__builtin_prefetch(address);)) }

}  // namespace kreco
