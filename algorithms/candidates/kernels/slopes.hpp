#pragma once

// A quick test that is passed by every two doublets that are straight in r and z, and by few others: their slopes dz/dr
// differ by no more than the inner one's reach. It takes a third of the operations of is_straight(), which then
// decides.

#include "kreco/candidates/kernels/counting.hpp"
#include "kreco/candidates/kernels/cuts.hpp"

namespace kreco::candidates {

struct InPlane {
  Floats r;
  Floats z;
};

KRECO_INLINE InPlane gather_in_plane(const Sites& sites, const int* pack) {
  const PlacePack places([&](int lane) { return sites.rows[pack[lane]].row.data(); });
  return {places[Site::r], places[Site::z]};
}

/// The least and the greatest dr of the outer doublets.
struct Steps {
  float least;
  float most;
};

/// Fills `slopes`, which has a margin of one pack.
KRECO_INLINE Steps measure_outer_slopes(const Sites& sites, InPlane middle, const int* outer, int count,
                                        float* slopes) {
  Floats least = infinity;
  Floats most = 0.0f;
  for (int first = 0; first < count; first += lane_count) {
    const InPlane partner = gather_in_plane(sites, outer + first);
    const Floats dr = partner.r - middle.r;
    store(slopes + first, (partner.z - middle.z) / dr);
    least = min(least, max(dr, Floats{0.0f}));  // the rough cuts let dr fall a little below 0
    most = max(most, dr);
  }
  return {least_lane(least), greatest_lane(most)};
}

/// Of a pack of inner doublets.
struct SlopeWindows {
  Floats slope;
  Floats reach;
};

/// With s and s' for the slopes and d and d' for the steps in r, is_straight() says |s - s'| <= g hypot(1, S). Here
/// g = tolerance (d + d')^2 / d d', and S lies between the slopes, so that |s - s'| <= g hypot(1, s) / (1 - g).
/// g is greatest for the d' whose ratio to d is furthest from 1. The constants cover rounding and underflow amply.
KRECO_INLINE SlopeWindows slope_windows(InPlane inner, InPlane middle, Steps outer, float tolerance) {
  const Floats dr = middle.r - inner.r;
  const Floats worst_dr = select(dr * dr > outer.least * outer.most, Floats{outer.least}, Floats{outer.most});
  const Floats g = (1.001f * tolerance * square(dr + worst_dr) + 1e-18f) / (dr * worst_dr) + 1e-5f;
  const Floats slope = (middle.z - inner.z) / dr;
  // 1 + 2 g exceeds 1 / (1 - g) as long as g < 1/2.
  return {slope, select(g < 0.5f, g * (1.0f + 2.0f * g) * sqrt(1.0f + slope * slope), infinity)};
}

inline constexpr int slopes_per_word = 28;

/// In each lane, bit n tells whether slopes[n] is within reach. It may read on to a multiple of four.
KRECO_INLINE Ints within_reach(const SlopeWindows& windows, const float* slopes, int count) {
  constexpr int step = lane_count > 1 ? 4 : 1;
  const auto append = [&](Ints bits, int n) {
    return increment(bits + bits, abs(windows.slope - slopes[n]) <= windows.reach);
  };
  Ints bits = 0;
  for (int end = divide_up(count, step) * step; end > 0; end -= step) {
    Ints group = 0;
    KRECO_UNROLL
    for (int n = 1; n <= step; ++n) group = append(group, end - n);
    bits = (bits << step) + group;
  }
  return bits & ((1 << count) - 1);
}

/// A long list of outer slopes, sorted into bins, so that a window meets only the few near it. The map from slopes to
/// bins never falls, so no match is lost, whatever its range.
template <int capacity>
class SlopeBins {
 public:
  /// The slopes are of lines through `middle` that meet the beam line within about `z0_max`.
  KRECO_INLINE SlopeBins(const float* slopes, int count, InPlane middle, float z0_max)
      : centre_(middle.z / middle.r),
        scale_(to_float(bins / 2) * min(max(middle.r / z0_max, Floats{1e-3f}), Floats{1e3f})) {
    Array<int, capacity + lane_count> bin;
    for (int first = 0; first < count; first += lane_count) store(bin.data() + first, bin_of(load(slopes + first)));
    int* const next = starts_.data() + 1;
    for (int n = 0; n < bins; ++n) next[n] = 0;
    for (int entry = 0; entry < count; ++entry) ++next[bin[entry]];
    for (int n = 0, sum = 0; n < bins; ++n) {
      sum += next[n];
      next[n] = sum - next[n];
    }
    starts_[0] = 0;
    for (int entry = 0; entry < count; ++entry) {
      const int place = next[bin[entry]]++;
      slopes_[place] = slopes[entry];
      entries_[place] = entry;
    }
    store(slopes_.data() + count, Floats{0.0f});
  }

  /// For the first `count` lanes, calls take(lane, place, bits). Bit n tells whether place + n is within reach.
  template <class Take>
  KRECO_INLINE void look_up(const SlopeWindows& windows, int count, const Take& take) const {
    const PerLane<int> lowest = unpack(bin_of(windows.slope - windows.reach));
    const PerLane<int> highest = unpack(bin_of(windows.slope + windows.reach));
    for (int lane = 0; lane < count; ++lane) {
      const Floats slope = lane_of(windows.slope, lane);
      const Floats reach = lane_of(windows.reach, lane);
      int place = starts_[lowest[lane]];
      const int end = max(starts_[highest[lane] + 1], place);
      do take(lane, place, lane_bits(abs(slope - load(slopes_.data() + place)) <= reach) & first_lanes(end - place));
      while ((place += lane_count) < end);
    }
  }

  /// Where the slope at a place was in the list.
  [[nodiscard]] KRECO_INLINE int entry_at(int place) const { return entries_[place]; }

 private:
  static constexpr int bins = 128;

  [[nodiscard]] KRECO_INLINE Ints bin_of(Floats slope) const {
    const Floats bin = (slope - centre_) * scale_ + to_float(bins / 2);
    return to_int(min(where(bin > 0.0f, bin), Floats{to_float(bins - 1)}));
  }

  Floats centre_;
  Floats scale_;
  Array<int, bins + 1> starts_;
  Array<float, capacity + lane_count> slopes_;
  Array<int, capacity> entries_;
};

}  // namespace kreco::candidates
