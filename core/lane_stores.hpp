#pragma once

#include "kreco/core/lanes.hpp"

namespace kreco {

/// The reverse of LaneRows: row_of(n)[k] becomes lane n of columns[k].
template <std::size_t N, class RowOf>
KRECO_INLINE void store_rows(const Array<Floats, N>& columns, const RowOf& row_of) {
#if defined(KRECO_VECTOR_LANES) && defined(KOKKOS_ARCH_AVX2)
  static_assert(N >= 4);
  PerLane<float*> rows;
  for (int lane = 0; lane < lane_count; ++lane) rows[lane] = row_of(lane);
  KRECO_UNROLL
  for (int next = 0; next < int{N}; next += 4) {
    const int k = min(next, int{N} - 4);  // the last four may overlap those before
    const auto column = [&](int j) { return static_cast<__m256>(columns[k + j].pack); };
    const auto put = [&](int lane, __m256 pair) { _mm256_storeu2_m128(rows[lane + 4] + k, rows[lane] + k, pair); };
    const __m256 low_01 = _mm256_unpacklo_ps(column(0), column(1));
    const __m256 high_01 = _mm256_unpackhi_ps(column(0), column(1));
    const __m256 low_23 = _mm256_unpacklo_ps(column(2), column(3));
    const __m256 high_23 = _mm256_unpackhi_ps(column(2), column(3));
    put(0, _mm256_shuffle_ps(low_01, low_23, 0x44));
    put(1, _mm256_shuffle_ps(low_01, low_23, 0xEE));
    put(2, _mm256_shuffle_ps(high_01, high_23, 0x44));
    put(3, _mm256_shuffle_ps(high_01, high_23, 0xEE));
  }
#else
  for (int lane = 0; lane < lane_count; ++lane) {
    float* const row = row_of(lane);
    KRECO_UNROLL
    for (int k = 0; k < int{N}; ++k) row[k] = lane_of(columns[k], lane);
  }
#endif
}

}  // namespace kreco
