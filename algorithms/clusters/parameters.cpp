#include "kreco/clusters/parameters.hpp"

#include <string>

#include "kreco/core/errors.hpp"

namespace kreco::clusters {
namespace {

std::vector<float> values_of(const ByDepth& setting) {
  if (const float* value = std::get_if<float>(&setting)) return {*value};
  return std::get<std::vector<float>>(setting);
}

void check_layer(const std::string& section, const LayerParameters& layer) {
  for (const float value : values_of(layer.threshold)) require_positive(section + "threshold", value);
  for (const float value : values_of(layer.seed_threshold)) require_at_least(section + "seed_threshold", value, 0.0f);
  for (const float value : values_of(layer.seed_pt)) require_at_least(section + "seed_pt", value, 0.0f);
  for (const float value : values_of(layer.log_weight_scale)) {
    require_at_least(section + "log_weight_scale", value, 0.0f);
  }
}

void check_neighbourhood(const std::string& key, int neighbours) {
  if (neighbours != 4 && neighbours != 8)
    throw ParameterError(key, "must be 4 or 8, not " + std::to_string(neighbours));
}

}  // namespace

Parameters defaults_of(Preset preset) {
  if (preset == Preset::hcal) return {};
  return {.barrel = {0.08f, 0.23f, 0.0f, 0.08f},
          .endcap = {0.3f, 0.6f, 0.15f, 0.08f},
          .seed_neighbours = 8,
          .position_neighbours = 8,
          .shower_sigma = 1.5f};
}

void check(const Parameters& parameters) {
  check_layer("clusters.barrel.", parameters.barrel);
  check_layer("clusters.endcap.", parameters.endcap);
  check_neighbourhood("clusters.seed_neighbours", parameters.seed_neighbours);
  check_neighbourhood("clusters.topo_neighbours", parameters.topo_neighbours);
  check_neighbourhood("clusters.position_neighbours", parameters.position_neighbours);
  require_positive("clusters.shower_sigma", parameters.shower_sigma);
  require_at_least("clusters.max_iterations", parameters.max_iterations, 1);
  require_at_least("clusters.stop_tolerance", parameters.stop_tolerance, 0.0f);
  require_at_least("clusters.min_fraction", parameters.min_fraction, 0.0f);
  if (parameters.min_fraction >= 1) {
    throw ParameterError("clusters.min_fraction", "must be below 1, not " + to_text(parameters.min_fraction));
  }
  require_at_least("clusters.min_weight", parameters.min_weight, 1e-25f);
}

}  // namespace kreco::clusters
