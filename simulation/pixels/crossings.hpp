#pragma once

// Where a pion passes through the sensors.

#include "kreco/simulation/pixels/geometry.hpp"

namespace kreco::simulation {

/// A passage through the middle plane of a sensor, inside its outline.
struct Crossing {
  int module;
  std::array<double, 3> position;
  std::array<double, 2> local;  ///< along u and v, from the module's centre
  std::array<double, 2> slope;  ///< the steps along u and v for a unit step along u x v
};

class SensorCrossings {
 public:
  /// The geometry must outlive this object.
  SensorCrossings(const PixelGeometry& geometry, const PixelLayer& beam_pipe);

  /// Layer by layer, with one deflection in each.
  [[nodiscard]] std::vector<Crossing> follow(const Helix& start, double pt, Random& random) const;

 private:
  void cross_ring(const Helix& helix, double arc, double phi, const ModuleRing& ring,
                  std::vector<Crossing>& found) const;

  const PixelGeometry& geometry_;
  PixelLayer beam_pipe_;
  std::vector<std::array<double, 2>> half_sizes_;  ///< by sensor
};

/// The edges of an axis's pixels in cm, from the middle of the sensor.
std::vector<double> pixel_edges(const pixels::SensorAxis& axis);

}  // namespace kreco::simulation
