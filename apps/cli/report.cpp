#include "kreco/apps/cli/report.hpp"

#include <algorithm>
#include <fstream>
#include <utility>

#include "kreco/apps/cli/json_text.hpp"
#include "kreco/core/errors.hpp"
#include "kreco/core/io/formats.hpp"
#include "kreco/core/io/output/output_file.hpp"

namespace kreco::apps {

bool holds_something(const std::filesystem::path& path) {
  std::error_code absent;
  return std::filesystem::file_size(path, absent) > 0 && !absent;
}

void refuse_dataset(const std::filesystem::path& path) {
  if (holds_something(path) && (io::is_hdf5(path) || io::has_csv_extension(path))) {
    throw InputError(path.string() + ": by its name this is a dataset, and it would be lost. Choose another name");
  }
}

void refuse_other_than_report(const std::filesystem::path& path, std::span<const std::string> keys, bool force) {
  refuse_dataset(path);
  if (force || !holds_something(path)) return;
  const Json earlier = Json::parse(std::ifstream(path), nullptr, /*allow_exceptions=*/false);
  const auto has = [&](const std::string& key) { return earlier.contains(key); };
  if (2 * std::ranges::count_if(keys, has) > std::ssize(keys)) return;
  throw InputError(path.string() +
                   ": this is not a report of this kind, and it would be lost. Choose another name, or give --force");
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
