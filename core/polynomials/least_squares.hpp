#pragma once

// Householder QR by a team, with the same bits for any team size: threads divide the columns, and each reflection of a
// column is one serial call of Kokkos Kernels.

#include <KokkosBatched_ApplyQ_Decl.hpp>

#include "kreco/core/math/double_lanes.hpp"
#include "kreco/core/teams/scratch.hpp"
#include "kreco/core/teams/team.hpp"

namespace kreco::polynomials {

/// Column after column.
struct Matrix {
  double* first;
  int height;

  [[nodiscard]] KRECO_INLINE double* column(int k) const { return first + static_cast<std::ptrdiff_t>(k) * height; }
};

/// The factorisation of a matrix with a column for each term. A term that adds nothing new is dropped, and takes no
/// row: row j of R belongs to the term kept[j]. Below it, that term's column holds its reflection.
class Factorisation {
 public:
  /// What is left of a dropped term's column is at most this part of its norm.
  static constexpr double rank_tolerance = 1e-10;
  /// Drops only what rounding has left of a column, which would otherwise shrink until its squares underflow.
  static constexpr double lossless = 1e-30;

  Matrix matrix;
  int terms;
  double* taus;
  int* kept;

  /// Works on the top `rows` rows, and reflects `extra` more columns along. Returns the rank.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION int factorise(const Team& team, int rows, int extra, double tolerance) const {
    int rank = 0;
    for (int term = 0; term < terms && rank < rows; ++term) {
      bool is_kept = false;
      Kokkos::single(
          Kokkos::PerTeam(team), [&](bool& verdict) { verdict = make_reflection(term, rank, rows, tolerance); },
          is_kept);
      barrier(team);
      if (!is_kept) continue;
      for_each(team, terms + extra - term - 1,
               [&](int later) { reflect(rank, rows, matrix.column(term + 1 + later)); });
      ++rank;
    }
    return rank;
  }

  /// Applies reflection j to a column.
  KRECO_INLINE void reflect(int j, int rows, double* column) const {
    using Column = Kokkos::View<double* [1], Kokkos::LayoutLeft, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;
    using Number = Kokkos::View<double[1], Kokkos::LayoutLeft, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;
    using ApplyQ = KokkosBatched::SerialApplyQ<KokkosBatched::Side::Left, KokkosBatched::Trans::Transpose,
                                               KokkosBatched::Algo::ApplyQ::Unblocked>;
    double work = 0;
    ApplyQ::invoke(Column(matrix.column(kept[j]) + j, rows - j), Number(taus + j), Column(column + j, rows - j),
                   Number(&work));
  }

  /// Clears the reflections, which leaves R alone in the top rows, ready for more rows beneath it.
  KRECO_INLINE void keep_only_r(const Team& team, int rank) const {
    for_each(team, rank, [&](int j) {
      for (int row = j + 1; row < rank; ++row) matrix.column(kept[j])[row] = 0;
    });
  }

  /// Solves R c = z, and destroys z. A dropped term gets 0.
  KRECO_INLINE void solve(const Team& team, int rank, double* z, double* c) const {
    for_each(team, terms, [&](int term) { c[term] = 0; });
    for (int j = rank - 1; j >= 0; --j) {
      const double* const column = matrix.column(kept[j]);
      const double value = z[j] / column[j];
      for_each(team, j + 1, [&](int row) {
        if (row < j) {
          z[row] -= column[row] * value;
        } else {
          c[kept[j]] = value;
        }
      });
    }
  }

 private:
  [[nodiscard]] KRECO_INLINE bool make_reflection(int term, int rank, int rows, double tolerance) const {
    constexpr double least_square = 1e-290;
    double* const column = matrix.column(term);
    double explained = 0;
    double left = 0;
    for (int row = 0; row < rank; ++row) explained += column[row] * column[row];
    for (int row = rank; row < rows; ++row) left += column[row] * column[row];
    if (left <= max(square(tolerance) * (explained + left), least_square)) {
      for (int row = rank; row < rows; ++row) column[row] = 0;
      return false;
    }
    taus[rank] = reflect_onto_first(column + rank, rows - rank);
    kept[rank] = term;
    return true;
  }

  /// Finds the reflection I - u u' / tau that leaves only x[0], and returns tau. The rest of x becomes that of u, whose
  /// first entry is 1. Kokkos Kernels 4.5 has no public routine for it: its SerialQR overruns a matrix that is not
  /// square.
  KRECO_INLINE static double reflect_onto_first(double* x, int size) {
    double tail = 0;
    for (int row = 1; row < size; ++row) tail += x[row] * x[row];
    const double norm = Kokkos::sqrt(tail + x[0] * x[0]);
    const double image = x[0] < 0 ? norm : -norm;
    const double pivot = x[0] - image;
    const double scale = 1 / pivot;
    for (int row = 1; row < size; ++row) x[row] *= scale;
    x[0] = image;
    return 0.5 + 0.5 * (tail / (pivot * pivot));
  }
};

}  // namespace kreco::polynomials
