#pragma once

// The fits' kernels. Each gives a cell to a team.

#include "kreco/core/polynomials/basis.hpp"
#include "kreco/core/polynomials/fit.hpp"

namespace kreco::polynomials {

/// A team's memory, in pages: a matrix may hold more doubles than an int counts.
struct FitSpace {
  using Page = Array<double, 64>;

  double* next;

  KRECO_INLINE FitSpace(Arena& arena, int pages) : next(reinterpret_cast<double*>(arena.take<Page>(pages))) {}

  KRECO_INLINE double* take(std::ptrdiff_t count) { return (next += count) - count; }

  /// For a matrix, and beside it the vectors of terms and the spans that a kernel takes.
  static int pages_for(const Shape& shape, int height, int columns) {
    const std::int64_t doubles = std::int64_t{height} * columns + 4 * shape.terms() + 2 * shape.dim;
    return static_cast<int>(divide_up<std::int64_t>(doubles, Page::size()));
  }
};

struct FitResults {
  View<double*> coefficients;
  View<CellFit*> cells;
};

/// Subtracts matrix * c from the top `rows` of `residuals`, and returns `sum` plus their squares.
KRECO_INLINE double add_squared_residuals(const Team& team, const Matrix& matrix, int rows, int terms, const double* c,
                                          double* residuals, double sum) {
  constexpr int stripe = takes_device_routes ? 1 : 128;
  for_each(team, divide_up(rows, stripe), [&](int number) {
    const int end = min(rows, (number + 1) * stripe);
    for (int k = 0; k < terms; ++k) {
      const double* const column = matrix.column(k);
      const double coefficient = c[k];
      for (int row = number * stripe; row < end; ++row) residuals[row] = fma(-coefficient, column[row], residuals[row]);
    }
  });
  for (int row = 0; row < rows; ++row) sum += square(residuals[row]);
  barrier(team);
  return sum;
}

/// Fits points that are sorted by cell. Their rows pass through a matrix of bounded height, beneath the R of the rows
/// before them, so a cell of any size works in the cache.
struct FitSamples {
  Basis basis;
  View<const double*> samples;  ///< x, y and sqrt(weight) of each point
  View<const int*> first_sample;
  View<const int*> first_page;
  FitResults results;

  KRECO_INLINE static int height_for(int points, int terms) { return min(points, max(4 * terms, 256)); }

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const int cell = team.league_rank();
    const int points = first_sample(cell + 1) - first_sample(cell);
    if (points == 0) return;
    const int terms = basis.terms;
    const int height = height_for(points, terms);
    auto space = memory.carve<FitSpace>(first_page(cell), first_page(cell + 1) - first_page(cell));
    const Matrix matrix{space.take(std::ptrdiff_t{height} * (terms + 1)), height};
    const Factorisation qr{matrix, terms, space.take(terms), reinterpret_cast<int*>(space.take(terms))};
    double* const c = space.take(terms);
    double* const spare = space.take(terms);
    double* const y = matrix.column(terms);
    Span* const spans = reinterpret_cast<Span*>(space.take(2 * basis.dim));

    find_spans(team, cell, spans);
    const auto load_rows = [&](int top, int done) {
      const int count = min(height - top, points - done);
      for_each(team, count, [&](int n) { fill_row(matrix, top + n, sample(first_sample(cell) + done + n), spans); });
      return count;
    };

    int rank = 0;
    for (int done = 0; done < points;) {
      qr.keep_only_r(team, rank);
      const int count = load_rows(rank, done);
      done += count;
      rank =
          qr.factorise(team, rank + count, 1, done < points ? Factorisation::lossless : Factorisation::rank_tolerance);
    }
    qr.solve(team, rank, y, c);

    double chi2 = 0;
    for (int done = 0; done < points; done += height) {
      chi2 = add_squared_residuals(team, matrix, load_rows(0, done), terms, c, y, chi2);
    }
    basis.expand(team, spans, c, spare, &results.coefficients(cell * terms));
    Kokkos::single(Kokkos::PerTeam(team), [&] { results.cells(cell) = {points, rank, chi2}; });
  }

  [[nodiscard]] KRECO_INLINE const double* sample(int number) const {
    return &samples(static_cast<std::size_t>(number) * (basis.dim + 2));
  }

  KRECO_INLINE void find_spans(const Team& team, int cell, Span* spans) const {
    for (int axis = 0; axis < basis.dim; ++axis) {
      const auto range = extremes(team, first_sample(cell + 1) - first_sample(cell),
                                  [&](int point) { return sample(first_sample(cell) + point)[axis]; });
      Kokkos::single(Kokkos::PerTeam(team), [&] { spans[axis] = Span::between(range.min_val, range.max_val); });
    }
    barrier(team);
  }

  KRECO_INLINE void fill_row(const Matrix& matrix, int row, const double* point, const Span* spans) const {
    Array<double, largest_dim> u;
    for (int axis = 0; axis < basis.dim; ++axis) u[axis] = spans[axis].scaled(point[axis]);
    const double weight = point[basis.dim + 1];
    basis.fill_row(matrix, row, u, weight);
    matrix.column(basis.terms)[row] = weight * point[basis.dim];
  }
};

/// A function is sampled at the same u in every cell, so one factorisation serves them all.
struct Lattice {
  Basis basis;
  int per_axis;
  int points;
  Matrix terms;
  Factorisation qr;
  double* q;  ///< point after point
  int* rank;
};

/// Runs on one team.
struct FactoriseLattice {
  Lattice lattice;
  Matrix q_columns;

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& /*memory*/) const {
    const Basis& basis = lattice.basis;
    const int points = lattice.points;
    for_each(team, points, [&](int point) {
      Array<double, largest_dim> u;
      for (int axis = 0, rest = point; axis < basis.dim; ++axis, rest /= lattice.per_axis) {
        u[axis] = 2.0 * (rest % lattice.per_axis) / (lattice.per_axis - 1) - 1;
      }
      basis.fill_row(lattice.terms, point, u, 1);
      basis.fill_row(lattice.qr.matrix, point, u, 1);
    });
    const int rank = lattice.qr.factorise(team, points, 0, Factorisation::rank_tolerance);
    for_each(team, rank, [&](int k) {
      double* const column = q_columns.column(k);
      column[k] = 1;
      for (int j = k; j >= 0; --j) lattice.qr.reflect(j, points, column);
      for (int point = 0; point < points; ++point) lattice.q[std::ptrdiff_t{point} * rank + k] = column[point];
    });
    Kokkos::single(Kokkos::PerTeam(team), [&] { *lattice.rank = rank; });
  }
};

struct FitLattice {
  Lattice lattice;
  int first_cell;
  View<double*> values;  ///< cell after cell; they end as residuals
  View<const Span*> spans;
  FitResults results;
  int pages;

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const int cell = first_cell + team.league_rank();
    const int terms = lattice.basis.terms;
    const int rank = *lattice.rank;
    auto space = memory.carve<FitSpace>(team.league_rank() * pages, pages);
    double* const z = space.take(terms);
    double* const c = space.take(terms);
    double* const y = &values(static_cast<std::size_t>(team.league_rank()) * lattice.points);

    project(team, rank, y, z);
    lattice.qr.solve(team, rank, z, c);
    const double chi2 = add_squared_residuals(team, lattice.terms, lattice.points, terms, c, y, 0);
    lattice.basis.expand(team, &spans(team.league_rank() * lattice.basis.dim), c, z,
                         &results.coefficients(cell * terms));
    Kokkos::single(Kokkos::PerTeam(team), [&] { results.cells(cell) = {lattice.points, rank, chi2}; });
  }

  /// z = transpose(Q) y.
  KRECO_INLINE void project(const Team& team, int rank, const double* y, double* z) const {
    constexpr int stripe = takes_device_routes ? 1 : 64;
    for_each(team, divide_up(rank, stripe), [&](int number) {
      const int first = number * stripe;
      const int count = min(stripe, rank - first);
      Array<double, stripe> sums{};
      for (int point = 0; point < lattice.points; ++point) {
        const double* const row = lattice.q + std::ptrdiff_t{point} * rank + first;
        for (int k = 0; k < count; ++k) sums[k] = fma(row[k], y[point], sums[k]);
      }
      for (int k = 0; k < count; ++k) z[first + k] = sums[k];
    });
  }
};

}  // namespace kreco::polynomials
