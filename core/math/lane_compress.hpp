#pragma once

#include "kreco/core/math/lanes.hpp"

namespace kreco {

/// The lanes whose bits are set, lowest first. The remaining lanes are arbitrary.
KRECO_INLINE Ints compress(Ints values, [[maybe_unused]] unsigned bits) {
#if !defined(KRECO_VECTOR_LANES)
  return values;
#elif defined(KOKKOS_ARCH_AVX2)
  return Ints(IntPack(
      _mm256_permutevar8x32_epi32(static_cast<__m256i>(values.pack), static_cast<__m256i>(set_lanes(bits).pack))));
#elif defined(KOKKOS_ARCH_AVX512XEON)
  return Ints(IntPack(_mm512_maskz_compress_epi32(bits, static_cast<__m512i>(values.pack))));
#else
  const PerLane<int> all = unpack(values);
  const PerLane<int> lanes = unpack(set_lanes(bits));
  return gather([&](int lane) { return all[lanes[lane]]; });
#endif
}

KRECO_INLINE Floats compress(Floats values, unsigned bits) { return from_bits(compress(bits_of(values), bits)); }

}  // namespace kreco
