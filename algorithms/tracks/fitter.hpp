#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kreco/core/launch_settings.hpp"
#include "kreco/tracks/data.hpp"
#include "kreco/tracks/parameters.hpp"

namespace kreco::tracks {

/// Parameters and modules, checked and copied to the device. They never change, and copying this object copies none
/// of them, so any number of Fitters on any threads can hold them in common.
class DeviceConditions {
 public:
  /// Throws an InputError for a bad parameter, module id or material.
  DeviceConditions(const Parameters& parameters, std::span<const Module> modules);

 private:
  friend class Fitter;
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

/// Fits a helix to the hits of each track candidate. Set it up once and run it on many batches.
class Fitter {
 public:
  /// Hits with global covariances need no modules. Throws an InputError for a bad parameter, module id, material or
  /// launch setting.
  explicit Fitter(const Parameters& parameters = {}, std::span<const Module> modules = {},
                  const LaunchSettings& launch = {});
  explicit Fitter(DeviceConditions conditions, const LaunchSettings& launch = {});
  ~Fitter();
  Fitter(Fitter&&) noexcept;
  Fitter& operator=(Fitter&&) noexcept;

  /// Enqueues the work on `exec`; fence it before reading the result, which the next call overwrites.
  /// Throws a RowError for a link to an absent hit, a repeated hit or order, or a hit on a module that is unknown or
  /// has bad axes, and an InputError if the columns and the offsets do not match.
  Tracks run(const Exec& exec, const Hits& hits, const Candidates& candidates);

  /// The same into the caller's memory. `place` is called once, and gives every column but `events`.
  Tracks run(const Exec& exec, const Hits& hits, const Candidates& candidates,
             const std::function<Tracks(int tracks)>& place);

  /// Later runs use these parameters and conditions. The work of earlier runs must have been fenced.
  void set_conditions(DeviceConditions conditions);

  [[nodiscard]] std::vector<KernelReport> kernels() const;

 private:
  struct Workspace;
  DeviceConditions conditions_;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace kreco::tracks
