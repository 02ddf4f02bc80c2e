#pragma once

// What the programs write beside datasets: reports, a study's results and configurations.

#include <optional>
#include <string>

#include "kreco/apps/cli/json.hpp"
#include "kreco/core/io/output/staging.hpp"

namespace kreco::apps {

/// Claims its place at once, so that a bad path is refused before the work is done. An empty path writes nothing.
class ReportFile {
 public:
  explicit ReportFile(std::filesystem::path path);

  void write(const JsonObject& report) { write_text(report.text()); }
  void write_text(const std::string& text);

 private:
  std::filesystem::path path_;
  std::optional<io::Staging> staging_;
};

}  // namespace kreco::apps
