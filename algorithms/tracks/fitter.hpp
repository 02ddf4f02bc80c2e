#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kreco/core/launch_settings.hpp"
#include "kreco/tracks/data.hpp"
#include "kreco/tracks/parameters.hpp"

namespace kreco::tracks {

/// Fits a helix to the hits of each track candidate. Set it up once and run it on many batches.
class Fitter {
 public:
  /// Hits with global covariances need no modules. Throws an InputError for a bad parameter, module or launch setting.
  explicit Fitter(const Parameters& parameters = {}, std::span<const Module> modules = {},
                  const LaunchSettings& launch = {});
  ~Fitter();
  Fitter(Fitter&&) noexcept;
  Fitter& operator=(Fitter&&) noexcept;

  /// Enqueues the work on `exec`; fence it before reading the result, which the next call overwrites.
  /// Throws a RowError for a link to an absent hit, an unknown module, or a repeated hit or order,
  /// and an InputError if the columns and the offsets do not match.
  Tracks run(const Exec& exec, const Hits& hits, const Candidates& candidates);

  /// The same into the caller's memory: place(n) gives every column but `events`, with n rows.
  Tracks run(const Exec& exec, const Hits& hits, const Candidates& candidates, const std::function<Tracks(int)>& place);

  [[nodiscard]] std::vector<KernelReport> kernels() const;

 private:
  struct Workspace;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace kreco::tracks
