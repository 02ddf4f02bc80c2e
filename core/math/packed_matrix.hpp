#pragma once

// Small symmetric systems, one in each lane. L D L^T needs no square root, and a zero in place of 1 / D[j] takes
// row and column j out of the system, so every lane can solve on a different subset without permuting anything.

#include "kreco/core/math/in_memory.hpp"
#include "kreco/core/math/lanes.hpp"

namespace kreco {

/// The lower triangle of a symmetric N x N matrix, or its factors: L below the diagonal and 1 / D on it.
template <int N>
struct PackedMatrix {
  Array<Floats, (N + 1) * N / 2> entries;

  KRECO_INLINE static constexpr int index(int i, int j) { return i >= j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i; }
  KRECO_INLINE Floats& operator()(int i, int j) { return entries[index(i, j)]; }
  KRECO_INLINE const Floats& operator()(int i, int j) const { return entries[index(i, j)]; }
};

/// Factorises the rows j of `matrix` for which included(j) is set. `factors` may be `matrix` itself.
/// Returns the lanes in which such a pivot was not positive and finite; that row is then left out too.
template <int N, class Included>
KRECO_INLINE Mask factorise(const PackedMatrix<N>& matrix, PackedMatrix<N>& factors, const Included& included) {
  Mask broken(false);
  Floats last_inverse = 0.0f;  // the next pivot waits for it, so it stays in a register
  KRECO_UNROLL
  for (int j = 0; j < N; ++j) {
    Array<Floats, N> column;
    KRECO_UNROLL
    for (int i = j; i < N; ++i) column[i] = matrix(i, j);
    KRECO_UNROLL
    for (int k = 0; k < j; ++k) {
      // Until its turn comes, a row holds L D rather than L.
      const Floats multiplier = factors(j, k) * (k == j - 1 ? last_inverse : factors(k, k));
      KRECO_UNROLL
      for (int i = j; i < N; ++i) column[i] = fnma(multiplier, factors(i, k), column[i]);
      factors(j, k) = multiplier;
    }
    const Mask sound = column[j] > 0.0f && column[j] < infinity;
    broken = broken || (included(j) && !sound);
    factors(j, j) = last_inverse = where(included(j) && sound, 1.0f / column[j]);
    KRECO_UNROLL
    for (int i = j + 1; i < N; ++i) factors(i, j) = column[i];
    keep_in_memory(factors);
  }
  return broken;
}

/// x becomes L^-1 x. Its entries before `first` count as 0 and are not touched.
template <int N>
KRECO_INLINE void forward_substitute(const PackedMatrix<N>& factors, Array<Floats, std::size_t{N}>& x, int first = 0) {
  KRECO_UNROLL
  for (int k = 0; k < N; ++k) {
    if (k < first) continue;
    KRECO_UNROLL
    for (int i = k + 1; i < N; ++i) x[i] = fnma(x[k], factors(i, k), x[i]);
  }
}

/// x becomes (L D L^T)^-1 x, with 0 in the rows that were left out.
template <int N>
KRECO_INLINE void solve(const PackedMatrix<N>& factors, Array<Floats, std::size_t{N}>& x) {
  forward_substitute(factors, x);
  KRECO_UNROLL
  for (int i = 0; i < N; ++i) x[i] = x[i] * factors(i, i);
  KRECO_UNROLL
  for (int k = N - 1; k > 0; --k) {
    KRECO_UNROLL
    for (int i = 0; i < k; ++i) x[i] = fnma(x[k], factors(k, i), x[i]);
  }
}

}  // namespace kreco
