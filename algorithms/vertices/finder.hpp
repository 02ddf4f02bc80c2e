#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kreco/core/launch_settings.hpp"
#include "kreco/vertices/data.hpp"
#include "kreco/vertices/parameters.hpp"

namespace kreco::vertices {

/// Groups tracks into primary vertices along z. Set it up once and run it on many batches.
class Finder {
 public:
  /// Throws a ParameterError for a bad parameter or launch setting.
  explicit Finder(const Parameters& parameters = {}, const LaunchSettings& launch = {});
  ~Finder();
  Finder(Finder&&) noexcept;
  Finder& operator=(Finder&&) noexcept;

  /// Enqueues the work on `exec`; fence it before reading the result, which the next call overwrites.
  /// Throws an InputError if the columns and the offsets do not match.
  Vertices run(const Exec& exec, const Tracks& tracks);

  /// The same into the caller's memory. `place` is called once, and gives every column but `events`:
  /// `track_vertex` with the rows of `tracks`, and the others with `vertices` rows.
  Vertices run(const Exec& exec, const Tracks& tracks, const std::function<Vertices(int vertices)>& place);

  [[nodiscard]] std::vector<KernelReport> kernels() const;

 private:
  struct Workspace;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace kreco::vertices
