#pragma once

// Where an event's tracks come from, for the cleaning by likelihood. True tracks start at a few points of the beam
// line, which the long, well measured ones mark out, while fakes start anywhere.

#include "kreco/core/math/vector_math.hpp"
#include "kreco/core/teams/segments.hpp"

namespace kreco::tracks {

struct AnchorDensity {
  /// No penalty is lower, since no window is narrower than 4 `anchor_error`.
  static constexpr float least_penalty = -8.0f;

  const float* z;  ///< of the anchors, rising
  int count;

  /// -2 ln p, with p for the share of the anchors in a cm around a track's start. It is 0 if there is no anchor.
  [[nodiscard]] KRECO_INLINE float penalty(float z0, float z0_error) const {
    constexpr float anchor_error = 0.005f;  // typical, in cm
    constexpr float unanchored = 0.002f;    // for the collisions that leave no anchor
    if (count == 0) return 0.0f;
    const float reach = 2.0f * sqrt(square(z0_error) + square(anchor_error));
    const int near = partition_point(count, [&](int n) { return z[n] <= z0 + reach; }) -
                     partition_point(count, [&](int n) { return z[n] < z0 - reach; });
    return -2.0f * log(to_float(near) / (2.0f * reach * to_float(count)) + unanchored);
  }
};

}  // namespace kreco::tracks
