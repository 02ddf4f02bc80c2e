#pragma once

// Nominal models of CMS's pixel detectors: cylinders and disks, each cut into modules around phi.

#include <array>
#include <cstdint>
#include <vector>

#include "kreco/tracks/parameters.hpp"

namespace kreco::simulation {

enum class PixelPhase : std::uint8_t { phase1, phase2 };

/// Lengths are in cm.
struct PixelLayer {
  bool is_disk;
  double place;                  ///< the radius of a cylinder, or the z of a disk
  std::array<double, 2> extent;  ///< in z or in radius
  double thickness;              ///< in radiation lengths
  int modules;                   ///< none on the beam pipe
  int first_module;
  std::array<double, 2> sigma_u;  ///< from the best to the worst
  std::array<double, 2> sigma_v;
};

struct PixelDetector {
  std::vector<PixelLayer> layers;
  std::vector<tracks::Module> modules;  ///< ids count from 0
  double largest_eta;
  double beam_spot_length;  ///< one sigma
  double tracks_per_collision;
};

PixelDetector make_pixel_detector(PixelPhase phase);

}  // namespace kreco::simulation
