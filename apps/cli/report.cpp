#include "kreco/apps/cli/report.hpp"

#include <utility>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/formats.hpp"
#include "kreco/core/io/output/output_file.hpp"

namespace kreco::apps {

void refuse_dataset(const std::filesystem::path& path) {
  std::error_code absent;
  const bool holds_something = std::filesystem::file_size(path, absent) > 0 && !absent;
  if (holds_something && (io::is_hdf5(path) || io::has_csv_extension(path))) {
    throw InputError(path.string() + ": by its name this is a dataset, and it would be lost. Choose another name");
  }
}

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
