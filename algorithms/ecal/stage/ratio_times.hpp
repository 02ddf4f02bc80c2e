#pragma once

#include <vector>

#include "kreco/core/io/table.hpp"
#include "kreco/ecal/conditions.hpp"

namespace kreco::ecal {

/// For callers without Kokkos: each frame's time by the ratio method, or NaN. `table` has the digis of CMS's frames,
/// and none of its channels is masked.
std::vector<float> ratio_times(Parameters parameters, const Conditions& conditions, const io::Table& table);

}  // namespace kreco::ecal
