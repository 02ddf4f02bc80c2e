#pragma once

#include <exception>
#include <filesystem>
#include <string>
#include <vector>

namespace kreco::apps {

/// The file of --error-report, which tells a calling program why a run failed. docs/errors.md has its members.
class ErrorReport {
 public:
  /// Throws an InputError if a report at `path` would destroy one of the command's `other_paths`, or any other data.
  void direct_to(const std::filesystem::path& path, const std::vector<std::string>& other_paths);

  /// Does nothing unless direct_to() has accepted a path.
  void write(const std::exception& error) const;

 private:
  std::filesystem::path path_;
};

}  // namespace kreco::apps
