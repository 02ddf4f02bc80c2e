#pragma once

// Each mode is a stage of its own.

#include <algorithm>
#include <memory>

#include "kreco/core/pipeline/stage.hpp"
#include "kreco/dedx/stage/tables.hpp"

namespace kreco::dedx {

/// The column `x` of the table `points`, which is as wide as the user made it.
struct Coordinates {
  std::string name = "x";  ///< a single one may also be called x_0
  int width = 1;

  static Coordinates in(const io::DatasetReader& input) {
    Coordinates x;
    if (input.width_of("points", "x") <= 1 && input.width_of("points", "x_0") == 1) x.name = "x_0";
    x.width = std::max(input.width_of("points", x.name), 1);
    const auto has = [&](int entry) { return input.width_of("points", "x_" + std::to_string(entry)) > 0; };
    if (has(x.width) || has(x.width + 1)) {
      throw InputError(input.location("points") +
                       ": the coordinates must be one column x, or x_0, x_1, ... with no gap");
    }
    return x;
  }
};

inline io::Schema points_schema(const Coordinates& x, io::Type type) {
  return {"points", {{"polynomial", io::Type::uint32, 1, 0}, {x.name, type, x.width}}};
}
inline io::Schema values_schema(io::Type type) { return {"values", {{"value", type}}}; }
io::Schema fit_points_schema(const Coordinates& x);
io::Schema fit_cells_schema();

std::unique_ptr<Stage> make_tracks_stage(const Settings& settings);
std::unique_ptr<Stage> make_evaluate_stage(const Settings& settings);
std::unique_ptr<Stage> make_fit_stage(const Settings& settings);

}  // namespace kreco::dedx
