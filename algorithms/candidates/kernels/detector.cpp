#include "kreco/candidates/kernels/detector.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace kreco::candidates {
namespace {

std::vector<std::uint32_t> module_ids(const std::vector<Module>& modules) {
  std::vector<std::uint32_t> ids(modules.size());
  std::ranges::transform(modules, ids.begin(), &Module::module);
  return ids;
}

/// By the most pairs that lead up to a layer.
std::vector<Layer> inside_out(const Conditions& conditions) {
  std::map<int, int> depth;
  for (bool deepened = true; std::exchange(deepened, false);) {
    for (const LayerPair& pair : conditions.pairs) {
      if (depth[pair.outer] > depth[pair.inner]) continue;
      depth[pair.outer] = depth[pair.inner] + 1;
      deepened = true;
    }
  }
  std::multimap<int, Layer> by_depth;
  for (const Layer& layer : conditions.layers) by_depth.emplace(depth[layer.layer], layer);
  std::vector<Layer> layers;
  layers.reserve(by_depth.size());
  for (const auto& entry : by_depth) layers.push_back(entry.second);
  return layers;
}

float squared_diameter(float pt, float field) {
  constexpr double bending_per_tesla = 0.00299792458;
  const double radius = static_cast<double>(pt) / (bending_per_tesla * std::abs(static_cast<double>(field)));
  return static_cast<float>(4 * (radius * radius));
}

int gap_max_of(const LayerPair& pair) {
  return static_cast<int>(std::floor(static_cast<double>(pair.phi_max) * 32768 / std::numbers::pi + 0.5));
}

Neighbour neighbour_of(const LayerPair& pair, int number, int other_layer, float d0_max, bool from_inner) {
  const HitCuts inner{{pair.inner_z_min, pair.inner_z_max, pair.inner_r_min, pair.inner_r_max}, pair.size_min};
  const HitCuts outer{{pair.outer_z_min, pair.outer_z_max, pair.outer_r_min, pair.outer_r_max}, 0.0f};
  return {
      other_layer, number, gap_max_of(pair), from_inner ? inner : outer, from_inner ? outer : inner, pair.size_step_max,
      pair.start,  d0_max};
}

PairCuts cuts_of(const LayerPair& pair) {
  return {{pair.inner_z_min, pair.inner_z_max, pair.inner_r_min, pair.inner_r_max, pair.outer_z_min, pair.outer_z_max,
           pair.outer_r_min, pair.outer_r_max, pair.dz_min, pair.dz_max, pair.dr_max,
           static_cast<float>(gap_max_of(pair)), pair.size_min, pair.size_step_max, pair.size_slope,
           pair.size_miss_max}};
}

}  // namespace

Detector::Detector(const Parameters& parameters, const Conditions& conditions)
    : modules_("kreco::candidates::modules", module_ids(conditions.modules)),
      beam_spot_{parameters.beam_spot[0], parameters.beam_spot[1], parameters.beam_spot[2]} {
  const std::vector<Layer> layers = inside_out(conditions);
  const int count = static_cast<int>(layers.size());
  std::map<int, int> number_of;
  for (int number = 0; number < count; ++number) number_of[layers[number].layer] = number;

  std::vector<int> module_layers{unknown_module};
  for (const Module& module : conditions.modules) {
    module_layers.push_back(number_of.contains(module.layer) ? number_of[module.layer] : count);
  }

  std::vector<PairCuts> pairs;
  pairs.reserve(conditions.pairs.size());
  for (const LayerPair& pair : conditions.pairs) pairs.push_back(cuts_of(pair));

  std::vector<Neighbour> neighbours;
  const auto add_neighbours = [&](int layer, int LayerPair::* here, int LayerPair::* there) {
    const auto first = std::ssize(neighbours);
    for (int number = 0; const LayerPair& pair : conditions.pairs) {
      if (pair.*here == layer) {
        const int other = number_of[pair.*there];
        neighbours.push_back(neighbour_of(pair, number, other, layers[other].d0_max, pair.inner == layer));
      }
      ++number;
    }
    std::ranges::sort(neighbours.begin() + first, neighbours.end(), {}, &Neighbour::layer);
    return static_cast<int>(neighbours.size());
  };
  std::vector<LayerLinks> links;
  for (const Layer& layer : layers) {
    const int first_inner = static_cast<int>(neighbours.size());
    const int first_outer = add_neighbours(layer.layer, &LayerPair::outer, &LayerPair::inner);
    const int end = add_neighbours(layer.layer, &LayerPair::inner, &LayerPair::outer);
    links.push_back({first_inner, first_outer, end, layer.rz_tolerance});
  }

  module_layers_ = copy_to_device<int>("kreco::candidates::module_layers", module_layers);
  links_ = copy_to_device<LayerLinks>("kreco::candidates::layers", links);
  neighbours_ = copy_to_device<Neighbour>("kreco::candidates::neighbours", neighbours);
  pairs_ = copy_to_device<PairCuts>("kreco::candidates::pairs", pairs);
  layout_ = {count,
             links_.data(),
             neighbours_.data(),
             pairs_.data(),
             parameters.z0_max,
             squared_diameter(parameters.doublet_pt_min, parameters.field),
             squared_diameter(parameters.triplet_pt_min, parameters.field)};
}

}  // namespace kreco::candidates
