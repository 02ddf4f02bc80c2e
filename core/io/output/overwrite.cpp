#include "kreco/core/io/output/overwrite.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/formats.hpp"
#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/core/io/output/file_system.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io {

namespace fs = std::filesystem;

namespace {

/// Whether a file has the place and the name of one that belongs to a CSV dataset.
bool is_file_of(const fs::path& file, const fs::path& dataset) {
  return file.parent_path() == dataset && (has_csv_extension(file) || file.filename() == csv_metadata_file);
}

/// A folder's tables may be symbolic links to files elsewhere.
std::vector<fs::path> linked_tables(const fs::path& folder) {
  std::vector<fs::path> tables;
  std::error_code no_folder;
  for (const fs::directory_entry& file : fs::directory_iterator(folder, no_folder)) {
    if (file.is_symlink() && has_csv_extension(file.path())) tables.push_back(file);
  }
  return tables;
}

}  // namespace

void refuse_overwrite(const fs::path& output, const fs::path& source, std::string_view role) {
  if (output.empty() || source.empty()) return;
  const fs::path target = resolve(output);
  const auto collides = [&](const fs::path& path) {
    const fs::path origin = resolve(path);
    std::error_code absent;
    return target == origin || fs::equivalent(target, origin, absent) || is_file_of(target, origin) ||
           is_file_of(origin, target);
  };
  if (collides(source) || std::ranges::any_of(linked_tables(source), collides)) {
    throw InputError(
        fmt::format("{}: writing there would overwrite the {}. Choose another name", output.string(), role));
  }
  if (fs::exists(target) && std::ranges::any_of(linked_hdf5_files(source), collides)) {
    throw InputError(fmt::format("{}: writing there would overwrite the {}, since {} links to it. Choose another name",
                                 output.string(), role, source.string()));
  }
}

void refuse_to_replace(const fs::path& file, const std::string& reason) {
  throw InputError(fmt::format("{}: the output would replace this file, which {}. Choose another name, or give --force",
                               file.string(), reason));
}

void require_same_maker(const fs::path& file, const std::string& made_by, const std::string& command) {
  if (made_by.empty()) refuse_to_replace(file, fmt::format("has no record that {} made it", printable(command)));
  if (made_by != command) refuse_to_replace(file, fmt::format("{} made", printable(made_by)));
}

}  // namespace kreco::io
