#pragma once

#include <span>
#include <vector>

#include "kreco/simulation/vertices/simulation.hpp"

namespace kreco::reference {

struct Vertex {
  double z;
  double z_error;
  double chi2;
  double sum_pt2;
  std::vector<int> rows;  ///< of its tracks, in order along the beam line
};

/// One event's vertices by rank, written to be read beside docs/vertices.md.
/// Clustering is in single precision, as the method defines it, and all else in double.
std::vector<Vertex> find_vertices(const vertices::Parameters& parameters,
                                  std::span<const simulation::SimulatedTrack> event);

}  // namespace kreco::reference
