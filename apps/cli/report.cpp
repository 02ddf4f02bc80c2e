#include "kreco/apps/cli/report.hpp"

#include <utility>

#include "kreco/core/io/output/output_file.hpp"

namespace kreco::apps {

ReportFile::ReportFile(std::filesystem::path path) : path_(std::move(path)) {
  if (!path_.empty()) staging_.emplace(path_, io::Staging::Kind::file);
}

void ReportFile::write_text(const std::string& text) {
  if (!staging_) return;
  io::OutputFile file(staging_->path(), path_);
  file.write(text);
  file.close();
  staging_->publish();
}

}  // namespace kreco::apps
