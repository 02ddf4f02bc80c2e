#pragma once

#include "kreco/core/math/lane_bits.hpp"

namespace kreco {

/// Stores the first `count` lanes, or all if `count` is more.
template <class T, class Pack>
KRECO_INLINE void store_first(T* first, Pack pack, int count) {
#if defined(KRECO_VECTOR_LANES) && defined(KOKKOS_ARCH_AVX512XEON)
  _mm512_mask_storeu_epi32(first, first_lanes(max(count, 0)), __builtin_bit_cast(__m512i, pack));
#else
  if (count >= lane_count) [[likely]] {
    store(first, pack);
    return;
  }
  const PerLane<T> values = unpack(pack);
  for (int lane = 0; lane < count; ++lane) first[lane] = values[lane];
#endif
}

/// The reverse of LaneRows: row_of(n)[k] becomes lane n of columns[k].
template <std::size_t N, class RowOf>
KRECO_INLINE void store_rows(const Array<Floats, N>& columns, const RowOf& row_of) {
#ifdef KRECO_X86_LANES
  static_assert(N >= 4);
  PerLane<float*> rows;
  for (int lane = 0; lane < lane_count; ++lane) rows[lane] = row_of(lane);
  KRECO_UNROLL
  for (int next = 0; next < int{N}; next += 4) {
    const int k = min(next, int{N} - 4);  // the last four may overlap those before
    auto a = static_cast<detail::Blocks>(columns[k].pack);
    auto b = static_cast<detail::Blocks>(columns[k + 1].pack);
    auto c = static_cast<detail::Blocks>(columns[k + 2].pack);
    auto d = static_cast<detail::Blocks>(columns[k + 3].pack);
    detail::transpose_blocks(a, b, c, d);
    detail::store_blocks(rows.data(), k, a);
    detail::store_blocks(rows.data() + 1, k, b);
    detail::store_blocks(rows.data() + 2, k, c);
    detail::store_blocks(rows.data() + 3, k, d);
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
