#include "kreco/core/polynomials/fit_rounding.hpp"

#include <algorithm>
#include <cmath>

#include "kreco/core/polynomials/precision.hpp"

namespace kreco::polynomials {

void FitRounding::add_position(int cell, std::span<const double> x) {
  for (std::size_t axis = 0; axis < dim_; ++axis) {
    double& reach = reach_[cell * dim_ + axis];
    reach = std::max(reach, std::abs(x[axis]));
  }
}

void FitRounding::add_stray(int cell, int cell_in_single, std::span<const double> x) {
  strays_.push_back({cell, cell_in_single, {x.begin(), x.end()}});
}

double FitRounding::judge(const Fit& fit) const {
  const double spread =
      std::ranges::max(cells_, {}, &Values::most).most - std::ranges::min(cells_, {}, &Values::least).least;
  // Values that vary little about a large mean must keep three digits of their variation too.
  const auto size_in = [&](int cell) {
    const double largest = std::max(-cells_[cell].least, cells_[cell].most);
    return spread > 0 ? std::clamp(100 * spread, 1e-5 * largest, largest) : largest;
  };
  const auto relative = [&](double error, int cell) { return error == 0 ? 0 : error / size_in(cell); };

  CellRounding rounding(fit.polynomial);
  double single_error = 0;
  for (int cell = 0; cell < std::ssize(cells_); ++cell) {
    if (fit.cells[cell].points == 0) continue;
    const auto reach = std::span(reach_).subspan(cell * dim_, dim_);
    const double error = rounding.error<double>(cell, reach);
    // An error far below the scatter of the points does no harm.
    const double scatter = std::sqrt(fit.cells[cell].chi2 / cells_[cell].weight);
    if (relative(error, cell) > rounding_tolerance && !(error <= 0.01 * scatter)) {
      throw InputError(
          "even double precision cannot hold this fit: its terms cancel, and rounding would change values by " +
          to_text(static_cast<float>(error)) +
          ". Subtract an offset from x so that its range lies around 0, or lower the degree");
    }
    single_error = std::max(single_error, relative(rounding.error<float>(cell, reach), cell));
  }
  for (const auto& [cell, cell_in_single, x] : strays_) {
    const double jump = std::abs(rounding.value(cell_in_single, x) - rounding.value(cell, x));
    single_error = std::max(single_error, relative(jump, cell));
  }
  return std::min(single_error, 1.0);
}

}  // namespace kreco::polynomials
