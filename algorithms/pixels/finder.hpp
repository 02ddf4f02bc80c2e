#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kreco/core/errors.hpp"
#include "kreco/core/launch_settings.hpp"
#include "kreco/pixels/conditions.hpp"
#include "kreco/pixels/data.hpp"
#include "kreco/pixels/parameters.hpp"

namespace kreco::pixels {

/// Parameters and conditions, checked and copied to the device. They never change, and copying this object copies none
/// of them, so any number of Finders on any threads can hold them in common.
class DeviceConditions {
 public:
  /// Throws an InputError for a bad parameter or condition.
  DeviceConditions(const Parameters& parameters, const Conditions& conditions);

 private:
  friend class Finder;
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

/// Finds hits among fired pixels. Set it up once and run it on many batches.
class Finder {
 public:
  /// Throws an InputError for a bad parameter, row of the conditions or launch setting.
  Finder(const Parameters& parameters, const Conditions& conditions, const LaunchSettings& launch = {});
  explicit Finder(DeviceConditions conditions, const LaunchSettings& launch = {});
  ~Finder();
  Finder(Finder&&) noexcept;
  Finder& operator=(Finder&&) noexcept;

  /// Enqueues the work on `exec`; fence it before reading the result, which the next call overwrites.
  /// Throws a RowError for the first bad pixel unless those are dropped, and an InputError if the columns and the
  /// offsets do not match.
  Hits run(const Exec& exec, const Pixels& pixels);

  /// The same into the caller's memory: place(n) gives every column but `events`, with n rows, and with
  /// Parameters::links also `pixel_hit`, with the rows of `pixels`.
  Hits run(const Exec& exec, const Pixels& pixels, const std::function<Hits(int)>& place);

  /// Later runs use these parameters and conditions. The work of earlier runs must have been fenced.
  void set_conditions(DeviceConditions conditions);

  [[nodiscard]] std::vector<KernelReport> kernels() const;

 private:
  struct Workspace;
  DeviceConditions conditions_;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace kreco::pixels
