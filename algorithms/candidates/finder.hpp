#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kreco/candidates/conditions.hpp"
#include "kreco/candidates/data.hpp"
#include "kreco/candidates/parameters.hpp"
#include "kreco/core/errors.hpp"
#include "kreco/core/launch_settings.hpp"

namespace kreco::candidates {

/// An event with too many triplets or candidates. Its parts let a caller name the event in its own way.
class OverLimitError : public InputError {
 public:
  OverLimitError(int its_place, const std::string& its_complaint)
      : InputError("event " + std::to_string(its_place + 1) + " of the batch " + its_complaint),
        place(its_place),
        complaint(its_complaint) {}

  int place;  ///< in the batch, from 0
  std::string complaint;
};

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

/// Finds the chains of hits that a particle from the beam line could have left. Set it up once and run it on many
/// batches.
class Finder {
 public:
  /// Throws an InputError for a bad parameter, condition or launch setting.
  Finder(const Parameters& parameters, const Conditions& conditions, const LaunchSettings& launch = {});
  explicit Finder(DeviceConditions conditions, const LaunchSettings& launch = {});
  ~Finder();
  Finder(Finder&&) noexcept;
  Finder& operator=(Finder&&) noexcept;

  /// Enqueues the work on `exec`; fence it before reading the result, which the next call overwrites.
  /// Throws a RowError for a repeated hit or an unknown module, an OverLimitError for the first event over the limit
  /// unless those are skipped, and an InputError if the columns and the offsets do not match.
  Candidates run(const Exec& exec, const Hits& hits);

  /// The same into the caller's memory. `place` is called once, and gives every column of `links` and of `hits` but
  /// their `events`. It leaves empty those that the input lacks.
  Candidates run(const Exec& exec, const Hits& hits, const std::function<Candidates(int links, int hits)>& place);

  /// Later runs use these parameters and conditions. The work of earlier runs must have been fenced.
  void set_conditions(DeviceConditions conditions);

  [[nodiscard]] std::vector<KernelReport> kernels() const;

 private:
  struct Workspace;
  DeviceConditions conditions_;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace kreco::candidates
