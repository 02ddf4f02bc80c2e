#include "kreco/core/polynomials/precision.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <type_traits>

#include "kreco/core/polynomials/polynomial.hpp"

namespace kreco::polynomials {
namespace {

template <class Real>
constexpr double unit_roundoff = std::is_same_v<Real, float> ? 0x1p-24 : 0x1p-53;

double cell_width(const GridAxis& axis) { return (axis.max - axis.min) / (axis.vertices - 1); }

/// Whether rounding x to single precision moves it by a noticeable part of a cell.
bool blurs_cells(const GridAxis& axis) {
  constexpr double tolerance = 1e-3;
  return unit_roundoff<float> * std::max(std::abs(axis.min), std::abs(axis.max)) > tolerance * cell_width(axis);
}

/// Goes through a grid's cells in their order.
class CellWalk {
 public:
  explicit CellWalk(const Grid& grid) : point_(grid.size()) {
    for (const GridAxis& axis : grid) axes_.push_back({axis.min, cell_width(axis), axis.vertices - 1});
  }

  void advance() {
    for (Place& axis : axes_) {
      if (++axis.cell < axis.cells) return;
      axis.cell = 0;
    }
  }

  /// At this fraction of the way along the cell's diagonal. It lasts until the next call.
  std::span<const double> point(double fraction) {
    std::ranges::transform(axes_, point_.begin(), [=](const Place& axis) { return axis.at(fraction); });
    return point_;
  }

  /// The largest magnitude of each coordinate in the cell, likewise.
  std::span<const double> reach() {
    std::ranges::transform(axes_, point_.begin(), [](const Place& axis) { return std::max(-axis.at(0), axis.at(1)); });
    return point_;
  }

 private:
  struct Place {
    double start;
    double width;
    int cells;
    int cell = 0;

    [[nodiscard]] double at(double fraction) const { return start + width * (cell + fraction); }
  };

  std::vector<Place> axes_;
  std::vector<double> point_;
};

}  // namespace

CellRounding::CellRounding(const Definition& definition)
    : definition_(definition), steps_(walk_steps(definition.shape)), errors_(definition.shape.terms()) {}

double CellRounding::evaluate(const double* coefficients, std::span<const double> x) const {
  const Shape& shape = definition_.shape;
  return Polynomial<double>{shape, 1, coefficients, nullptr, {steps_.data(), shape.dim}}(x.data());
}

double CellRounding::value(int cell, std::span<const double> x) const {
  return evaluate(&definition_.coefficients[cell * errors_.size()], x);
}

template <class Real>
double CellRounding::error(int cell, std::span<const double> reach) {
  const auto coefficients = std::span(definition_.coefficients).subspan(cell * errors_.size(), errors_.size());
  // A coefficient that underflows loses more than the unit roundoff.
  std::ranges::transform(coefficients, errors_.begin(), [](double coefficient) {
    return std::max(unit_roundoff<Real> * std::abs(coefficient),
                    std::abs(coefficient - static_cast<double>(static_cast<Real>(coefficient))));
  });
  const double error = evaluate(errors_.data(), reach);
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
  CellWalk walk(grid);
  for (int cell = 0, cells = cell_count(grid); cell < cells; ++cell, walk.advance()) {
    const double error = rounding.error<float>(cell, walk.reach());
    // A few points stand for the size of the cell's values. The first nearly always settles it.
    const auto is_large_enough = [&](double fraction) {
      return error <= tolerance * std::abs(rounding.value(cell, walk.point(fraction)));
    };
    if (std::ranges::none_of(std::array{0.5, 0.0, 1.0, 0.2, 0.7}, is_large_enough)) return true;
  }
  return false;
}

}  // namespace kreco::polynomials
