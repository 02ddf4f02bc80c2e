#pragma once

// Output is written in a hidden folder, flushed to the disk, and renamed when it is whole.

#include <filesystem>
#include <memory>
#include <set>
#include <string>

#include "kreco/core/io/output/temporary.hpp"

namespace kreco::io {

/// A file or folder in the making, which only its owner can see. Unless it is published, it is removed.
class Staging {
 public:
  enum class Kind : bool { file, folder };

  /// Throws an InputError if the destination cannot be written.
  Staging(const std::filesystem::path& destination, Kind kind);

  /// Where to write: a file that does not exist yet, or an empty folder.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// A file takes the permissions of the one that it replaces. A folder that exists already loses the files named in
  /// `stale`, and keeps all others that are not replaced.
  void publish(const std::set<std::string>& stale = {});

 private:
  void finish_file(const std::filesystem::path& file, const std::filesystem::path& predecessor) const;

  std::filesystem::path shown_as_;
  std::filesystem::path destination_;
  std::unique_ptr<Temporary> work_folder_;
  std::filesystem::path path_;
};

}  // namespace kreco::io
