#pragma once

// The conditions as kernels read them.

#include "kreco/clusters/conditions.hpp"
#include "kreco/clusters/kernels/point.hpp"
#include "kreco/core/teams/id_index.hpp"

namespace kreco::clusters {

using Neighbours = Array<int, neighbour_count>;

/// One cache line.
struct alignas(64) Cell {
  Point position;
  float threshold;
  float seed_threshold;  ///< raised to the energy that meets `seed_pt`
  float log_weight_scale;
  int channel;
  int channel_rank;       ///< how many cells have a lower channel
  Neighbours neighbours;  ///< the number of cells stands for none
};

/// Cells lie along a space-filling curve, so hits that are adjacent in their order are mostly adjacent in space,
/// however the channels are numbered.
struct Detector {
  IdIndex channels;  ///< to rows of `cells`
  View<const Cell*> cells;
  View<const float*> thresholds;  ///< a copy, so that a hit below threshold does not load its whole Cell
};

/// Takes conditions and parameters that have passed check().
Detector make_detector(const Conditions& conditions, const Parameters& parameters);

}  // namespace kreco::clusters
