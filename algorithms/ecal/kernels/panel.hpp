#pragma once

// Dense algebra whose size is known only at run time, one problem in each lane. All of it goes through one loop over
// blocks of four rows, whose sums stay in registers. Kokkos Kernels 4.5 has no dense Cholesky, and none of its routines
// can leave out other rows in each lane.

#include "kreco/core/math/lanes.hpp"

namespace kreco::ecal {

inline constexpr int block_rows = 4;
using Block = Array<Floats, block_rows>;

/// A matrix in scratch, column by column. A block may begin at any row, so each column has spare rows at its end.
struct Panel {
  Floats* entries;
  int stride;

  KRECO_INLINE static constexpr int stride_for(int rows) { return rows + block_rows - 1; }

  KRECO_INLINE Floats& operator()(int row, int column) const { return entries[column * stride + row]; }

  [[nodiscard]] KRECO_INLINE Block block(int row, int column) const {
    const Floats* const first = &(*this)(row, column);
    return {first[0], first[1], first[2], first[3]};
  }

  KRECO_INLINE void set_block(int row, int column, const Block& values, Floats scale) const {
    Floats* const first = &(*this)(row, column);
    KRECO_UNROLL
    for (int i = 0; i < block_rows; ++i) first[i] = values[i] * scale;
  }

  /// `sums` less the products of a block of rows with a vector, whose `count` entries lie `step` apart.
  [[nodiscard]] KRECO_INLINE Block subtract_products(Block sums, int row, const Floats* vector, int step,
                                                     int count) const {
    const Floats* const first = entries + row;
    const std::ptrdiff_t end = std::ptrdiff_t{count} * stride;
    for (std::ptrdiff_t column = 0, entry = 0; column != end; column += stride, entry += step) {
      const Floats factor = vector[entry];
      KRECO_UNROLL
      for (int i = 0; i < block_rows; ++i) sums[i] = fnma(factor, first[column + i], sums[i]);
    }
    return sums;
  }

  /// The same with the first `count` entries of the panel's row `other`.
  [[nodiscard]] KRECO_INLINE Block subtract_row_products(const Block& sums, int row, int other, int count) const {
    return subtract_products(sums, row, entries + other, stride, count);
  }
};

/// Factorises the leading `size` x `size` of a symmetric matrix as L L^T, with 1 / L[j][j] on the diagonal. Each
/// further row x, up to `rows`, becomes L^-1 x. `factors` may be `matrix` itself. Only the columns with included(j)
/// take part. Returns the lanes in which such a pivot was not positive and finite; that column is then left out too.
template <class Included>
KRECO_INLINE Mask cholesky(Panel matrix, Panel factors, int size, int rows, const Included& included) {
  Mask broken(false);
  for (int j = 0; j < size; ++j) {
    const Block top = factors.subtract_row_products(matrix.block(j, j), j, j, j);
    const Mask wanted = included(j);
    const Mask sound = top[0] > 0.0f && top[0] < infinity;
    broken = broken || (wanted && !sound);
    const Floats inverse = where(wanted && sound, 1.0f / sqrt(top[0]));
    factors.set_block(j, j, top, inverse);
    factors(j, j) = inverse;
    for (int row = j + block_rows; row < rows; row += block_rows) {
      factors.set_block(row, j, factors.subtract_row_products(matrix.block(row, j), row, j, j), inverse);
    }
  }
  return broken;
}

}  // namespace kreco::ecal
