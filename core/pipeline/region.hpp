#pragma once

#include <string_view>

namespace kreco {

/// For its lifetime, Kokkos Tools attribute the time to `kreco::<name>`.
class ProfilingRegion {
 public:
  explicit ProfilingRegion(std::string_view name);
  ~ProfilingRegion();
  ProfilingRegion(const ProfilingRegion&) = delete;
  ProfilingRegion& operator=(const ProfilingRegion&) = delete;

  /// A tool keeps one stack of regions, so while one listens, only one thread may enter any.
  static bool is_watched();

 private:
  bool is_open_;
};

}  // namespace kreco
