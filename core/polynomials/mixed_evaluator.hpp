#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kreco/core/polynomials/evaluate.hpp"
#include "kreco/core/teams/id_index.hpp"

namespace kreco::polynomials {

/// Evaluates batches in which each point names its polynomial by an id. It launches once for each polynomial named.
template <class Real>
class MixedEvaluator {
 public:
  /// `ids` are unique, one for each polynomial of the set.
  MixedEvaluator(std::span<const std::uint32_t> ids, const PolynomialSet<Real>& set);

  /// Enqueues the work on `exec`. Throws a RowError for an unknown id, or a polynomial wider than the points.
  void run(const Exec& exec, const View<const std::uint32_t*>& ids, const Points<Real>& points,
           const View<Real*>& values);

 private:
  [[noreturn]] void refuse_row(const Exec& exec, const View<const std::uint32_t*>& ids, int row, int width) const;

  std::vector<std::uint32_t> ids_;
  IdIndex index_;
  PolynomialSet<Real> set_;
  std::vector<int> ends_;
  Buffer<int> cursors_{"kreco::polynomials::cursors"};
  Buffer<int> rows_{"kreco::polynomials::rows"};
};

}  // namespace kreco::polynomials
