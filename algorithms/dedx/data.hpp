#pragma once

#include <cstdint>

#include "kreco/core/execution.hpp"
#include "kreco/dedx/geometry.hpp"

namespace kreco::dedx {

/// One row a cluster, in any order within its event.
struct Clusters {
  Offsets events;
  View<const std::uint32_t*> track;
  View<const int*> sector;
  View<const int*> row;
  View<const float*> pad;    ///< pad k has its centre at k
  View<const float*> q_tot;  ///< ADC counts
  View<const float*> q_max;
  View<const float*> snp;  ///< the sine of the track's azimuth in the sector's frame
  View<const float*> tgl;  ///< pz / pT
  View<const float*> z;
  View<const float*> rel_time;     ///< time minus the nearest time bin
  View<const int*> sub_threshold;  ///< 1 where the track crossed the row and left no cluster, else 0
};

/// One row a track, by ascending id within each event.
struct EnergyLoss {
  View<int*> events;  ///< offsets
  View<std::uint32_t*> track;
  View<float*> dedx_tot;
  View<float*> dedx_max;
  View<float* [stack_count]> stack_tot;
  View<float* [stack_count]> stack_max;
  View<int* [stack_count]> n_clusters;
  View<int* [stack_count]> n_sub_threshold;
  View<int*> n_rejected;
};

}  // namespace kreco::dedx
