#pragma once

#include <cstddef>
#include <cstdint>

#include "kreco/core/execution.hpp"

namespace kreco::clusters {

/// A batch of events, one row a hit, in any order within an event.
struct RecHits {
  Offsets events;  ///< from 0 to the number of rows
  View<const std::uint32_t*> channel;
  View<const float*> energy;      ///< GeV
  View<const float*> time;        ///< ns; may be empty
  View<const float*> time_error;  ///< may be empty; negative where no time was measured
};

/// One row for each hit of each cluster, by rising channel within a cluster.
struct Fractions {
  View<int*> clusters;  ///< offsets into the rows below
  View<int*> channel;
  View<float*> fraction;
};

/// One row a cluster, by rising `seed_channel` within an event.
struct Clusters {
  View<int*> events;  ///< offsets into the rows below
  View<int*> seed_channel;
  View<int*> topo;  ///< the lowest channel of its topo cluster
  View<float*> energy;
  View<float*> x;
  View<float*> y;
  View<float*> z;
  View<float*> eta;
  View<float*> phi;
  View<int*> n_hits;
  View<float*> time;  ///< `no_time` if none of its hits has one
  Fractions fractions{};
  std::size_t bad_hits = 0;  ///< dropped under BadHits::skip
};

}  // namespace kreco::clusters
