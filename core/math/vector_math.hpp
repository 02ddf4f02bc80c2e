#pragma once

// Elementary functions of a float or for Floats, with the same bits in every lane on every back end.
// The polynomials are minimax fits for relative error.

#include <numbers>

#include "kreco/core/math/lanes.hpp"

namespace kreco {

namespace detail {

// ln 2 in two parts. The first is short, so that its product with an exponent is exact.
inline constexpr float ln2_head = 45426.0f / 65536.0f;
inline constexpr float ln2_tail = 1.42860677e-6f;
inline constexpr int mantissa_bits = 23;

}  // namespace detail

/// The polynomial with these coefficients, highest power first.
template <class Real, class... Lower>
KRECO_INLINE Real horner(Real x, float highest, Lower... lower) {
  Real sum = highest;
  ((sum = fma(sum, x, lower)), ...);
  return sum;
}

/// e^x within 1.5 units in the last place. It stays a normal number: x is first clamped to [-87, 88].
template <class Real>
KRECO_INLINE Real exp(Real x) {
  // Adding 1.5 x 2^23 rounds to an integer, and leaves that integer in the low bits.
  constexpr float rounder = 12582912.0f;
  x = min(max(x, -87.0f), 88.0f);
  const Real shifted = fma(x, std::numbers::log2e_v<float>, rounder);
  const Real exponent = shifted - rounder;
  const Real r = fma(exponent, -detail::ln2_tail, fma(exponent, -detail::ln2_head, x));
  const Real power = horner(r, 0.00138144672f, 0.00836878084f, 0.0416683927f, 0.166665196f, 0.49999994f, 1.0f, 1.0f);
  return from_bits(bits_of(power) + (bits_of(shifted) << detail::mantissa_bits));
}

/// ln x within 1.5 units in the last place, for a positive, normal x. Any other x gives an arbitrary finite number.
template <class Real>
KRECO_INLINE Real log(Real x) {
  // x = 2^exponent (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  constexpr int sqrt_half = 0x3f3504f3;
  constexpr int mantissa_mask = (1 << detail::mantissa_bits) - 1;
  const auto offset = bits_of(abs(x)) - sqrt_half;
  const Real exponent = to_float(offset >> detail::mantissa_bits);
  const Real f = from_bits((offset & mantissa_mask) + sqrt_half) - 1.0f;
  const Real series = horner(f, 0.087348409f, -0.143075213f, 0.149179742f, -0.165705085f, 0.199620724f, -0.250017554f,
                             0.333339512f, -0.499999911f);
  return fma(exponent, detail::ln2_head, fma(exponent, detail::ln2_tail, fma(series, f * f, f)));
}

/// The angle of the point (x, y), in [-pi, pi], within 2.5 units in the last place. It is 0 at the origin.
template <class Real>
KRECO_INLINE Real atan2(Real y, Real x) {
  constexpr float pi = std::numbers::pi_v<float>;
  constexpr float least_normal = Kokkos::Experimental::norm_min_v<float>;
  const Real slope = min(abs(x), abs(y)) / max(max(abs(x), abs(y)), least_normal);
  const Real slope2 = slope * slope;
  const Real series = horner(slope2, 0.00292068906f, -0.016367916f, 0.0432118438f, -0.0755221248f, 0.106660038f,
                             -0.142110556f, 0.199937731f, -0.333331525f);
  const Real in_octant = fma(series, slope2 * slope, slope);
  const Real in_quadrant = select(abs(y) > abs(x), pi / 2 - in_octant, in_octant);
  return flip_sign(select(x < 0.0f, pi - in_quadrant, in_quadrant), y);
}

/// asinh x within 2e-7 (1 + |asinh x|), for |x| up to 1e38.
template <class Real>
KRECO_INLINE Real asinh(Real x) {
  // The bound takes over where the square overflows.
  return flip_sign(log(abs(x) + min(sqrt(fma(x, x, 1.0f)), abs(x) + 1.0f)), x);
}

}  // namespace kreco
