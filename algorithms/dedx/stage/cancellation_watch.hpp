#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "kreco/core/execution.hpp"
#include "kreco/core/pipeline/stage.hpp"
#include "kreco/core/polynomials/precision.hpp"
#include "kreco/dedx/stage/modes.hpp"
#include "kreco/dedx/stage/polynomial_tables.hpp"

namespace kreco::dedx {

/// For a polynomial with no grid and no record from a fit, only the points can show that its terms cancel.
/// This looks at a few points: of a polynomial's first batch, and of the batches 1, 2, 4, 8 and so on.
class CancellationWatch {
 public:
  void sample(const Catalogue& catalogue, const io::Table& points, const Coordinates& coordinates) {
    constexpr std::size_t samples_per_batch = 8;
    const auto ids = points.column<std::uint32_t>("polynomial");
    const auto values = points.column<float>(coordinates.name);
    const bool looks_at_all = std::has_single_bit(++batches_);
    for (std::size_t row = 0; row < ids.size(); row += divide_up(ids.size(), samples_per_batch)) {
      const auto place = catalogue.find(ids[row]);
      if (place && !looks_at_all && watched_.contains(*place) && watched_.at(*place).first_batch != batches_) continue;
      if (!place || !catalogue.definitions[*place].grid.empty()) continue;
      const polynomials::Definition& definition = catalogue.definitions[*place];
      const auto point = values.subspan(row * coordinates.width, definition.shape.dim);
      if (!std::ranges::all_of(point, [](float value) { return std::isfinite(value); })) continue;
      watched_.try_emplace(*place, definition, batches_).first->second.add({point.begin(), point.end()});
    }
  }

  [[nodiscard]] Count count() const {
    constexpr double noticeable = 1e-3;
    const auto cancelling = std::ranges::count_if(watched_, [](const auto& entry) {
      return entry.second.largest_value > 0 && entry.second.largest_error > noticeable * entry.second.largest_value;
    });
    return {"", static_cast<std::size_t>(cancelling), watched_.size(), Warn::if_any,
            "polynomials have terms that cancel in single precision at these points. Set dedx.precision to double"};
  }

 private:
  struct Watched {
    polynomials::CellRounding rounding;
    std::size_t first_batch;
    double largest_value = 0;
    double largest_error = 0;

    Watched(const polynomials::Definition& definition, std::size_t batch) : rounding(definition), first_batch(batch) {}

    void add(std::vector<double> x) {
      largest_value = std::max(largest_value, std::abs(rounding.value(0, x)));
      for (double& coordinate : x) coordinate = std::abs(coordinate);
      largest_error = std::max(largest_error, rounding.error<float>(0, x));
    }
  };

  std::size_t batches_ = 0;
  std::map<std::size_t, Watched> watched_;  ///< by place in the catalogue
};

}  // namespace kreco::dedx
