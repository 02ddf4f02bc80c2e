#include "kreco/simulation/tracks/pixel_transport.hpp"

#include <cmath>
#include <numbers>
#include <optional>

#include "kreco/simulation/elementary.hpp"
#include "kreco/simulation/tracks/pion.hpp"

namespace kreco::simulation {
namespace {

constexpr double hit_loss = 0.03;
constexpr double overlap_chance = 0.08;
constexpr double overlap_thickness = 0.004;

/// An overlap is seen by the next module around.
PixelHit measure(const PixelDetector& detector, const PixelLayer& layer, const Waypoint& place, bool overlap,
                 Random& random) {
  const double turns = portable::atan2(place.y, place.x) / (2 * std::numbers::pi) + 1;
  const int number = layer.first_module + (static_cast<int>(turns * layer.modules) + (overlap ? 1 : 0)) % layer.modules;
  const tracks::Module& module = detector.modules[number];
  const double sigma_u = random.uniform(layer.sigma_u[0], layer.sigma_u[1]);
  const double sigma_v = random.uniform(layer.sigma_v[0], layer.sigma_v[1]);
  const double miss_u = random.normal(0, sigma_u);
  const double miss_v = random.normal(0, sigma_v);
  const auto smear = [&](double exact, int axis) {
    return static_cast<float>(exact + miss_u * module.u[axis] + miss_v * module.v[axis]);
  };
  PixelHit hit{.x = smear(place.x, 0),
               .y = smear(place.y, 1),
               .z = smear(place.z, 2),
               .module = number,
               .var_u = static_cast<float>(sigma_u * sigma_u),
               .var_v = static_cast<float>(sigma_v * sigma_v)};
  for (int row = 0, entry = 0; row < 3; ++row) {
    for (int column = row; column < 3; ++column) {
      hit.cov[entry++] = hit.var_u * module.u[row] * module.u[column] + hit.var_v * module.v[row] * module.v[column];
    }
  }
  return hit;
}

PixelLayer overlap_behind(PixelLayer layer) {
  layer.place += layer.is_disk ? std::copysign(0.8, layer.place) : 0.4;
  layer.thickness = overlap_thickness;
  return layer;
}

}  // namespace

std::vector<PixelHit> transport(const PixelDetector& detector, const Helix& start, double pt, Random& random) {
  Pion pion(start, pt);
  std::vector<PixelHit> hits;
  const auto cross = [&](const PixelLayer& layer, const Waypoint& place, bool overlap) {
    if (layer.modules > 0 && !random.chance(hit_loss)) hits.push_back(measure(detector, layer, place, overlap, random));
    pion.scatter(layer, place, random,
                 layer.is_disk ? portable::asin(double{detector.modules[layer.first_module].v[2]}) : 0);
  };
  for (std::vector<PixelLayer> ahead = detector.layers;;) {
    auto next = ahead.end();
    Waypoint nearest{};
    for (auto layer = ahead.begin(); layer != ahead.end(); ++layer) {
      const std::optional<Waypoint> place = pion.crossing(*layer);
      if (!place || (next != ahead.end() && place->arc >= nearest.arc)) continue;
      next = layer;
      nearest = *place;
    }
    if (next == ahead.end()) return hits;
    cross(*next, nearest, false);
    if (next->modules > 0 && random.chance(overlap_chance)) {
      const PixelLayer overlap = overlap_behind(*next);
      if (const auto place = pion.crossing(overlap)) cross(overlap, *place, true);
    }
    ahead.erase(next);
  }
}

}  // namespace kreco::simulation
