#pragma once

// Evaluation at a whole batch of points.

#include <optional>

#include "kreco/core/polynomials/polynomial.hpp"

namespace kreco::polynomials {

/// A row for each point, in any layout; LayoutLeft is the fastest. Coordinates beyond a polynomial's are ignored.
template <class Real>
using Points = Kokkos::View<const Real**, Kokkos::LayoutStride, Exec::memory_space>;

/// Enqueues values(row) = polynomial(point `row`), for all rows or for those that are listed.
/// Throws an InputError if the points are too narrow, or the values too few.
template <class Real>
void evaluate(const Exec& exec, const Polynomial<Real>& polynomial, const std::type_identity_t<Points<Real>>& points,
              const std::type_identity_t<View<Real*>>& values,
              const std::optional<View<const int*>>& rows = std::nullopt);

}  // namespace kreco::polynomials
