#pragma once

#include "kreco/core/math/double_lanes.hpp"
#include "kreco/core/math/lane_indices.hpp"
#include "kreco/core/polynomials/definition.hpp"

namespace kreco::polynomials {

/// An axis of a grid in the working precision. A Value is a Real, or Floats. Axis<Floats, Ints> holds its constants in
/// all lanes, ready for use.
template <class Real, class Index = int>
struct Axis {
  Real low;
  Real high;
  Real cells_per_unit;
  Real last_cell;
  Index stride;  ///< from one cell to the next along this axis

  /// A NaN stays a NaN.
  template <class Value>
  [[nodiscard]] KRECO_INLINE Value clamp(Value x) const {
    return min(Value(high), max(Value(low), x));
  }

  /// This axis's part of the offset of the cell that holds a clamped x. A NaN gets the last cell.
  template <class Value>
  [[nodiscard]] KRECO_INLINE auto offset(Value x) const {
    return to_int(min((x - low) * cells_per_unit, Value(last_cell))) * stride;
  }
};

/// The axes of a grid whose cells lie `cell_size` apart.
template <class Real>
std::vector<Axis<Real>> make_axes(const Grid& grid, int cell_size) {
  std::vector<Axis<Real>> axes;
  for (int stride = cell_size; const GridAxis& axis : grid) {
    const auto low = static_cast<Real>(axis.min);
    const auto high = static_cast<Real>(axis.max);
    const auto cells = static_cast<Real>(axis.vertices - 1);
    axes.push_back({low, high, cells / (high - low), cells - 1, stride});
    stride *= axis.vertices - 1;
  }
  return axes;
}

}  // namespace kreco::polynomials
