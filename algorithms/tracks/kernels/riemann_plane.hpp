#pragma once

// Lifted onto a paraboloid, the points of a circle lie in a plane. The Riemann fit takes the plane of least chi2 among
// those with a unit normal: the least eigenvector of a 3 x 3 matrix. Here that matrix is diagonal, in a basis of
// orthogonal columns whose last is the residual of a plain linear fit, so the eigenvector is a small correction.

#include "kreco/tracks/kernels/least_squares.hpp"

namespace kreco::tracks {

/// The function constant + slope . p + curve |p|^2 of an offset p from the first hit. Its zeros are a circle.
struct Plane {
  Floats constant;
  Vec slope;
  Floats curve;

  KRECO_INLINE Floats operator()(Vec p) const {
    return fma(p.x, fma(curve, p.x, slope.x), fma(p.y, fma(curve, p.y, slope.y), constant));
  }
  [[nodiscard]] KRECO_INLINE Vec gradient(Vec p) const { return add_scaled(slope, curve + curve, p); }
};

KRECO_INLINE Plane operator*(Floats factor, const Plane& a) {
  return {factor * a.constant, factor * a.slope, factor * a.curve};
}
KRECO_INLINE Plane add_scaled(const Plane& a, Floats factor, const Plane& b) {
  return {fma(factor, b.constant, a.constant), add_scaled(a.slope, factor, b.slope), fma(factor, b.curve, a.curve)};
}

/// Of a plane with itself: the square of its gradient on its circle.
KRECO_INLINE Floats steepness2(const Plane& a, const Plane& b) {
  return fnma(2.0f, fma(a.constant, b.curve, a.curve * b.constant), dot(a.slope, b.slope));
}

/// The paraboloid stands on the hits' mean and is scaled to their spread. That decides what a unit normal is.
struct Paraboloid {
  Vec centre;
  Floats spread2;

  [[nodiscard]] KRECO_INLINE Floats inner(const Plane& a, const Plane& b) const {
    return fma(spread2 * a.curve, b.curve, dot(a.gradient(centre), b.gradient(centre)));
  }
};

struct PlaneFit {
  Plane best;  ///< with a gradient of 1 on its circle, to the left
  Floats chi2;
  /// When the hits move, the plane changes by a sum of these...
  Array<Plane, 2> modes;
  /// ...each times the change of the weighted product of `best` with its probe.
  Array<Plane, 2> probes;
};

/// The least root of 1 - a x + b x^2 - c x^3, whose roots are positive. From 0, Newton's method cannot pass it.
KRECO_INLINE Floats least_root(Floats a, Floats b, Floats c) {
  constexpr int most_steps = 24;
  constexpr float last_step = 3e-4f;  // relative; the error after it is about its square
  Floats x = 1.0f / a;
  Mask moving(true);
  for (int steps = 0; steps < most_steps && any(moving); ++steps) {
    const Floats step = fnma(x, fnma(x, fnma(x, c, b), a), 1.0f) / fnma(x, fnma(3.0f * x, c, b + b), a);
    x += where(moving, step);
    moving = moving && step > last_step * x;
  }
  return x;
}

/// `fit` is of the columns 1, direction . p, |p|^2 and the pre-fit's plane, which has this direction and curvature at
/// the first hit. `chord` leads to the last hit.
KRECO_STEP PlaneFit fit_plane(const Orthogonal<4>& fit, Vec direction, Floats k, const Paraboloid& paraboloid,
                              Vec chord) {
  const auto& mix = fit.mix;
  const Plane tilt{mix[1][0], direction, 0.0f};
  const Plane bend{mix[2][0], mix[2][1] * direction, 1.0f};
  const Plane linear{mix[3][0], add_scaled(left_of(direction), mix[3][1], direction), fma(0.5f, k, mix[3][2])};
  const auto inner = [&](const Plane& a, const Plane& b) { return paraboloid.inner(a, b); };
  const Vec own{inner(tilt, tilt), inner(bend, bend)};
  const Floats mutual = inner(tilt, bend);
  const Vec overlap{inner(tilt, linear), inner(bend, linear)};
  const Floats length2 = inner(linear, linear);

  // The characteristic polynomial, for the eigenvalue in units of the linear fit's chi2.
  const Vec ratio = fit.chi2[3] * Vec{fit.variance[1], fit.variance[2]};
  const Floats both = ratio.x * ratio.y;
  const Vec minors{fnma(overlap.x, overlap.x, own.x * length2), fnma(overlap.y, overlap.y, own.y * length2)};
  const Vec lambda =
      least_root(length2 + dot(ratio, own), fma(both, fnma(mutual, mutual, own.x * own.y), dot(ratio, minors)),
                 both * paraboloid.spread2) *
      ratio;

  // The rows of the inverse of the matrix less its eigenvalue, between `tilt` and `bend`.
  const Vec diagonal{fnma(lambda.x, own.x, 1.0f), fnma(lambda.y, own.y, 1.0f)};
  const Floats per_determinant = 1.0f / fnma(lambda.x * mutual, lambda.y * mutual, diagonal.x * diagonal.y);
  const Floats coupling = per_determinant * lambda.x * mutual * fit.variance[2];
  const Vec tilt_row{per_determinant * diagonal.y * fit.variance[1], coupling};
  const Vec bend_row{coupling, per_determinant * diagonal.x * fit.variance[2]};

  const Vec drive = lambda.x * fit.chi2[1] * overlap;
  const Vec correction{dot(tilt_row, drive), dot(bend_row, drive)};
  const Plane best = add_scaled(add_scaled(linear, correction.x, tilt), correction.y, bend);
  const Floats per_steepness2 = 1.0f / steepness2(best, best);
  const Floats chi2 = fma(fit.chi2[1], square(correction.x), fma(fit.chi2[2], square(correction.y), fit.chi2[3]));

  // The normal keeps its length, so it changes only at right angles to itself.
  const Floats per_length2 = -1.0f / inner(best, best);
  const Plane tilt_mode = add_scaled(tilt, per_length2 * inner(tilt, best), best);
  const Plane bend_mode = add_scaled(bend, per_length2 * inner(bend, best), best);
  return {flip_sign(sqrt(per_steepness2), cross(chord, best.slope)) * best,
          chi2 * per_steepness2,
          {tilt_mode, bend_mode},
          {add_scaled(tilt_row.x * tilt_mode, tilt_row.y, bend_mode),
           add_scaled(bend_row.x * tilt_mode, bend_row.y, bend_mode)}};
}

/// A plane's circle at its perigee, and its derivatives by the plane.
class PlaneCircle {
 public:
  /// The plane's gradient on its circle is 1. `origin` is the beam spot's offset from the first hit.
  KRECO_INLINE PlaneCircle(const Plane& plane, Vec origin) : plane_(plane), origin_(origin), power_(plane(origin)) {
    const Vec gradient = plane.gradient(origin);
    const Floats radii = sqrt(norm2(gradient));
    per_radii_ = 1.0f / radii;
    circle_ = {per_radii_ * right_of(gradient), power_ / fma(radii, 0.5f, 0.5f), plane.curve + plane.curve};
  }

  [[nodiscard]] KRECO_INLINE const Circle& circle() const { return circle_; }

  KRECO_INLINE Shift operator()(const Plane& change) const {
    const Floats steepening = steepness2(plane_, change);
    const Floats k = fnma(circle_.k, steepening, change.curve + change.curve);
    const Floats power = fnma(power_, steepening, change(origin_));
    return {-per_radii_ * dot(circle_.direction, change.gradient(origin_)),
            per_radii_ * fnma(0.5f * square(circle_.d), k, power), k};
  }

  /// The circle's change when all lengths are scaled about `centre`, which is measured from the beam spot.
  [[nodiscard]] KRECO_INLINE Shift stretched(Vec centre) const {
    return {-circle_.k * dot(centre, circle_.direction) * per_radii_, circle_.d - cross(centre, circle_.direction),
            -circle_.k};
  }

 private:
  Plane plane_;
  Vec origin_;
  Floats power_;
  Floats per_radii_;
  Circle circle_;
};

}  // namespace kreco::tracks
