#pragma once

#include <string>
#include <vector>

#include "kreco/core/pipeline/pipeline.hpp"

namespace kreco::apps {

struct StepTime {
  std::string name;
  double seconds = 0;
};

/// While it lives, it adds up the time of every kernel whose label starts with `kreco::`. It listens as a Kokkos tool,
/// and passes each call on to the user's own. On a device Kokkos then fences around every kernel, which slows it.
/// Only one may live at a time.
class StepTimer {
 public:
  /// The steps of this app are named without it.
  explicit StepTimer(const std::string& app);
  ~StepTimer();
  StepTimer(const StepTimer&) = delete;
  StepTimer& operator=(const StepTimer&) = delete;

  /// In the order in which they first ran.
  [[nodiscard]] std::vector<StepTime> steps() const;
  /// As parts of the compute time, with the time between the kernels as a last step.
  [[nodiscard]] std::vector<StepTime> steps_of(const Totals& totals) const;

 private:
  std::string prefix_;
};

}  // namespace kreco::apps
