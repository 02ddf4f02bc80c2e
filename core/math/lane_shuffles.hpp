#pragma once

// Moves between the lanes of x86's registers, which Kokkos SIMD lacks. A register is a few blocks of four floats, and
// block b of a load or store is at rows[4 b] + k. A 4 x 4 transposition in every block turns rows into packs with a
// third of the instructions of four gathers.

#include <Kokkos_SIMD.hpp>

#include "kreco/core/execution.hpp"

#if !defined(KRECO_SCALAR_LANES) && !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP) && \
    (defined(KOKKOS_ARCH_AVX2) || defined(KOKKOS_ARCH_AVX512XEON))
#define KRECO_X86_LANES

namespace kreco::detail {

#ifdef KOKKOS_ARCH_AVX2

using Blocks = __m256;

KRECO_INLINE Blocks load_blocks(const float* const* rows, int k) {
  return _mm256_loadu2_m128(rows[4] + k, rows[0] + k);
}
KRECO_INLINE void store_blocks(float* const* rows, int k, Blocks x) {
  _mm256_storeu2_m128(rows[4] + k, rows[0] + k, x);
}

KRECO_INLINE void transpose_blocks(Blocks& a, Blocks& b, Blocks& c, Blocks& d) {
  const Blocks low_ab = _mm256_unpacklo_ps(a, b);
  const Blocks high_ab = _mm256_unpackhi_ps(a, b);
  const Blocks low_cd = _mm256_unpacklo_ps(c, d);
  const Blocks high_cd = _mm256_unpackhi_ps(c, d);
  a = _mm256_shuffle_ps(low_ab, low_cd, 0x44);
  b = _mm256_shuffle_ps(low_ab, low_cd, 0xEE);
  c = _mm256_shuffle_ps(high_ab, high_cd, 0x44);
  d = _mm256_shuffle_ps(high_ab, high_cd, 0xEE);
}

/// Lane n gets lane n ^ distance, for a power of two.
KRECO_INLINE Blocks swap_lanes(Blocks x, int distance) {
  if (distance == 1) return _mm256_permute_ps(x, 0xB1);
  return distance == 2 ? _mm256_permute_ps(x, 0x4E) : _mm256_permute2f128_ps(x, x, 1);
}

#else

using Blocks = __m512;

KRECO_INLINE Blocks load_blocks(const float* const* rows, int k) {
  Blocks x = _mm512_zextps256_ps512(_mm256_loadu2_m128(rows[4] + k, rows[0] + k));
  x = _mm512_insertf32x4(x, _mm_loadu_ps(rows[8] + k), 2);
  return _mm512_insertf32x4(x, _mm_loadu_ps(rows[12] + k), 3);
}

KRECO_INLINE void store_blocks(float* const* rows, int k, Blocks x) {
  _mm_storeu_ps(rows[0] + k, _mm512_extractf32x4_ps(x, 0));
  _mm_storeu_ps(rows[4] + k, _mm512_extractf32x4_ps(x, 1));
  _mm_storeu_ps(rows[8] + k, _mm512_extractf32x4_ps(x, 2));
  _mm_storeu_ps(rows[12] + k, _mm512_extractf32x4_ps(x, 3));
}

KRECO_INLINE void transpose_blocks(Blocks& a, Blocks& b, Blocks& c, Blocks& d) {
  const Blocks low_ab = _mm512_unpacklo_ps(a, b);
  const Blocks high_ab = _mm512_unpackhi_ps(a, b);
  const Blocks low_cd = _mm512_unpacklo_ps(c, d);
  const Blocks high_cd = _mm512_unpackhi_ps(c, d);
  a = _mm512_shuffle_ps(low_ab, low_cd, 0x44);
  b = _mm512_shuffle_ps(low_ab, low_cd, 0xEE);
  c = _mm512_shuffle_ps(high_ab, high_cd, 0x44);
  d = _mm512_shuffle_ps(high_ab, high_cd, 0xEE);
}

KRECO_INLINE Blocks swap_lanes(Blocks x, int distance) {
  if (distance == 1) return _mm512_permute_ps(x, 0xB1);
  if (distance == 2) return _mm512_permute_ps(x, 0x4E);
  return distance == 4 ? _mm512_shuffle_f32x4(x, x, 0xB1) : _mm512_shuffle_f32x4(x, x, 0x4E);
}

#endif

}  // namespace kreco::detail

#endif
