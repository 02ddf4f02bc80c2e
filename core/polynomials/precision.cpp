#include "kreco/core/polynomials/precision.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <type_traits>

namespace kreco::polynomials {
namespace {

template <class Real>
constexpr double unit_roundoff = std::is_same_v<Real, float> ? 0x1p-24 : 0x1p-53;

/// Whether rounding x to single precision moves it by a noticeable part of a cell.
bool blurs_cells(const GridAxis& axis) {
  constexpr double tolerance = 1e-3;
  const double cell_width = (axis.max - axis.min) / (axis.vertices - 1);
  return unit_roundoff<float> * std::max(std::abs(axis.min), std::abs(axis.max)) > tolerance * cell_width;
}

/// Sets x to the point at this fraction of the way along a cell's diagonal.
void place_in_cell(const Grid& grid, int cell, double fraction, std::vector<double>& x) {
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    const int cells = grid[axis].vertices - 1;
    x[axis] = grid[axis].min + (grid[axis].max - grid[axis].min) * ((cell % cells + fraction) / cells);
    cell /= cells;
  }
}

}  // namespace

CellRounding::CellRounding(const Definition& definition)
    : definition_(definition), tree_(term_tree(definition.shape)), sums_(tree_.size()) {}

template <class WeightOf>
double CellRounding::sum(int cell, std::span<const double> x, const WeightOf& weight_of) {
  std::ranges::transform(std::span(definition_.coefficients).subspan(cell * tree_.size(), tree_.size()), sums_.begin(),
                         weight_of);
  for (std::size_t k = tree_.size() - 1; k > 0; --k) sums_[tree_[k].parent] += x[tree_[k].axis] * sums_[k];
  return sums_[0];
}

double CellRounding::value(int cell, std::span<const double> x) {
  return sum(cell, x, [](double coefficient) { return coefficient; });
}

template <class Real>
double CellRounding::error(int cell, std::span<const double> reach) {
  // A coefficient that underflows loses more than the unit roundoff.
  const double error = sum(cell, reach, [](double coefficient) {
    return std::max(unit_roundoff<Real> * std::abs(coefficient),
                    std::abs(coefficient - static_cast<double>(static_cast<Real>(coefficient))));
  });
  const auto fits = [](double number) { return number <= static_cast<double>(std::numeric_limits<Real>::max()); };
  const bool is_finite = fits(error / unit_roundoff<Real>) && std::ranges::all_of(reach, fits);
  return is_finite ? error : std::numeric_limits<double>::infinity();
}

template double CellRounding::error<float>(int, std::span<const double>);
template double CellRounding::error<double>(int, std::span<const double>);

bool exceeds_single(const Definition& definition, double tolerance) {
  if (find_flaw<float>(definition)) return !find_flaw<double>(definition);
  const Grid& grid = definition.grid;
  if (grid.empty()) return false;
  if (std::ranges::any_of(grid, blurs_cells)) return true;

  CellRounding rounding(definition);
  std::vector<double> x(grid.size());
  std::vector<double> reach(grid.size());
  for (int cell = 0; cell < cell_count(grid); ++cell) {
    place_in_cell(grid, cell, 0, x);
    place_in_cell(grid, cell, 1, reach);
    std::ranges::transform(x, reach, reach.begin(), [](double low, double high) { return std::max(-low, high); });
    const double error = rounding.error<float>(cell, reach);
    // A few points stand for the size of the cell's values. The first nearly always settles it.
    const auto is_large_enough = [&](double fraction) {
      place_in_cell(grid, cell, fraction, x);
      return error <= tolerance * std::abs(rounding.value(cell, x));
    };
    if (std::ranges::none_of(std::array{0.5, 0.0, 1.0, 0.2, 0.7}, is_large_enough)) return true;
  }
  return false;
}

}  // namespace kreco::polynomials
