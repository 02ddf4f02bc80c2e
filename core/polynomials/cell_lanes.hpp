#pragma once

#include "kreco/core/polynomials/forms.hpp"

namespace kreco::polynomials {

/// Coefficients for a pack of points that each have a cell of their own: lane n of [k] is coefficient k of cell n.
template <class Real, class Form>
struct CellLanes {
  const Real* coefficients;
  const int* cells;  ///< an offset for each lane

  KRECO_INLINE PackOf<Real> operator[](int k) const {
    if constexpr (std::is_same_v<Real, float> && !std::is_same_v<Form, WalkedForm>) {
      // Here k is a constant, so the compiler transposes each four once, and only when they are needed.
      return LaneRows<4>([&](int lane) { return coefficients + cells[lane] + k / 4 * 4; })[k % 4];
    } else {
      return gather_as<Real>([&](int lane) { return coefficients[cells[lane] + k]; });
    }
  }
};

}  // namespace kreco::polynomials
