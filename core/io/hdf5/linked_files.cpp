// The files that an HDF5 file refers to.

#include <algorithm>
#include <array>
#include <climits>
#include <set>

#include "kreco/core/io/hdf5/search_path.hpp"
#include "kreco/core/io/hdf5/walk.hpp"
#include "kreco/core/io/output/crash_guard.hpp"
#include "kreco/core/io/output/dataset_writer.hpp"

namespace kreco::io {
namespace {

/// The name of a virtual column's source may have %b for the number of a block, and %% for a percent sign.
std::string name_of_block(const std::string& pattern, int block) {
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool is_escape = pattern[at] == '%' && at + 1 < pattern.size();
    if (is_escape) ++at;
    name += is_escape && pattern[at] == 'b' ? std::to_string(block) : pattern.substr(at, 1);
  }
  return name;
}

/// The files that one file names.
class NamedFiles {
 public:
  explicit NamedFiles(Path file) : file_(std::move(file)) {
    const Suspect suspect(file_);
    const hdf5::Handle opened(H5Fopen(file_.c_str(), H5F_ACC_RDONLY, hdf5::file_access()));
    for (const hdf5::Link& link : hdf5::all_links(opened)) {
      if (link.type == H5L_TYPE_EXTERNAL) add_external_link(opened, link.path);
      if (link.type == H5L_TYPE_HARD) add_storage(hdf5::Handle(H5Oopen(opened, link.path.c_str(), H5P_DEFAULT)));
    }
  }

  [[nodiscard]] const std::set<Path>& paths() const { return paths_; }

 private:
  void add_external_link(hid_t opened, const std::string& link) {
    H5L_info_t info{};
    if (H5Lget_info(opened, link.c_str(), &info, H5P_DEFAULT) < 0) return;
    std::vector<char> value(info.u.val_size);
    const char* name = nullptr;
    if (H5Lget_val(opened, link.c_str(), value.data(), value.size(), H5P_DEFAULT) < 0) return;
    if (H5Lunpack_elink_val(value.data(), value.size(), nullptr, &name, nullptr) >= 0) add(name, "HDF5_EXT_PREFIX");
  }

  void add_storage(hid_t object) {
    if (H5Iget_type(object) != H5I_DATASET) return;
    const hdf5::Handle properties(H5Dget_create_plist(object));
    std::array<char, PATH_MAX + 1> name{};
    std::size_t sources = 0;
    if (H5Pget_layout(properties) == H5D_VIRTUAL) H5Pget_virtual_count(properties, &sources);
    for (std::size_t source = 0; source < sources; ++source) {
      if (H5Pget_virtual_filename(properties, source, name.data(), PATH_MAX) > 0) add_blocks(name.data());
    }
    for (int piece = 0; piece < H5Pget_external_count(properties); ++piece) {
      if (H5Pget_external(properties, piece, PATH_MAX, name.data(), nullptr, nullptr) < 0) continue;
      add(name.data(), "HDF5_EXTFILE_PREFIX");
    }
  }

  void add_blocks(const std::string& pattern) {
    const bool has_blocks = name_of_block(pattern, 0) != name_of_block(pattern, 1);
    for (int block = 0; add(name_of_block(pattern, block), "HDF5_VDS_PREFIX") && has_blocks; ++block) {
    }
  }

  /// Adds the first file that exists among those that the library tries. False if there is none.
  bool add(const Path& name, const char* prefix_variable) {
    const std::vector<Path> candidates = hdf5::places_to_search(name, file_, prefix_variable);
    const auto found = std::ranges::find_if(candidates, [](const Path& candidate) {
      std::error_code ignored;
      return std::filesystem::is_regular_file(candidate, ignored);
    });
    if (found != candidates.end()) paths_.insert(*found);
    return found != candidates.end();
  }

  Path file_;
  std::set<Path> paths_;
};

}  // namespace

std::vector<Path> linked_hdf5_files(const Path& dataset) {
  std::error_code ignored;
  if (!is_hdf5(dataset) || !std::filesystem::is_regular_file(dataset, ignored)) return {};
  hdf5::start();
  std::vector<Path> files{dataset};
  std::set<Path> seen{std::filesystem::canonical(dataset)};
  for (std::size_t next = 0; next < files.size(); ++next) {
    const NamedFiles named(files[next]);
    for (const Path& file : named.paths()) {
      if (seen.insert(std::filesystem::canonical(file)).second) files.push_back(file);
    }
  }
  files.erase(files.begin());
  return files;
}

}  // namespace kreco::io
