#include "kreco/simulation/tracks/pixel_transport.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

namespace kreco::simulation {
namespace {

constexpr double pion_mass = 0.13957;  // GeV
constexpr double hit_loss = 0.03;
constexpr double overlap_chance = 0.08;
constexpr double overlap_thickness = 0.004;

/// A place on a helix.
struct Waypoint {
  double arc;
  double x;
  double y;
  double z;
  double phi;  ///< of the motion
};

Waypoint advance(const Helix& helix, double arc) {
  const double half_turn = helix.k * arc / 2;
  const double chord = 2 * std::sin(half_turn) / helix.k;
  return {arc, helix.d0 * std::sin(helix.phi) + chord * std::cos(helix.phi - half_turn),
          -helix.d0 * std::cos(helix.phi) + chord * std::sin(helix.phi - half_turn), helix.z0 + helix.cot_theta * arc,
          helix.phi - 2 * half_turn};
}

class Pion {
 public:
  Pion(const Helix& start, double pt)
      : helix_(start), here_(advance(start, 0)), momentum_(pt * std::hypot(1, start.cot_theta)) {}

  /// Where the pion will cross the layer before it has turned by half, if it will.
  [[nodiscard]] std::optional<Waypoint> crossing(const PixelLayer& layer) const {
    constexpr double least_step = 1e-6;
    const auto& [phi, d0, k, cot_theta, z0] = helix_;
    const double arc = layer.is_disk
                           ? (layer.place - z0) / cot_theta
                           : 2 / k * std::asin(k / 2 * std::sqrt((layer.place * layer.place - d0 * d0) / (1 + k * d0)));
    const bool is_ahead = arc > here_.arc + least_step && std::abs(k) * arc < std::numbers::pi;  // false for NaN
    if (!is_ahead) return std::nullopt;
    const Waypoint there = advance(helix_, arc);
    const double across = layer.is_disk ? std::hypot(there.x, there.y) : there.z;
    return across >= layer.extent[0] && across <= layer.extent[1] ? std::optional(there) : std::nullopt;
  }

  /// Moves to a crossing, and is deflected there.
  void scatter(const PixelLayer& layer, const Waypoint& there, Random& random) {
    constexpr double most_grazing = 0.02;
    const double sin_theta = 1 / std::hypot(1, helix_.cot_theta);
    const double incidence =
        sin_theta * (layer.is_disk ? helix_.cot_theta : std::cos(there.phi - std::atan2(there.y, there.x)));
    const double thickness = layer.thickness / std::max(std::abs(incidence), most_grazing);
    const double beta = momentum_ / std::hypot(momentum_, pion_mass);
    const double width = 0.0136 / (beta * momentum_) * std::sqrt(thickness) * (1 + 0.038 * std::log(thickness));
    const double cot_theta = std::tan(random.normal(std::atan(helix_.cot_theta), width));
    const double phi = random.normal(there.phi, width / sin_theta);
    const double k = helix_.k * sin_theta * std::hypot(1, cot_theta);

    // The new helix's perigee, from the point's place along and to the right of the new direction.
    const double along = there.x * std::cos(phi) + there.y * std::sin(phi);
    const double right = there.x * std::sin(phi) - there.y * std::cos(phi);
    const double turn = std::atan2(k * along, 1 + k * right);
    const double d0 = (2 * right + k * (along * along + right * right)) / (1 + std::hypot(k * along, 1 + k * right));
    helix_ = {phi + turn, d0, k, cot_theta, there.z - cot_theta * turn / k};
    here_ = advance(helix_, turn / k);
  }

 private:
  Helix helix_;
  Waypoint here_;
  double momentum_;
};

/// An overlap is seen by the next module around.
PixelHit measure(const PixelDetector& detector, const PixelLayer& layer, const Waypoint& place, bool overlap,
                 Random& random) {
  const double turns = std::atan2(place.y, place.x) / (2 * std::numbers::pi) + 1;
  const int number = layer.first_module + (static_cast<int>(turns * layer.modules) + (overlap ? 1 : 0)) % layer.modules;
  const tracks::Module& module = detector.modules[number];
  const double sigma_u = std::lerp(layer.sigma_u[0], layer.sigma_u[1], random.uniform(0, 1));
  const double sigma_v = std::lerp(layer.sigma_v[0], layer.sigma_v[1], random.uniform(0, 1));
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
    pion.scatter(layer, place, random);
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
