#pragma once

#include <vector>

#include "kreco/vertices/parameters.hpp"

namespace kreco::reference {

struct LineTrack {
  double z;
  double variance;
};

struct MixtureVertex {
  double z;
  double z_error;
  std::vector<int> places;  ///< of its tracks on the line
};

/// The `mixture` clusterizer on tracks in order of z, in double precision and over all pairs of tracks and vertices.
std::vector<MixtureVertex> fit_mixture(const vertices::Parameters& parameters, const std::vector<LineTrack>& line);

}  // namespace kreco::reference
