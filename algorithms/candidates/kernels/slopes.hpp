#pragma once

// A quick test that is passed by every two doublets that are straight in r and z, and by few others: their slopes dz/dr
// differ by no more than the outer one's reach. It takes a third of the operations of is_straight(), which then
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

/// The least and the greatest dr of the inner doublets.
struct Steps {
  float least;
  float most;
};

/// Fills `slopes`. Both lists end with a whole pack.
KRECO_INLINE Steps measure_inner_slopes(const Sites& sites, InPlane middle, const int* inner, int count,
                                        float* slopes) {
  Floats least = infinity;
  Floats most = 0.0f;
  for (int first = 0; first < count; first += lane_count) {
    const InPlane partner = gather_in_plane(sites, inner + first);
    const Floats dr = middle.r - partner.r;
    store(slopes + first, (middle.z - partner.z) / dr);
    least = min(least, dr);
    most = max(most, dr);
  }
  return {max(least_lane(least), 0.0f), greatest_lane(most)};  // the keys let dr fall below 0
}

/// With s and s' for the slopes and d and d' for the steps in r, is_straight() says |s - s'| <= g hypot(1, S). Here
/// g = tolerance (d + d')^2 / d d', and S lies between the slopes, so that |s - s'| <= g hypot(1, s) / (1 - g).
/// g is greatest for the d' whose ratio to d is furthest from 1. The constants cover rounding and underflow amply.
KRECO_INLINE Floats reach_of(Floats slope, Floats dr, Steps inner, float tolerance) {
  const Floats worst_dr = select(dr * dr > inner.least * inner.most, Floats{inner.least}, Floats{inner.most});
  const Floats g = (1.001f * tolerance * square(dr + worst_dr) + 1e-18f) / (dr * worst_dr) + 1e-5f;
  // 1 + 2 g exceeds 1 / (1 - g) as long as g < 1/2.
  return select(g < 0.5f, fma(2.0f * g, g, g) * sqrt(fma(slope, slope, Floats{1.0f})), infinity);
}

/// A list of outer doublets.
struct SlopeWindows {
  const float* slopes;
  const float* reaches;
  int count;
};

inline constexpr int windows_per_word = 28;

/// In each lane, bit n tells whether the slope is in window n. It may read on to a multiple of four.
KRECO_INLINE Ints within_reach(Floats slopes, const SlopeWindows& windows) {
  constexpr int step = lane_count > 1 ? 4 : 1;
  Ints bits = 0;
  for (std::ptrdiff_t first = (windows.count - 1) & -step; first >= 0; first -= step) {
    Ints group = 0;
    KRECO_UNROLL
    for (int n = step - 1; n >= 0; --n)
      group = increment(group + group, abs(slopes - windows.slopes[first + n]) <= windows.reaches[first + n]);
    bits = (bits << step) + group;
  }
  return bits & ((1 << windows.count) - 1);
}

/// A long list of inner slopes, sorted into bins, so that a window meets only the few near it. The map from slopes to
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

  /// Calls take(window, place, bits). Bit n tells whether the slope at place + n is in that window.
  template <class Take>
  KRECO_INLINE void look_up(const SlopeWindows& windows, const Take& take) const {
    Array<int, capacity + lane_count> lowest;
    Array<int, capacity + lane_count> highest;
    for (int first = 0; first < windows.count; first += lane_count) {
      store(lowest.data() + first, bin_of(load(windows.slopes + first) - load(windows.reaches + first)));
      store(highest.data() + first, bin_of(load(windows.slopes + first) + load(windows.reaches + first)));
    }
    for (int n = 0; n < windows.count; ++n) {
      const Floats slope = windows.slopes[n];
      const Floats reach = windows.reaches[n];
      int place = starts_[lowest[n]];
      const int end = max(starts_[highest[n] + 1], place);
      do take(n, place, lanes_within(abs(load(slopes_.data() + place) - slope) <= reach, end - place));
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
