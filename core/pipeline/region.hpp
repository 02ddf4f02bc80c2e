#pragma once

#include <string>

namespace kreco {

/// For its lifetime, Kokkos Tools attribute the time to `kreco::<name>`.
class ProfilingRegion {
 public:
  explicit ProfilingRegion(const std::string& name);
  ~ProfilingRegion();
  ProfilingRegion(const ProfilingRegion&) = delete;
  ProfilingRegion& operator=(const ProfilingRegion&) = delete;

  /// A tool keeps one stack of regions, so while one listens, only one thread may enter any.
  static bool is_watched();
};

}  // namespace kreco
