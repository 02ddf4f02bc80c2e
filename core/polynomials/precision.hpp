#pragma once

// Whether a precision holds a polynomial's digits.
//
// Coefficients multiply powers of x itself. On a narrow range far from 0 the terms are much larger than their sum, and
// rounding leaves an error of about the unit roundoff times the sum of their magnitudes (the condition number of
// polynomial evaluation).

#include <span>
#include <vector>

#include "kreco/core/polynomials/definition.hpp"

namespace kreco::polynomials {

/// The largest error of rounding, relative to the size of the values, that counts as holding the digits.
inline constexpr double rounding_tolerance = 1e-5;

/// Evaluates one cell's coefficients on the host, without `scale`, and estimates what rounding does to them.
class CellRounding {
 public:
  /// The definition must have no flaw in double precision, and outlive this object.
  explicit CellRounding(const Definition& definition);

  [[nodiscard]] double value(int cell, std::span<const double> x) const;

  /// The absolute error in the precision Real wherever |x[axis]| <= reach[axis]. It is infinite if something overflows.
  template <class Real>
  [[nodiscard]] double error(int cell, std::span<const double> reach);

 private:
  [[nodiscard]] double evaluate(const double* coefficients, std::span<const double> x) const;

  const Definition& definition_;
  std::vector<Step> steps_;
  std::vector<double> errors_;  ///< of one cell's coefficients
};

/// Whether the definition alone shows that single precision is too coarse: a number overflows, or somewhere on the grid
/// the relative error exceeds `tolerance`. Without a grid the range of x is unknown, and only Fit::single_error tells.
bool exceeds_single(const Definition& definition, double tolerance = rounding_tolerance);

}  // namespace kreco::polynomials
