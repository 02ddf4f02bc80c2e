#pragma once

#include <algorithm>
#include <cstdint>

#include "kreco/core/math/lane_indices.hpp"
#include "kreco/tracks/kernels/steps.hpp"

namespace kreco::tracks {

/// The fits read an event's hits in no order that a host could foresee. So while it fits one event, this walks through
/// the hits of the next, taking them to be spread evenly over the batch's packs of tracks. It also fetches the rows
/// that the results will go to, in more columns than a host follows by itself.
class Prefetcher {
 public:
  Prefetcher(const FitBatch& batch, std::int64_t slice, int slices, int packs)
      : batch_(batch),
        rows_(batch.hits.x.extent_int(0)),
        rows_a_pack_(divide_up(rows_, packs)),
        wanted_(static_cast<int>(std::min<std::int64_t>(slice * rows_ / slices + lead(), rows_))),
        next_(slice == 0 ? 0 : wanted_) {}

  /// Asks for these rows of the result, and moves on by one pack's share of the hits.
  void advance(const PerLane<int>& tracks) {
    const Tracks& out = batch_.tracks;
    for (int lane = 0; lane < lane_count; ++lane) prefetch(&out.cov(tracks[lane], 14));
    prefetch_row(tracks[lane_count - 1], out.status, out.quality, out.phi, out.d0, out.q_over_pt, out.cot_theta, out.z0,
                 out.z0_error, out.pt, out.eta, out.chi2_ndof);

    const Hits& hits = batch_.hits;
    wanted_ = std::min(wanted_ + rows_a_pack_, rows_);
    for (; next_ < wanted_; next_ += floats_per_cache_line) {
      prefetch_row(next_, hits.x, hits.y, hits.z);
      if (hits.module.extent(0) > 0) prefetch(batch_.frame_of_hit + next_);
      if (hits.cov.extent(0) == 0) {
        prefetch_row(next_, hits.var_u, hits.var_v);
      } else {
        // Two rows are shorter than a cache line.
        for (int row = next_; row < std::min(next_ + floats_per_cache_line, rows_); row += 2)
          prefetch(&hits.cov(row, 0));
      }
    }
  }

 private:
  template <class... Columns>
  static KRECO_INLINE void prefetch_row(int row, const Columns&... columns) {
    (prefetch(columns.data() + row), ...);
  }

  /// An event and a half.
  [[nodiscard]] int lead() const { return rows_ / (batch_.hits.events.extent_int(0) - 1) / 2 * 3; }

  const FitBatch& batch_;
  int rows_;
  int rows_a_pack_;
  int wanted_;
  int next_;
};

}  // namespace kreco::tracks
