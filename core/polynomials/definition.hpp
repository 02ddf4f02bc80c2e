#pragma once

// A polynomial as the host describes it, and as a fit returns it.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kreco/core/errors.hpp"
#include "kreco/core/polynomials/shape.hpp"

namespace kreco::polynomials {

/// One axis of a grid: vertices - 1 equal cells.
struct GridAxis {
  double min = 0;
  double max = 1;
  int vertices = 2;

  friend bool operator==(const GridAxis&, const GridAxis&) = default;
};

/// An axis for each coordinate, or none. Axis 0 runs fastest through the cells.
using Grid = std::vector<GridAxis>;

/// scale * sum of c[k] term[k](x), with the coefficients of the cell that holds x. On a grid, x is first clamped.
struct Definition {
  Shape shape{};
  Grid grid{};
  std::vector<double> coefficients{};  ///< cell after cell
  double scale = 1;
};

/// The grid must have no flaw.
int cell_count(const Grid& grid);

std::vector<Term> term_tree(const Shape& shape);
/// Those of a WalkedForm: one for each term.
std::vector<Step> walk_steps(const Shape& shape);

/// What is wrong with a part of a definition. The member is named as the column that holds it in a table.
struct Flaw {
  std::string member;
  std::string complaint;
};

// Real is the precision in which the polynomial will be evaluated.
std::optional<Flaw> find_flaw(const Shape& shape);
template <class Real>
std::optional<Flaw> find_flaw(const GridAxis& axis);
template <class Real>
std::optional<Flaw> find_flaw(const std::string& member, double number);
template <class Real>
std::optional<Flaw> find_flaw(const Shape& shape, const Grid& grid);
template <class Real>
std::optional<Flaw> find_flaw(const Definition& definition);

/// The place of the first number that is not finite in the precision Real.
template <class Real>
std::optional<std::size_t> first_not_finite(std::span<const double> numbers) {
  const auto is_bad = [](double number) { return !std::isfinite(static_cast<Real>(number)); };
  // Counting is vectorised, unlike a search.
  if (std::ranges::count_if(numbers, is_bad) == 0) return std::nullopt;
  return std::ranges::find_if(numbers, is_bad) - numbers.begin();
}

/// Throws an InputError if there is a flaw.
void refuse(const std::optional<Flaw>& flaw);

// For rows that name a polynomial by its id.
RowError unknown_polynomial(const std::string& table, std::size_t row, std::uint32_t id);
RowError narrow_point(std::size_t row, std::uint32_t id, int dim, int width);

}  // namespace kreco::polynomials
