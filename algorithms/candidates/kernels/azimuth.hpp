#pragma once

// A hit's polar coordinates, as the cuts see them.

#include "kreco/candidates/position.hpp"
#include "kreco/core/math/lane_indices.hpp"

namespace kreco::candidates {

inline constexpr float radians_per_step = Kokkos::numbers::pi_v<float> / 32768.0f;

/// False for NaN.
template <class Real>
KRECO_INLINE auto is_in_range(Real r, Real z) {
  return r >= 0.001f && r <= 1000.0f && abs(z) <= 1000.0f;
}

/// From 0 up to full_turn, for a point that is in range. The polynomial is CMS's approximation of atan2.
template <class Real>
KRECO_INLINE auto azimuth(Real x, Real y) {
  using Integer = decltype(to_int(x));
  const Real ratio = (abs(x) - abs(y)) / (abs(x) + abs(y));
  const Real q = select(x < 0.0f, -ratio, ratio);
  const Real t = q * q;
  const Real p =
      q * (-10422.177734375f + t * (3349.97412109375f + t * (-1525.589599609375f + t * 406.64190673828125f)));
  const Integer angle = select(x < 0.0f, Integer{24576}, Integer{8192}) + to_int(p);
  return select(y < 0.0f, Integer{0} - angle, angle) & (full_turn - 1);
}

/// The shorter way round between two azimuths.
template <class Real>
KRECO_INLINE Real gap_between(Real a, Real b) {
  return min(abs(a - b), float{full_turn} - abs(a - b));
}

}  // namespace kreco::candidates
