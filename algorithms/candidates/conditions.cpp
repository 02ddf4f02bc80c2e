#include "kreco/candidates/conditions.hpp"

#include <cmath>
#include <set>
#include <string>

#include "kreco/core/errors.hpp"

namespace kreco::candidates {
namespace {

void check_modules(const std::vector<Module>& modules) {
  std::set<int> seen;
  for (std::size_t row = 0; row < modules.size(); ++row) {
    if (seen.insert(modules[row].module).second) continue;
    throw RowError("modules", row, "module", "module " + std::to_string(modules[row].module) + " is repeated");
  }
}

/// Returns the layers' ids.
std::set<int> check_layers(const std::vector<Layer>& layers) {
  std::set<int> seen;
  for (std::size_t row = 0; row < layers.size(); ++row) {
    const auto& [id, rz_tolerance, d0_max] = layers[row];
    if (id < 0) throw RowError("layers", row, "layer", "it must be at least 0, not " + std::to_string(id));
    if (!seen.insert(id).second) throw RowError("layers", row, "layer", "layer " + std::to_string(id) + " is repeated");
    for (const auto& [column, value] : {std::pair{"rz_tolerance", rz_tolerance}, {"d0_max", d0_max}}) {
      if (std::isfinite(value) && value > 0.0f) continue;
      throw RowError("layers", row, column, "it must be finite and above 0, not " + to_text(value));
    }
  }
  return seen;
}

void check_cuts(std::size_t row, const LayerPair& pair) {
  const auto require = [&](bool holds, const std::string& column, const std::string& complaint) {
    if (!holds) throw RowError("layer_pairs", row, column, complaint);
  };
  const auto require_number = [&](const std::string& column, float value) {
    require(!std::isnan(value), column, "it must be a number, not nan");
  };
  require(pair.phi_max > 0.0f && pair.phi_max <= widest_phi_max, "phi_max",
          "it must be above 0 and at most " + to_text(widest_phi_max) + " rad, not " + to_text(pair.phi_max));
  require(pair.start == 0 || pair.start == 1, "start", "it must be 0 or 1, not " + std::to_string(pair.start));
  for (const Window& window : pair_windows) {
    const std::string name = window.name;
    require_number(name + "_min", pair.*window.min);
    require_number(name + "_max", pair.*window.max);
    require(pair.*window.min <= pair.*window.max, name + "_min",
            to_text(pair.*window.min) + " is above " + name + "_max, " + to_text(pair.*window.max));
  }
  require(pair.dr_max > 0.0f, "dr_max", "it must be above 0, not " + to_text(pair.dr_max));
  require_number("size_min", pair.size_min);
  require_number("size_step_max", pair.size_step_max);
  require_number("size_slope", pair.size_slope);
  require_number("size_miss_max", pair.size_miss_max);
}

void check_pairs(const std::vector<LayerPair>& pairs, const std::set<int>& layers) {
  std::set<std::pair<int, int>> seen;
  std::vector<LayerPair> earlier;
  for (std::size_t row = 0; row < pairs.size(); ++row) {
    const LayerPair& pair = pairs[row];
    for (const auto& [column, layer] : {std::pair{"inner", pair.inner}, {"outer", pair.outer}}) {
      if (layers.contains(layer)) continue;
      throw RowError("layer_pairs", row, column, "layer " + std::to_string(layer) + " is not in the table layers");
    }
    const std::string name = "the pair (" + std::to_string(pair.inner) + ", " + std::to_string(pair.outer) + ")";
    if (!seen.emplace(pair.inner, pair.outer).second)
      throw RowError("layer_pairs", row, "outer", name + " is repeated");
    if (leads_to(earlier, pair.outer, pair.inner)) {
      throw RowError("layer_pairs", row, "outer", name + " closes a cycle: a chain must never come back to a layer");
    }
    check_cuts(row, pair);
    earlier.push_back(pair);
  }
}

}  // namespace

void check(const Conditions& conditions) {
  check_modules(conditions.modules);
  check_pairs(conditions.pairs, check_layers(conditions.layers));
}

bool leads_to(const std::vector<LayerPair>& pairs, int from, int to) {
  std::set<int> reached{from};
  for (std::size_t before = 0; before < reached.size();) {
    before = reached.size();
    for (const LayerPair& pair : pairs) {
      if (reached.contains(pair.inner)) reached.insert(pair.outer);
    }
  }
  return reached.contains(to);
}

}  // namespace kreco::candidates
