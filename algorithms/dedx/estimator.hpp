#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kreco/core/launch_settings.hpp"
#include "kreco/dedx/conditions.hpp"
#include "kreco/dedx/data.hpp"

namespace kreco::dedx {

/// Parameters and conditions, checked and copied to the device. They never change, and copying this object copies none
/// of them, so any number of Estimators on any threads can hold them in common.
class DeviceConditions {
 public:
  /// Throws an InputError for a bad parameter or condition.
  DeviceConditions(const Parameters& parameters, const Conditions& conditions);

 private:
  friend class Estimator;
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

/// Turns the clusters of tracks into their energy loss. Set it up once and run it on many batches.
class Estimator {
 public:
  /// Throws an InputError for a bad parameter, constant or launch setting.
  Estimator(const Parameters& parameters, const Conditions& conditions, const LaunchSettings& launch = {});
  explicit Estimator(DeviceConditions conditions, const LaunchSettings& launch = {});
  ~Estimator();
  Estimator(Estimator&&) noexcept;
  Estimator& operator=(Estimator&&) noexcept;

  /// Enqueues the work on `exec`; fence it before reading the result, which the next call overwrites.
  /// Throws a RowError for a sector, row or sub_threshold out of range.
  EnergyLoss run(const Exec& exec, const Clusters& clusters);

  /// The same into the caller's memory. `place` is called once, and gives every column but `events`.
  EnergyLoss run(const Exec& exec, const Clusters& clusters, const std::function<EnergyLoss(int tracks)>& place);

  /// Later runs use these parameters and conditions. The work of earlier runs must have been fenced.
  void set_conditions(DeviceConditions conditions);

  [[nodiscard]] std::vector<KernelReport> kernels() const;

 private:
  struct Workspace;
  DeviceConditions conditions_;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace kreco::dedx
