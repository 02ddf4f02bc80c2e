#pragma once

// What the programs write beside datasets: reports, a study's results and configurations.

#include <optional>
#include <span>
#include <string>

#include "kreco/core/io/output/staging.hpp"

namespace kreco::apps {

/// Whether this is a file with any bytes in it.
bool holds_something(const std::filesystem::path& path);

/// Throws an InputError if a report or a configuration would replace an HDF5 file or a CSV table.
void refuse_dataset(const std::filesystem::path& path);

/// The same, and unless it is forced, if a report would replace anything but an earlier one. That is a JSON file that
/// has most of these keys.
void refuse_other_than_report(const std::filesystem::path& path, std::span<const std::string> keys, bool force);

/// Checks the path at once, so that a bad one is refused before the work is done. An empty path writes nothing.
class ReportFile {
 public:
  explicit ReportFile(std::filesystem::path path);

  void write_text(const std::string& text);

 private:
  std::filesystem::path path_;
  std::optional<io::Staging> staging_;
};

}  // namespace kreco::apps
