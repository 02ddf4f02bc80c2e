#pragma once

// A pion's way through a pixel detector, on exact helices with scattering at each surface.

#include "kreco/simulation/random.hpp"
#include "kreco/simulation/tracks/pixel_detector.hpp"

namespace kreco::simulation {

/// At the perigee, in the conventions of the track fit.
struct Helix {
  double phi;
  double d0;
  double k;  ///< the curvature
  double cot_theta;
  double z0;
};

struct PixelHit {
  std::uint64_t event = 0;
  int hit = 0;
  float x = 0.0f;
  float y = 0.0f;
  float z = 0.0f;
  int module = 0;
  float var_u = 0.0f;
  float var_v = 0.0f;
  std::array<float, 6> cov{};  ///< the same errors in the global frame
};

/// The measured hits, inside out and not yet numbered.
std::vector<PixelHit> transport(const PixelDetector& detector, const Helix& start, double pt, Random& random);

}  // namespace kreco::simulation
