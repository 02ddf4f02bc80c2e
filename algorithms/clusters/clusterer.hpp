#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kreco/clusters/conditions.hpp"
#include "kreco/clusters/data.hpp"
#include "kreco/core/errors.hpp"
#include "kreco/core/launch_settings.hpp"

namespace kreco::clusters {

/// A hit that BadHits::error refuses. A caller can use its members to add the event's number to the message.
class BadHitError : public RowError {
 public:
  BadHitError(std::size_t bad_row, std::uint32_t channel, const char* bad_column, const std::string& its_fault)
      : RowError("rechits", bad_row, bad_column, "channel " + std::to_string(channel) + " " + its_fault),
        row(bad_row),
        column(bad_column),
        fault(its_fault) {}

  std::size_t row;
  const char* column;
  std::string fault;
};

/// Parameters and conditions, checked and copied to the device. They never change, and copying this object copies none
/// of them, so any number of Clusterers on any threads can hold them in common.
class DeviceConditions {
 public:
  /// Throws an InputError for a bad parameter or condition.
  DeviceConditions(const Parameters& parameters, const Conditions& conditions);

 private:
  friend class Clusterer;
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

/// Groups calorimeter hits into particle-flow clusters. Set it up once and run it on many batches.
class Clusterer {
 public:
  /// Throws an InputError for a bad parameter, channel or launch setting.
  Clusterer(const Parameters& parameters, const Conditions& conditions, const LaunchSettings& launch = {});
  explicit Clusterer(DeviceConditions conditions, const LaunchSettings& launch = {});
  ~Clusterer();
  Clusterer(Clusterer&&) noexcept;
  Clusterer& operator=(Clusterer&&) noexcept;

  /// Enqueues the work on `exec`; fence it before reading the result, which the next call overwrites.
  /// Throws an InputError if the columns and the offsets do not match, or for a bad hit unless those are skipped.
  Clusters run(const Exec& exec, const RecHits& hits);

  /// The same into the caller's memory. `place` is called once, and gives every column but `events` and
  /// `fractions.clusters`. It may leave `time` empty if the hits have no times.
  Clusters run(const Exec& exec, const RecHits& hits,
               const std::function<Clusters(int clusters, int fractions)>& place);

  /// Later runs use these parameters and conditions. The work of earlier runs must have been fenced.
  void set_conditions(DeviceConditions conditions);

  [[nodiscard]] std::vector<KernelReport> kernels() const;

 private:
  struct Workspace;
  DeviceConditions conditions_;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace kreco::clusters
