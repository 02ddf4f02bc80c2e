#pragma once

// Nominal models of CMS's pixel detectors, module by module. docs/pixels.md has the dimensions.

#include <vector>

#include "kreco/pixels/conditions.hpp"
#include "kreco/simulation/tracks/simulation.hpp"

namespace kreco::simulation {

inline constexpr int pixel_barrel_layers = 4;

struct LayeredModule : pixels::Module {
  int layer = 0;
  float material = 0.0f;
};

/// The ladders of a barrel layer, or the blades of one ring of a disk, evenly spaced in phi.
struct ModuleRing {
  int first_module;
  int sectors;
  int modules_per_sector;
};

struct ModuleLayer {
  PixelLayer surface;  ///< the nominal cylinder or disk, at which particles scatter
  std::vector<ModuleRing> rings;
};

/// The read-out chip, in electrons.
struct FrontEnd {
  double noise;
  double threshold;
  int largest_adc;
};

/// Modules and sensors are numbered by their places.
struct PixelGeometry {
  std::vector<pixels::Sensor> sensors;
  std::vector<LayeredModule> modules;
  std::vector<pixels::Gain> gains;
  std::vector<ModuleLayer> layers;
  FrontEnd front_end;

  [[nodiscard]] pixels::Conditions conditions() const { return {sensors, {modules.begin(), modules.end()}, gains}; }
};

/// It is centred on the origin, and is the same for every seed. The field, in T, scales the Lorentz shifts.
PixelGeometry make_pixel_geometry(PixelPhase phase, double field);

}  // namespace kreco::simulation
