#pragma once

// The fixed jobs that `kreco score` checks and times.

#include <span>
#include <string>

#include "kreco/core/config/config.hpp"

namespace kreco::apps {

/// Scores of one version can be compared. Raise it when a released workload's events or job change. Results that only
/// round otherwise need a new checksum, and no new version.
inline constexpr int workloads_version = 1;

/// Simulated events with their conditions.
struct Scenario {
  std::string app;
  int events;
  std::string settings;  ///< YAML
  std::string checksum;
};

struct Workload {
  std::string name;
  const Scenario* scenario;
  std::string app;
  std::string settings;  ///< YAML
  std::string checksum;  ///< of the result
};

/// Those of one scenario are neighbours.
std::span<const Workload> workloads();

/// The settings of a scenario or a workload, over any that are `given`.
inline io::Config with_workload(const std::string& settings, io::Config given = {}) {
  given.load_text(settings, "the workload");
  return given;
}

}  // namespace kreco::apps
