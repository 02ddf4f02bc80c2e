#pragma once

#include <filesystem>
#include <optional>

#include "kreco/core/io/output/file_system.hpp"
#include "kreco/core/io/output/temporary.hpp"

namespace kreco::io {

/// Keeps other jobs off an output. The lock is on a hidden file beside the output, and ends with the process.
class OutputLock {
 public:
  /// Throws an InputError if another job holds the lock. Removes what a killed job has left.
  explicit OutputLock(const std::filesystem::path& output);

 private:
  Descriptor locked_;
  std::optional<Temporary> file_;  ///< is removed before the lock ends
};

}  // namespace kreco::io
