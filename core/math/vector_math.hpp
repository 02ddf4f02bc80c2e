#pragma once

// Elementary functions of a float or for Floats, with the same bits in every lane on every back end.
// The polynomials are minimax fits for relative error.

#include <numbers>

#include "kreco/core/math/lanes.hpp"

namespace kreco {

/// Adding this, 1.5 x 2^23, rounds to an integer and leaves that integer in the low bits.
inline constexpr float rounder = 12582912.0f;

namespace detail {

// ln 2 in two parts. The first is short, so that its product with an exponent is exact.
inline constexpr float ln2_head = 45426.0f / 65536.0f;
inline constexpr float ln2_tail = 1.42860677e-6f;
inline constexpr int mantissa_bits = 23;

/// The number 2^exponent (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
template <class Real>
struct LogParts {
  Real exponent;
  Real f;
};

template <class Real>
KRECO_INLINE LogParts<Real> split_for_log(Real x) {
  constexpr int sqrt_half = 0x3f3504f3;
  constexpr int mantissa_mask = (1 << mantissa_bits) - 1;
  const auto offset = bits_of(x) - sqrt_half;
  return {to_float(offset >> mantissa_bits), from_bits((offset & mantissa_mask) + sqrt_half) - 1.0f};
}

}  // namespace detail

/// The polynomial with these coefficients, highest power first.
template <class Real, class... Lower>
KRECO_INLINE Real horner(Real x, float highest, Lower... lower) {
  Real sum = highest;
  ((sum = fma(sum, x, lower)), ...);
  return sum;
}

/// The same for an even number of coefficients, by Horner's rule in x^2. Its chain of dependent operations is half as
/// long, and a host often has nothing else to do meanwhile.
template <class Real, class... Coefficients>
KRECO_INLINE Real horner_in_pairs(Real x, Coefficients... given) {
  static_assert(sizeof...(given) % 2 == 0);
  const Array<float, sizeof...(given)> c{given...};
  Real sum = fma(x, c[0], c[1]);
  KRECO_UNROLL
  for (int k = 2; k < int{sizeof...(given)}; k += 2) sum = fma(sum, x * x, fma(x, c[k], c[k + 1]));
  return sum;
}

/// e^x within 1.5 units in the last place. It stays a normal number: x is first clamped to [-87, 88].
template <class Real>
KRECO_INLINE Real exp(Real x) {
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
  const auto [exponent, f] = detail::split_for_log(abs(x));
  const Real series = horner_in_pairs(f, 0.087348409f, -0.143075213f, 0.149179742f, -0.165705085f, 0.199620724f,
                                      -0.250017554f, 0.333339512f, -0.499999911f);
  return fma(exponent, detail::ln2_head, fma(series, f * f, fma(exponent, detail::ln2_tail, f)));
}

/// ln x to 1.1e-5 and rounding, for a positive, normal x, in two thirds of the operations.
template <class Real>
KRECO_INLINE Real rough_log(Real x) {
  const auto [exponent, f] = detail::split_for_log(x);
  const Real series = horner(f, 0.175132245f, -0.273501456f, 0.337345481f, -0.499233425f, 0.999918878f);
  return fma(series, f, exponent * std::numbers::ln2_v<float>);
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
