#pragma once

// Circles in the xy plane, one in each lane, by signed curvature, so that a straight track is an ordinary one.

#include "kreco/core/math/vector_math.hpp"

namespace kreco::tracks {

struct Vec {
  Floats x;
  Floats y;
};

KRECO_INLINE Vec operator+(Vec a, Vec b) { return {a.x + b.x, a.y + b.y}; }
KRECO_INLINE Vec operator-(Vec a, Vec b) { return {a.x - b.x, a.y - b.y}; }
KRECO_INLINE Vec operator*(Floats factor, Vec a) { return {factor * a.x, factor * a.y}; }
KRECO_INLINE Vec add_scaled(Vec a, Floats factor, Vec b) { return {fma(factor, b.x, a.x), fma(factor, b.y, a.y)}; }
KRECO_INLINE Vec choose(Mask mask, Vec yes, Vec no) { return {select(mask, yes.x, no.x), select(mask, yes.y, no.y)}; }
KRECO_INLINE Floats dot(Vec a, Vec b) { return fma(a.x, b.x, a.y * b.y); }
KRECO_INLINE Floats cross(Vec a, Vec b) { return fnma(a.y, b.x, a.x * b.y); }
KRECO_INLINE Floats norm2(Vec a) { return dot(a, a); }
KRECO_INLINE Vec left_of(Vec a) { return {-a.y, a.x}; }
KRECO_INLINE Vec right_of(Vec a) { return {a.y, -a.x}; }
/// `a` turned to the left by the angle whose cosine and sine are `by`.
KRECO_INLINE Vec turn(Vec a, Vec by) { return {fnma(a.y, by.y, a.x * by.x), fma(a.x, by.y, a.y * by.x)}; }

/// Seen at its perigee, which lies `d` to the right of the origin. With k > 0 it runs clockwise.
struct Circle {
  Vec direction;
  Floats d;
  Floats k;
};

/// A small change of a circle, or the derivatives of something by its parameters.
struct Shift {
  Floats phi;
  Floats d;
  Floats k;
};

/// A Shift that keeps the curvature.
struct Slide {
  Floats phi;
  Floats d;
};

KRECO_INLINE Floats dot(Shift a, Shift b) { return fma(a.phi, b.phi, fma(a.d, b.d, a.k * b.k)); }
KRECO_INLINE Shift operator*(Floats factor, Shift a) { return {factor * a.phi, factor * a.d, factor * a.k}; }
KRECO_INLINE Shift add_scaled(Shift a, Floats factor, Shift b) {
  return {fma(factor, b.phi, a.phi), fma(factor, b.d, a.d), fma(factor, b.k, a.k)};
}

struct CircleCovariance {
  Floats phi_phi;
  Floats phi_d;
  Floats phi_k;
  Floats d_d;
  Floats d_k;
  Floats k_k;

  /// The upper triangle of a b^T. All such terms together must be symmetric.
  KRECO_INLINE static CircleCovariance of(Shift a, Shift b) {
    return {a.phi * b.phi, a.phi * b.d, a.phi * b.k, a.d * b.d, a.d * b.k, a.k * b.k};
  }

  KRECO_INLINE void add(Shift a, Shift b) {
    *this = {fma(a.phi, b.phi, phi_phi), fma(a.phi, b.d, phi_d), fma(a.phi, b.k, phi_k),
             fma(a.d, b.d, d_d),         fma(a.d, b.k, d_k),     fma(a.k, b.k, k_k)};
  }

  /// Adds an independent source of error.
  KRECO_INLINE void add_source(Floats variance, Shift effect) { add(variance * effect, effect); }

  KRECO_INLINE void add_source(Floats variance, Slide effect) {
    phi_phi = fma(variance * effect.phi, effect.phi, phi_phi);
    phi_d = fma(variance * effect.phi, effect.d, phi_d);
    d_d = fma(variance * effect.d, effect.d, d_d);
  }

  [[nodiscard]] KRECO_INLINE Floats variance_of(Shift by) const {
    return dot(by, {fma(phi_phi, by.phi, 2.0f * fma(phi_d, by.d, phi_k * by.k)), fma(d_d, by.d, 2.0f * d_k * by.k),
                    k_k * by.k});
  }
};

struct CircleFit {
  Circle circle;
  CircleCovariance covariance;
  Floats chi2;
};

/// The same circle in coordinates where the old origin lies at `origin`: the translation of Karimaki (NIM A 305
/// (1991) 187).
class Move {
 public:
  KRECO_INLINE Move(const Circle& old, Vec origin) {
    const Floats k = old.k;
    const Floats along = dot(origin, old.direction);
    const Floats across = cross(origin, old.direction) + old.d;
    const Vec bend{fma(k, across, 1.0f), k * along};
    const Floats distance2 = fma(along, along, across * across);
    const Floats w = sqrt(norm2(bend));
    const Floats per_w = 1.0f / w;
    const Floats d = fma(k, distance2, across + across) / (1.0f + w);
    circle_ = {turn(old.direction, per_w * bend), d, k};

    const Floats stretch = fma(k, old.d, 1.0f);
    phi_by_ = square(per_w) * Shift{stretch * bend.x, -k * bend.y, along};
    d_by_ = per_w * Shift{stretch * along, bend.x, 0.5f * fnma(d, d, distance2)};
  }

  [[nodiscard]] KRECO_INLINE const Circle& circle() const { return circle_; }
  KRECO_INLINE Shift operator()(Shift old) const { return {dot(phi_by_, old), dot(d_by_, old), old.k}; }
  KRECO_INLINE Slide operator()(Slide old) const {
    return {fma(phi_by_.phi, old.phi, phi_by_.d * old.d), fma(d_by_.phi, old.phi, d_by_.d * old.d)};
  }
  /// What becomes of a turn by one radian.
  [[nodiscard]] KRECO_INLINE Slide of_turn() const { return {phi_by_.phi, d_by_.phi}; }

 private:
  Circle circle_;
  Shift phi_by_;
  Shift d_by_;
};

/// Where a circle passes a point.
struct Passage {
  Vec place;     ///< of the point: along the direction at the perigee, and from there to the right
  Vec bend;      ///< the cosine and sine of the angle that the circle has turned by, times `radii`
  Floats radii;  ///< from the centre to the point
  Floats per_radii;
  Vec normal;  ///< to the left of the track
  Floats arc;  ///< from the perigee, at most half a turn either way
};

KRECO_INLINE Passage pass(const Circle& circle, Vec point) {
  // A curvature this small changes no bit of the arc, and avoids a division by 0.
  constexpr float straight = 1e-12f;
  const Floats k = max(abs(circle.k), straight);
  const Vec place{dot(point, circle.direction), cross(point, circle.direction) - circle.d};
  const Vec bend{fnma(circle.k, place.y, 1.0f), circle.k * place.x};
  const Floats radii = sqrt(norm2(bend));
  const Floats per_radii = 1.0f / radii;
  return {place,
          bend,
          radii,
          per_radii,
          per_radii * turn(circle.direction, {bend.y, bend.x}),
          atan2(k * place.x, bend.x) * (1.0f / k)};
}

}  // namespace kreco::tracks
