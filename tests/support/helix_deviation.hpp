#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "kreco/tests/reference/tracks_reference.hpp"

namespace kreco::testing {

/// The largest difference of parameters, covariance or chi2, where 1 is the agreement that docs/tracks.md states.
inline double deviation(const reference::FittedHelix& actual, const reference::FittedHelix& expected) {
  if (actual.status != expected.status) return std::numeric_limits<double>::infinity();
  if (expected.status != tracks::fitted) return actual == expected ? 0 : std::numeric_limits<double>::infinity();
  const auto sigma = [&](int n) { return std::sqrt(expected.cov[std::array{0, 5, 9, 12, 14}[n]]); };
  double worst = std::abs(actual.chi2_ndof - expected.chi2_ndof) / (0.01 * (1 + expected.chi2_ndof));
  for (int row = 0, entry = 0; row < 5; ++row) {
    const double miss = actual.parameters[row] - expected.parameters[row];
    worst =
        std::max(worst, std::abs(row == 0 ? std::remainder(miss, 2 * std::numbers::pi) : miss) / (0.02 * sigma(row)));
    for (int column = row; column < 5; ++column, ++entry) {
      worst = std::max(worst, std::abs(actual.cov[entry] - expected.cov[entry]) / (0.01 * sigma(row) * sigma(column)));
    }
  }
  return worst;
}

}  // namespace kreco::testing
