#pragma once

// The shapes of the mixture, for a float or for Floats. docs/mixture.md explains the model.

#include "kreco/core/math/vector_math.hpp"
#include "kreco/vertices/kernels/mixture_constants.hpp"

namespace kreco::vertices {

/// A track's density about a vertex, in units of its error: a Student's t of 31 degrees of freedom for the core and a
/// Cauchy for the tails. Both are powers of one quotient, so there is no exponential to take.
struct TrackShape {
  static constexpr float degrees = 31.0f;

  Floats density;
  Floats pull;  ///< minus the density's slope, over the distance in errors

  /// `stiffness` is the track's weight over `degrees`.
  KRECO_INLINE TrackShape(Floats distance, Floats stiffness) {
    constexpr float core_height = (1 - mixture::tail_fraction) * 0.395738f;
    constexpr float tail_height = mixture::tail_fraction * 0.0571702f;
    constexpr float negligible = 0.02f;  // its 16th power is still a normal number
    const Floats u = 1.0f / fma(distance * distance, stiffness, 1.0f);
    const Floats core = square(square(square(square(max(u, negligible)))));
    density = fma(core, core_height, u * tail_height);
    pull = u * fma(core, core_height * (degrees + 1) / degrees, u * (tail_height * 2 / degrees));
  }
};

/// The tracks that belong to no vertex: a Student's t of 7 degrees of freedom. Vertices are expected in this shape too.
struct Background {
  float yield;
  float centre;
  float width2;

  template <class Real>
  [[nodiscard]] KRECO_INLINE Real closeness(Real z) const {
    return 1.0f / fma(square(z - centre), 1.0f / (7.0f * width2), 1.0f);
  }

  template <class Real>
  [[nodiscard]] KRECO_INLINE Real shape(Real z) const {
    return square(square(closeness(z))) * (0.384991f / sqrt(width2));
  }
};

}  // namespace kreco::vertices
