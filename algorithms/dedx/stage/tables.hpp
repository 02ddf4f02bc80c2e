#pragma once

// The TPC's tables and the YAML keys.

#include <vector>

#include "kreco/core/config/config.hpp"
#include "kreco/core/io/dataset.hpp"
#include "kreco/dedx/conditions.hpp"

namespace kreco::dedx {

enum class Mode : std::uint8_t { tracks, evaluate, fit };
enum class Precision : std::uint8_t { automatic, float32, float64 };

/// The `dedx:` section.
struct Settings {
  Mode mode = Mode::tracks;
  Parameters parameters{};
  Precision precision = Precision::automatic;  ///< of Mode::evaluate
  int degree = 3;                              ///< of Mode::fit, where the conditions give no shape
  bool interaction_only = false;
};

/// Reads and checks them.
Settings read_settings(io::Config& config);

io::Schema clusters_schema();
io::Schema dedx_schema();

Conditions read_conditions(const io::DatasetReader& dataset, const Parameters& parameters);
std::vector<io::Table> conditions_tables(const Conditions& conditions);

}  // namespace kreco::dedx
