#pragma once

#include <algorithm>
#include <array>
#include <atomic>  // for the counts beside it
#include <functional>
#include <memory>

#include "kreco/core/pipeline/batch.hpp"
#include "kreco/core/pipeline/stage.hpp"

namespace kreco {

/// What a stage needs once for each worker, such as an algorithm with its workspace, or a buffer.
template <class T>
class PerWorker {
 public:
  PerWorker() = default;
  /// Each is made from these arguments: the first worker's now, and the others' when they ask.
  template <class... Arguments>
  explicit PerWorker(const Arguments&... arguments) : make_([=] { return std::make_unique<T>(arguments...); }) {
    each_[0] = make_();
  }

  /// That of the worker who has the batch.
  T& operator[](const Batch& batch) {
    std::unique_ptr<T>& own = each_[batch.worker];
    if (!own) own = make_();
    return *own;
  }

  /// For an algorithm: its team kernels, each with the highest scratch level that any worker has needed.
  [[nodiscard]] std::vector<KernelReport> kernels() const {
    std::vector<KernelReport> all = each_[0]->kernels();
    for (const std::unique_ptr<T>& algorithm : each_) {
      if (!algorithm) continue;
      for (auto kernel = all.begin(); const KernelReport& own : algorithm->kernels()) {
        kernel->scratch_level = std::max(kernel->scratch_level, own.scratch_level);
        ++kernel;
      }
    }
    return all;
  }

 private:
  std::function<std::unique_ptr<T>()> make_;
  std::array<std::unique_ptr<T>, most_workers> each_;
};

}  // namespace kreco
