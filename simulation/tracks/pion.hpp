#pragma once

// A pion on exact helices, from one surface at which it scatters to the next.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "kreco/simulation/elementary.hpp"
#include "kreco/simulation/tracks/pixel_transport.hpp"

namespace kreco::simulation {

/// A place on a helix.
struct Waypoint {
  double arc;
  double x;
  double y;
  double z;
  double phi;  ///< of the motion
};

inline Waypoint advance(const Helix& helix, double arc) {
  const double half_turn = helix.k * arc / 2;
  const double chord = 2 * portable::sin(half_turn) / helix.k;
  return {arc, helix.d0 * portable::sin(helix.phi) + chord * portable::cos(helix.phi - half_turn),
          -helix.d0 * portable::cos(helix.phi) + chord * portable::sin(helix.phi - half_turn),
          helix.z0 + helix.cot_theta * arc, helix.phi - 2 * half_turn};
}

class Pion {
 public:
  Pion(const Helix& start, double pt)
      : helix_(start), here_(advance(start, 0)), momentum_(pt * portable::hypot(1, start.cot_theta)) {}

  /// Since the last deflection.
  [[nodiscard]] const Helix& helix() const { return helix_; }

  /// Where the pion will cross the layer before it has turned by half, if it will.
  [[nodiscard]] std::optional<Waypoint> crossing(const PixelLayer& layer) const {
    constexpr double least_step = 1e-6;
    const auto& [phi, d0, k, cot_theta, z0] = helix_;
    const double arc =
        layer.is_disk ? (layer.place - z0) / cot_theta
                      : 2 / k * portable::asin(k / 2 * std::sqrt((layer.place * layer.place - d0 * d0) / (1 + k * d0)));
    const bool is_ahead = arc > here_.arc + least_step && std::abs(k) * arc < std::numbers::pi;  // false for NaN
    if (!is_ahead) return std::nullopt;
    const Waypoint there = advance(helix_, arc);
    const double across = layer.is_disk ? portable::hypot(there.x, there.y) : there.z;
    return across >= layer.extent[0] && across <= layer.extent[1] ? std::optional(there) : std::nullopt;
  }

  /// Moves to a crossing, and is deflected there. A disk's modules lean from the radius towards z by `tilt`.
  void scatter(const PixelLayer& layer, const Waypoint& there, Random& random, double tilt = 0) {
    constexpr double pion_mass = 0.13957;  // GeV
    constexpr double most_grazing = 0.02;
    const double sin_theta = 1 / portable::hypot(1, helix_.cot_theta);
    const double outward = portable::cos(there.phi - portable::atan2(there.y, there.x));
    const double incidence =
        sin_theta * (layer.is_disk ? helix_.cot_theta * portable::cos(tilt) - outward * portable::sin(tilt) : outward);
    const double thickness = layer.thickness / std::max(std::abs(incidence), most_grazing);
    const double beta = momentum_ / portable::hypot(momentum_, pion_mass);
    const double width = 0.0136 / (beta * momentum_) * std::sqrt(thickness) * (1 + 0.038 * portable::log(thickness));
    const double cot_theta = portable::tan(random.normal(portable::atan(helix_.cot_theta), width));
    const double phi = random.normal(there.phi, width / sin_theta);
    const double k = helix_.k * sin_theta * portable::hypot(1, cot_theta);

    // The new helix's perigee, from the point's place along and to the right of the new direction.
    const double along = there.x * portable::cos(phi) + there.y * portable::sin(phi);
    const double right = there.x * portable::sin(phi) - there.y * portable::cos(phi);
    const double turn = portable::atan2(k * along, 1 + k * right);
    const double d0 =
        (2 * right + k * (along * along + right * right)) / (1 + portable::hypot(k * along, 1 + k * right));
    helix_ = {phi + turn, d0, k, cot_theta, there.z - cot_theta * turn / k};
    here_ = advance(helix_, turn / k);
  }

 private:
  Helix helix_;
  Waypoint here_;
  double momentum_;
};

}  // namespace kreco::simulation
