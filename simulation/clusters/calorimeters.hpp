#pragma once

// The cells of the CMS calorimeters. docs/clusters.md has the geometry.

#include <memory>
#include <optional>

#include "kreco/clusters/conditions.hpp"

namespace kreco::simulation {

/// The ECAL's channels below this are the barrel's.
inline constexpr int ecal_barrel_channels = 61200;

class Calorimeter {
 public:
  virtual ~Calorimeter() = default;

  /// Channels count from 0, in the order of the rows.
  [[nodiscard]] virtual std::vector<clusters::Channel> channels() const = 0;

  /// The channel in a direction, if any. `place` runs from 0 to 1 through the depths that lie there.
  [[nodiscard]] virtual std::optional<int> channel_at(double eta, double phi, double place) const = 0;
};

std::unique_ptr<Calorimeter> make_calorimeter(clusters::Preset preset);

}  // namespace kreco::simulation
