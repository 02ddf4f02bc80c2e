#pragma once

// Linear fits to hits whose errors are correlated by scattering.
//
// A covariance or a normal matrix has the square of the problem's condition number. With two hits millimetres apart
// that is too much for single precision, so neither is ever formed.

#include "kreco/core/math/packed_matrix.hpp"
#include "kreco/tracks/kernels/hit_pack.hpp"

namespace kreco::tracks {

/// The covariance of the hits' offsets from the track, as L D L^T. The track kinks at hits FirstKink to N - 2.
template <int N, int FirstKink>
class Noise {
 public:
  /// `variance` is that of the measurements. A kink at hit i displaces hit j by lever(i, j) times its angle.
  template <class KinkVariance, class Lever>
  KRECO_INLINE Noise(Column<N> variance, const KinkVariance& kink_variance, const Lever& lever) {
    KRECO_UNROLL
    for (int hit = 0; hit < N; ++hit) {
      factors_(hit, hit) = 1.0f / variance[hit];
      KRECO_UNROLL
      for (int earlier = 0; earlier < hit; ++earlier) factors_(hit, earlier) = 0.0f;
    }
    // Each kink is a positive update of rank one (Gill, Golub, Murray and Saunders), in which no pivot cancels.
    KRECO_UNROLL
    for (int kink = N - 2; kink >= FirstKink; --kink) {
      Floats unexplained = kink_variance(kink);
      Column<N> arm;
      KRECO_UNROLL
      for (int hit = kink + 1; hit < N; ++hit) arm[hit] = lever(kink, hit);
      KRECO_UNROLL
      for (int hit = kink + 1; hit < N; ++hit) {
        const Floats pull = unexplained * arm[hit];
        const Floats grown = fma(pull, arm[hit], variance[hit]);
        factors_(hit, hit) = 1.0f / grown;
        unexplained = unexplained * variance[hit] * weight(hit);
        variance[hit] = grown;
        KRECO_UNROLL
        for (int later = hit + 1; later < N; ++later) {
          if (hit > kink + 1) arm[later] = fnma(arm[hit], factors_(later, hit), arm[later]);
          factors_(later, hit) = fma(pull * weight(hit), arm[later], factors_(later, hit));
        }
      }
    }
  }

  /// Turns values at the hits into uncorrelated ones, which have weight(hit).
  KRECO_INLINE void decorrelate(Column<N>& values) const { forward_substitute(factors_, values, FirstKink + 1); }
  [[nodiscard]] KRECO_INLINE Floats weight(int hit) const { return factors_(hit, hit); }

  /// The inverse of the covariance, times the values.
  [[nodiscard]] KRECO_INLINE Column<N> weigh(Column<N> values) const {
    solve(factors_, values);
    return values;
  }

 private:
  PackedMatrix<N> factors_;
};

/// M columns made orthogonal, each to those before it. If the last holds the data, it becomes the fit's residuals;
/// the others are then the fit's independent sources of error.
template <int M>
struct Orthogonal {
  Array<Column<M>, M> mix;  ///< new column k is old column k plus mix[k][l] times old column l, over l < k
  Column<M> chi2;           ///< the new column's weighted sum of squares
  Column<M - 1> variance;   ///< of the new column's coefficient in the fit: 1 / chi2
};

/// Modified Gram-Schmidt.
template <int N, int FirstKink, class... Columns>
KRECO_INLINE auto orthogonalise(const Noise<N, FirstKink>& noise, const Columns&... given) {
  constexpr int last = sizeof...(Columns) - 1;
  Array<Column<N>, last + 1> columns{given...};
  const auto inner = [](const Column<N>& a, const Column<N>& b) {
    Floats sum = a[0] * b[0];
    KRECO_UNROLL
    for (int hit = 1; hit < N; ++hit) sum = fma(a[hit], b[hit], sum);
    return sum;
  };
  Orthogonal<last + 1> result;
  KRECO_UNROLL
  for (int k = 0; k <= last; ++k) noise.decorrelate(columns[k]);
  KRECO_UNROLL
  for (int k = 0; k <= last; ++k) {
    Column<N> weighted;
    KRECO_UNROLL
    for (int hit = 0; hit < N; ++hit) weighted[hit] = noise.weight(hit) * columns[k][hit];
    result.chi2[k] = inner(weighted, columns[k]);
    if (k < last) result.variance[k] = 1.0f / result.chi2[k];
    KRECO_UNROLL
    for (int later = k + 1; later <= last; ++later) {
      const Floats projection = inner(weighted, columns[later]) * result.variance[k];
      KRECO_UNROLL
      for (int hit = 0; hit < N; ++hit) columns[later][hit] = fnma(projection, columns[k][hit], columns[later][hit]);
      KRECO_UNROLL
      for (int l = 0; l < k; ++l) result.mix[later][l] = fnma(projection, result.mix[k][l], result.mix[later][l]);
      result.mix[later][k] = -projection;
    }
  }
  return result;
}

/// The column of value_at(0), value_at(1), ...
template <int N, class ValueAt>
KRECO_INLINE auto tabulate(const ValueAt& value_at) {
  Array<decltype(value_at(0)), N> values;
  KRECO_UNROLL
  for (int hit = 0; hit < N; ++hit) values[hit] = value_at(hit);
  return values;
}

template <int N>
KRECO_INLINE Column<N> ones() {
  return tabulate<N>([](int) { return Floats(1.0f); });
}

}  // namespace kreco::tracks
