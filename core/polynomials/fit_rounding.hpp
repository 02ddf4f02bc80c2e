#pragma once

// Judges whether single and double precision reproduce a fit at its points.

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "kreco/core/polynomials/fit.hpp"

namespace kreco::polynomials {

/// Collects the range of x and y in each cell.
class FitRounding {
 public:
  FitRounding(int dim, int cells) : dim_(dim), reach_(static_cast<std::size_t>(dim) * cells), cells_(cells) {}

  // Threads may add to different cells at once.
  void add_position(int cell, std::span<const double> x);
  void add_value(int cell, double y, double weight) {
    Values& values = cells_[cell];
    values = {std::min(values.least, y), std::max(values.most, y), values.weight + weight};
  }

  /// A point that single precision puts into another cell than the one that was fitted to it.
  void add_stray(int cell, int cell_in_single, std::span<const double> x);

  /// Returns Fit::single_error. Throws an InputError if even double precision does not hold the fit.
  [[nodiscard]] double judge(const Fit& fit) const;

 private:
  struct Values {
    double least = std::numeric_limits<double>::infinity();
    double most = -std::numeric_limits<double>::infinity();
    double weight = 0;
  };

  struct Stray {
    int cell;
    int cell_in_single;
    std::vector<double> x;
  };

  std::size_t dim_;
  std::vector<double> reach_;  ///< the largest |x|, by cell and axis
  std::vector<Values> cells_;
  std::vector<Stray> strays_;
};

}  // namespace kreco::polynomials
