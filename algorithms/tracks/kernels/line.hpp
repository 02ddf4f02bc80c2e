#pragma once

// The line in (arc, z). Both methods fit it in a frame that is turned so that the pre-fit is horizontal.

#include "kreco/tracks/kernels/least_squares.hpp"
#include "kreco/tracks/kernels/prefit.hpp"

namespace kreco::tracks {

struct LineFit {
  Floats cot_theta;
  Floats z0;
  Floats cot_cot;
  Floats cot_z0;
  Floats z0_z0;
  Floats chi2;
};

/// (arc, z) in the turned frame: x along the pre-fit, y across it.
KRECO_INLINE Vec in_line_frame(const Dip& dip, Floats arc, Floats z) {
  return dip.sin_theta * Vec{fma(dip.cot_theta, z, arc), fnma(dip.cot_theta, arc, z)};
}

/// The hits in the turned frame.
template <int N>
struct LinePoints {
  Vec first;
  Array<Vec, N> offset;

  KRECO_INLINE LinePoints(const HitPack<N>& hits, const Dip& dip, const Column<N>& arc)
      : first(in_line_frame(dip, arc[0], hits.first_z)),
        offset(tabulate<N>([&](int hit) { return in_line_frame(dip, arc[hit] - arc[0], hits.rise[hit]); })) {}
};

/// A hit's variance across the line. `arc_by` is how the arc changes with the hit's position in the xy plane.
KRECO_INLINE Floats variance_across_line(const HitCovariance& hit, const Dip& dip, Vec arc_by) {
  const Vec drop = dip.cot_theta * arc_by;
  const Floats in_z = hit.zz + dot(drop, add_scaled(hit * drop, -2.0f, {hit.xz, hit.yz}));
  return max(square(dip.sin_theta) * in_z, least_variance);
}

/// `entry_kink` is the variance of a kink at the first hit, which moves no hit but adds to the errors.
template <int N, int FirstKink>
KRECO_INLINE LineFit fit_line(const LinePoints<N>& points, const Dip& dip, const Noise<N, FirstKink>& noise,
                              Floats entry_kink) {
  const auto fit = orthogonalise(noise, ones<N>(), tabulate<N>([&](int hit) { return points.offset[hit].x; }),
                                 tabulate<N>([&](int hit) { return points.offset[hit].y; }));
  const Floats slope = -fit.mix[2][1];
  const Floats intercept = fnma(slope, points.first.x, points.first.y - fit.mix[2][0]);

  // Turn back. The derivative of z0 by the height at the first hit is `stretch`, and by the slope `stretch` * `lever`.
  const Floats per_run = 1.0f / fnma(slope, dip.cot_theta, 1.0f);
  const Floats stretch = dip.per_sin_theta * per_run;
  const Floats lever = fma(intercept * dip.cot_theta, per_run, -points.first.x);
  const Floats fitted_lever = lever + fit.mix[1][0];
  const Floats fitted_moment = fit.variance[1] * fitted_lever;
  const Floats entry_moment = entry_kink * lever;
  const Floats stretch2 = square(stretch);
  return {.cot_theta = (dip.cot_theta + slope) * per_run,
          .z0 = stretch * intercept,
          .cot_cot = square(stretch2) * (fit.variance[1] + entry_kink),
          .cot_z0 = stretch2 * stretch * (fitted_moment + entry_moment),
          .z0_z0 = stretch2 * fma(fitted_moment, fitted_lever, fma(entry_moment, lever, fit.variance[0])),
          .chi2 = fit.chi2[2]};
}

}  // namespace kreco::tracks
