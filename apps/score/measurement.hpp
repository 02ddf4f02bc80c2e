#pragma once

// Checks and times one workload in this process. Kokkos must be running.

#include <functional>

#include "kreco/apps/score/workloads.hpp"
#include "kreco/core/io/memory_dataset.hpp"

namespace kreco::apps {

/// The conditions and the events, with their truth.
io::MemoryDataset simulate_scenario(const Scenario& scenario);

struct Measurement {
  std::string input_checksum;
  std::string result_checksum;
  std::size_t batch_events = 0;
  std::size_t events = 0;  ///< of a pass
  std::size_t items = 0;
  std::vector<double> seconds{};  ///< of each timed pass: what a report calls compute_seconds
  double copy_fraction = 0;       ///< of that time, on copies to and from a GPU
};

struct MeasureOptions {
  double seconds = 0;  ///< with none, the scenario's events are only checked, and not repeated
  LaunchSettings launch{};
  std::function<void()> before_timing = [] {};
};

/// `input` is that of the workload's scenario. The first pass is not timed: it grows the buffers, and its `result` is
/// the one that is checked.
Measurement measure_workload(const Workload& workload, const io::MemoryDataset& input, const MeasureOptions& options,
                             io::MemoryDataset& result);

}  // namespace kreco::apps
