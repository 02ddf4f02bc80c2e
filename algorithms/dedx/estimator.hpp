#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kreco/core/launch_settings.hpp"
#include "kreco/dedx/conditions.hpp"
#include "kreco/dedx/data.hpp"

namespace kreco::dedx {

/// Turns the clusters of tracks into their energy loss. Set it up once and run it on many batches.
class Estimator {
 public:
  /// Throws an InputError for a bad parameter, constant or launch setting.
  Estimator(const Parameters& parameters, const Conditions& conditions, const LaunchSettings& launch = {});
  ~Estimator();
  Estimator(Estimator&&) noexcept;
  Estimator& operator=(Estimator&&) noexcept;

  /// Enqueues the work on `exec`; fence it before reading the result, which the next call overwrites.
  /// Throws a RowError for a sector, row or sub_threshold out of range.
  EnergyLoss run(const Exec& exec, const Clusters& clusters);

  /// The same into the caller's memory. `place` is called once, and gives every column but `events`.
  EnergyLoss run(const Exec& exec, const Clusters& clusters, const std::function<EnergyLoss(int tracks)>& place);

  [[nodiscard]] std::vector<KernelReport> kernels() const;

 private:
  struct Workspace;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace kreco::dedx
