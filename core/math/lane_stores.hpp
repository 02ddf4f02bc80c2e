#pragma once

#include "kreco/core/math/lanes.hpp"

namespace kreco {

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
