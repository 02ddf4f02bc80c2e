#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kreco/core/launch_settings.hpp"
#include "kreco/ecal/conditions.hpp"
#include "kreco/ecal/data.hpp"

namespace kreco::ecal {

/// Parameters and conditions, checked and copied to the device. They never change, and copying this object copies none
/// of them, so any number of Reconstructors on any threads can hold them in common.
class DeviceConditions {
 public:
  /// Throws an InputError for a bad parameter or condition.
  DeviceConditions(const Parameters& parameters, const Conditions& conditions);

 private:
  friend class Reconstructor;
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

/// Turns frames of ADC samples into amplitudes, energies and times. Set it up once and run it on many batches.
class Reconstructor {
 public:
  /// Throws an InputError for a bad parameter, constant or launch setting.
  Reconstructor(const Parameters& parameters, const Conditions& conditions, const LaunchSettings& launch = {});
  explicit Reconstructor(DeviceConditions conditions, const LaunchSettings& launch = {});
  ~Reconstructor();
  Reconstructor(Reconstructor&&) noexcept;
  Reconstructor& operator=(Reconstructor&&) noexcept;

  /// Enqueues the work on `exec`; fence it before reading the result, which the next call overwrites.
  /// Throws a RowError for a sample out of range or, unless they are skipped, an unknown channel.
  RecHits run(const Exec& exec, const Digis& digis);

  /// The same into the caller's memory. `place` is called once, and gives every column but `frame`.
  RecHits run(const Exec& exec, const Digis& digis, const std::function<RecHits(int rows)>& place);

  /// Later runs use these parameters and conditions. The work of earlier runs must have been fenced.
  void set_conditions(DeviceConditions conditions);

  [[nodiscard]] std::vector<KernelReport> kernels() const;

 private:
  struct Workspace;
  DeviceConditions conditions_;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace kreco::ecal
