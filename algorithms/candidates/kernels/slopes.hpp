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

}  // namespace kreco::candidates
