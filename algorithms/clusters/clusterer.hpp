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

/// A hit that BadHits::error refuses. Its parts let a caller who knows the event's number tell it too.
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

/// Groups calorimeter hits into particle-flow clusters. Set it up once and run it on many batches.
class Clusterer {
 public:
  /// Throws an InputError for a bad parameter, channel or launch setting.
  Clusterer(const Parameters& parameters, const Conditions& conditions, const LaunchSettings& launch = {});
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

  [[nodiscard]] std::vector<KernelReport> kernels() const;

 private:
  struct Workspace;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace kreco::clusters
