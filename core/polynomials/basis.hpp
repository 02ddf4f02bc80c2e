#pragma once

// A fit's terms, in coordinates u = (x - middle) / half-width that run from -1 to 1 over a cell's points.

#include "kreco/core/polynomials/definition.hpp"
#include "kreco/core/polynomials/least_squares.hpp"

namespace kreco::polynomials {

/// The range of one coordinate.
struct Span {
  double middle;
  double half_width;

  KRECO_INLINE static Span between(double low, double high) { return {low / 2 + high / 2, high / 2 - low / 2}; }

  [[nodiscard]] KRECO_INLINE double scaled(double x) const { return half_width > 0 ? (x - middle) / half_width : 0; }
};

/// How a term depends on one coordinate.
struct Power {
  int exponent;
  int raised;  ///< the term with one more factor of that coordinate, or -1
};

class Basis {
 public:
  int dim;
  int terms;

  explicit Basis(const Shape& shape) : dim(shape.dim), terms(shape.terms()) {
    const std::vector<Term> tree = term_tree(shape);
    tree_ = copy_to_device<Term>("kreco::polynomials::tree", tree);
    powers_ = copy_to_device<Power>("kreco::polynomials::powers", list_powers(tree));
  }

  /// Sets a row of the matrix to weight * term(u).
  KRECO_INLINE void fill_row(const Matrix& matrix, int row, const Array<double, largest_dim>& u, double weight) const {
    matrix.column(0)[row] = weight;
    for (int k = 1; k < terms; ++k) matrix.column(k)[row] = matrix.column(tree_(k).parent)[row] * u[tree_(k).axis];
  }

  /// From coefficients in u to those in x, an axis at a time. `c` and `spare` are both destroyed.
  KRECO_INLINE void expand(const Team& team, const Span* spans, double* c, double* spare, double* result) const {
    for (int axis = 0; axis < dim; ++axis) {
      double* const next = axis == dim - 1 ? result : spare;
      for_each(team, terms, [&](int term) { next[term] = substitute(&powers_(axis * terms), spans[axis], c, term); });
      Kokkos::kokkos_swap(c, spare);
    }
  }

 private:
  /// The coefficient of x^e gathers, by the binomial theorem, from those of u^e, u^(e + 1), ...
  KRECO_INLINE static double substitute(const Power* powers, const Span& span, const double* c, int term) {
    if (span.half_width == 0) return c[term];
    const int exponent = powers[term].exponent;
    const double shift = -span.middle / span.half_width;
    double sum = 0;
    double factor = 1;
    for (int step = 1; term >= 0; term = powers[term].raised, ++step) {
      if (c[term] != 0) sum += factor * c[term];
      factor *= shift * (exponent + step) / step;
    }
    for (int power = 0; power < exponent; ++power) sum /= span.half_width;
    return sum;
  }

  /// Axis after axis.
  [[nodiscard]] std::vector<Power> list_powers(const std::vector<Term>& tree) const {
    const auto child = [&](int parent, int axis) {
      if (parent < 0 || axis < dim - tree[parent].children) return -1;
      return tree[parent].first_child + axis - (dim - tree[parent].children);
    };
    std::vector<Power> all(static_cast<std::size_t>(dim) * terms);
    for (int axis = 0; axis < dim; ++axis) {
      Power* const powers = &all[axis * terms];
      powers[0] = {0, child(0, axis)};
      for (int k = 1; k < terms; ++k) {
        const Power& parent = powers[tree[k].parent];
        powers[k] = {parent.exponent + static_cast<int>(tree[k].axis == axis),
                     axis >= tree[k].axis ? child(k, axis) : child(parent.raised, tree[k].axis)};
      }
    }
    return all;
  }

  View<const Term*> tree_;
  View<const Power*> powers_;
};

}  // namespace kreco::polynomials
