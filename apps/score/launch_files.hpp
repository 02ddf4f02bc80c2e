#pragma once

#include "kreco/apps/commands/commands.hpp"
#include "kreco/apps/score/workloads.hpp"

namespace kreco::apps {

/// A workload with the user's configuration for it, of which only the launch settings count.
struct ChosenWorkload {
  const Workload& workload;
  io::Config config;

  /// Kokkos must be running.
  [[nodiscard]] LaunchSettings launch() const;
};

/// Those that the options name. A file of `kreco tune` serves the workloads of the app or chain that it was tuned for,
/// since a batch's size suits only those events. Any other file serves all.
std::vector<ChosenWorkload> choose_workloads(const ScoreOptions& options);

}  // namespace kreco::apps
