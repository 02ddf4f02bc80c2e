#pragma once

// `Doubles` is to double what `Floats` is to float, with no more operations than sums of products need.

#include "kreco/core/math/lanes.hpp"

namespace kreco {

KRECO_INLINE double fma(double a, double b, double c) { return Kokkos::fma(a, b, c); }
KRECO_INLINE double min(double a, double b) { return a < b ? a : b; }
KRECO_INLINE double max(double a, double b) { return a > b ? a : b; }
KRECO_INLINE int to_int(double x) { return static_cast<int>(x); }

#ifndef KRECO_VECTOR_LANES

using Doubles = double;

KRECO_INLINE Doubles load(const double* first) { return *first; }
KRECO_INLINE void store(double* first, Doubles x) { *first = x; }

#else

using DoublePack = SimdPack<double>;

struct Doubles {
  DoublePack pack;

  Doubles() = default;
  KRECO_INLINE Doubles(double value) : pack(value) {}
  KRECO_INLINE explicit Doubles(DoublePack value) : pack(value) {}

  KRECO_INLINE friend Doubles operator*(Doubles a, Doubles b) { return Doubles(a.pack * b.pack); }
  KRECO_INLINE friend Doubles fma(Doubles a, Doubles b, Doubles c) {
    return Doubles(Kokkos::fma(a.pack, b.pack, c.pack));
  }
};

KRECO_INLINE Doubles load(const double* first) {
  return Doubles(DoublePack(first, Kokkos::Experimental::simd_flag_default));
}
KRECO_INLINE void store(double* first, Doubles x) {
  Kokkos::Experimental::simd_unchecked_store(x.pack, first, Kokkos::Experimental::simd_flag_default);
}

#endif

/// Floats for float, and Doubles for double.
template <class Real>
using PackOf = std::conditional_t<std::is_same_v<Real, float>, Floats, Doubles>;

template <class Real>
inline constexpr int lanes_of = sizeof(PackOf<Real>) / sizeof(Real);

/// The pack whose lanes are value_of(0), value_of(1), ...
template <class Real, class ValueOf>
KRECO_INLINE PackOf<Real> gather_as(const ValueOf& value_of) {
#ifdef KRECO_VECTOR_LANES
  return PackOf<Real>(SimdPack<Real>([&](auto lane) { return value_of(static_cast<int>(lane)); }));
#else
  return value_of(0);
#endif
}

}  // namespace kreco
