#pragma once

// A polynomial is a long chain of dependent operations, and a processor looks too few instructions ahead to overlap
// chains that follow one another. So several packs take each step side by side.

#include "kreco/core/math/vector_math.hpp"

namespace kreco {

/// The polynomial with these coefficients, highest power first.
template <std::size_t N, class... Lower>
KRECO_INLINE Array<Floats, N> horner_of_each(const Array<Floats, N>& x, float highest, Lower... lower) {
  Array<Floats, N> sums;
  KRECO_UNROLL
  for (int n = 0; n < int{N}; ++n) sums[n] = highest;
  const Array<float, sizeof...(Lower)> coefficients{lower...};
  KRECO_UNROLL
  for (int k = 0; k < int{sizeof...(Lower)}; ++k) {
    KRECO_UNROLL
    for (int n = 0; n < int{N}; ++n) sums[n] = fma(sums[n], x[n], coefficients[k]);
  }
  return sums;
}

/// log2 x to 5e-8 and rounding, for positive, normal x.
template <std::size_t N>
KRECO_INLINE Array<Floats, N> log2_of_each(const Array<Floats, N>& x) {
  Array<Floats, N> exponent;
  Array<Floats, N> f;
  KRECO_UNROLL
  for (int n = 0; n < int{N}; ++n) {
    const detail::LogParts<Floats> parts = detail::split_for_log(x[n]);
    exponent[n] = parts.exponent;
    f[n] = parts.f;
  }
  // NOLINTBEGIN(modernize-use-std-numbers): a minimax fit, whose linear term is near log2 e but not equal
  Array<Floats, N> result = horner_of_each(f, -0.145744652f, 0.236890703f, -0.250069112f, 0.286707401f, -0.360087216f,
                                           0.480939448f, -0.721357167f, 1.44269478f);
  // NOLINTEND(modernize-use-std-numbers)
  KRECO_UNROLL
  for (int n = 0; n < int{N}; ++n) result[n] = fma(result[n], f[n], exponent[n]);
  return result;
}

/// 2^x to 2e-7 of itself. It stays a normal number: x is first clamped to [-125, 127].
template <std::size_t N>
KRECO_INLINE Array<Floats, N> exp2_of_each(const Array<Floats, N>& x) {
  Array<Floats, N> shifted;
  Array<Floats, N> rest;
  KRECO_UNROLL
  for (int n = 0; n < int{N}; ++n) {
    const Floats clamped = min(max(x[n], -125.0f), 127.0f);
    shifted[n] = clamped + rounder;
    rest[n] = clamped - (shifted[n] - rounder);
  }
  // NOLINTNEXTLINE(modernize-use-std-numbers): a minimax fit, whose linear term is near ln 2 but not equal
  auto power = horner_of_each(rest, 0.00132647274f, 0.00967151297f, 0.0555073375f, 0.240222421f, 0.693146978f, 1.0f);
  KRECO_UNROLL
  for (int n = 0; n < int{N}; ++n) power[n] = from_bits(bits_of(power[n]) + (bits_of(shifted[n]) << 23));
  return power;
}

}  // namespace kreco
