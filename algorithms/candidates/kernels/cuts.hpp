#pragma once

// The cuts on doublets and triplets, which docs/candidates.md states. Each is rounded as written, and none divides.

#include "kreco/candidates/kernels/azimuth.hpp"
#include "kreco/candidates/kernels/steps.hpp"

namespace kreco::candidates {

/// What the cuts on a doublet read of a hit.
struct Polar {
  Floats r;
  Floats z;
  Floats size;
};

/// A window's upper end follows its lower.
template <class Cuts, class Real>
KRECO_INLINE auto is_in_window(const Cuts& cuts, int window, Real value) {
  return value >= cuts[window] && value <= cuts[window + 1];
}

KRECO_INLINE Mask sizes_differ(const Polar& inner, const Polar& outer, Floats step_max) {
  return abs(outer.size - inner.size) > step_max;
}

/// A cluster grows with the slope of the track.
KRECO_INLINE Mask size_misses_slope(const Polar& inner, const Polar& outer, Floats slope, Floats miss_max) {
  const Floats dr = outer.r - inner.r;
  return abs(inner.size * dr - slope * abs(outer.z - inner.z)) > miss_max * dr;
}

using SitePack = LaneRows<Site::fields>;

template <class Cuts>
KRECO_INLINE Mask is_doublet(const DetectorLayout& detector, const Cuts& cuts, const SitePack& a, const SitePack& b) {
  const Polar inner{a[Site::r], a[Site::z], a[Site::size]};
  const Polar outer{b[Site::r], b[Site::z], b[Site::size]};
  const Floats dr = outer.r - inner.r;
  const Floats gap = gap_between(a[Site::phi], b[Site::phi]);
  const Mask in_windows =
      is_in_window(cuts, PairCuts::inner_z_min, inner.z) && is_in_window(cuts, PairCuts::inner_r_min, inner.r) &&
      is_in_window(cuts, PairCuts::outer_z_min, outer.z) && is_in_window(cuts, PairCuts::outer_r_min, outer.r) &&
      is_in_window(cuts, PairCuts::dz_min, outer.z - inner.z) && dr > 0.0f && dr <= cuts[PairCuts::dr_max] &&
      gap <= cuts[PairCuts::gap_max];
  // The line through the hits meets the beam line near the beam spot, and the circle through both is wide enough.
  const Mask points_to_beam =
      abs(inner.z * outer.r - inner.r * outer.z) <= detector.z0_max * dr &&
      square(gap * float{radians_per_step}) * (detector.doublet_diameter2 - inner.r * outer.r) <= dr * dr;
  const Mask wrong_size = inner.size < cuts[PairCuts::size_min] ||
                          sizes_differ(inner, outer, cuts[PairCuts::size_step_max]) ||
                          size_misses_slope(inner, outer, cuts[PairCuts::size_slope], cuts[PairCuts::size_miss_max]);
  return in_windows && points_to_beam && !wrong_size;
}

/// Only x, y, z and r.
using PlacePack = LaneRows<Site::phi>;

KRECO_INLINE Mask is_straight(const PlacePack& a, const PlacePack& b, const PlacePack& c, Floats tolerance) {
  const Floats area =
      (b[Site::z] - a[Site::z]) * (c[Site::r] - b[Site::r]) - (b[Site::r] - a[Site::r]) * (c[Site::z] - b[Site::z]);
  const Floats dr2 = square(c[Site::r] - a[Site::r]);
  return area * area <= square(tolerance) * (dr2 * (dr2 + square(c[Site::z] - a[Site::z])));
}

/// The circle through three hits is wide enough, and passes the beam line within d0_max. Its centre is b + w / 2n.
KRECO_INLINE Mask has_good_circle(const PlacePack& a, const PlacePack& b, const PlacePack& c, float diameter2,
                                  Floats d0_max) {
  const Floats x = b[Site::x];
  const Floats y = b[Site::y];
  const Floats ux = a[Site::x] - x;
  const Floats uy = a[Site::y] - y;
  const Floats vx = c[Site::x] - x;
  const Floats vy = c[Site::y] - y;
  const Floats uu = ux * ux + uy * uy;
  const Floats vv = vx * vx + vy * vy;
  const Floats n = ux * vy - uy * vx;
  const Floats wx = uu * vy - vv * uy;
  const Floats wy = vv * ux - uu * vx;
  const Floats ww = wx * wx + wy * wy;
  const Floats miss = n * (x * x + y * y - d0_max * d0_max) + (x * wx + y * wy);
  return diameter2 * (n * n) <= ww && miss * miss <= d0_max * d0_max * ww;
}

}  // namespace kreco::candidates
