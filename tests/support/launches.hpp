#pragma once

// Launch settings to try, and a watch on what kernels do, through the Kokkos Tools callbacks.

#include <string>
#include <vector>

#include "kreco/core/teams/team_kernel.hpp"

namespace kreco::testing {

/// Those that the threads allow. The `wide_teams` test has threads for all.
inline std::vector<int> team_sizes() {
  std::vector<int> sizes{1, 2, 3, 32, 64, 256};
  std::erase_if(sizes, [](int size) { return size > largest_team() || !is_team_shape(size); });
  return sizes;
}

inline LaunchSettings teams_of(int size) {
  LaunchSettings launch;
  launch.team_size = {size, "launch.team_size"};
  return launch;
}

struct Activity {
  int allocations = 0;
  std::vector<std::string> kernels;
};

template <class Body>
Activity watch(const Body& body) {
  namespace tools = Kokkos::Tools::Experimental;
  static Activity activity;
  activity = {};
  const auto launch = [](const char* label, std::uint32_t, std::uint64_t*) { activity.kernels.emplace_back(label); };
  tools::set_begin_parallel_for_callback(launch);
  tools::set_begin_parallel_reduce_callback(launch);
  tools::set_begin_parallel_scan_callback(launch);
  // On CUDA, every launch of teams allocates its level 1 scratch, even of no bytes.
  tools::set_allocate_data_callback([](Kokkos_Profiling_SpaceHandle, const char*, const void*, std::uint64_t bytes) {
    activity.allocations += bytes > 0 ? 1 : 0;
  });
  body();
  tools::set_callbacks(tools::EventSet{});
  return activity;
}

}  // namespace kreco::testing
