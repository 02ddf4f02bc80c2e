#include "kreco/core/io/hdf5/provenance.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/format.h>

#include "kreco/core/io/hdf5/root_text.hpp"
#include "kreco/core/io/hdf5/walk.hpp"
#include "kreco/core/io/output/crash_guard.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/output/overwrite.hpp"

namespace kreco::io::hdf5 {
namespace {

std::vector<std::string> attribute_names(hid_t object) {
  std::vector<std::string> names;
  const auto collect = [](hid_t /*object*/, const char* name, const H5A_info_t* /*info*/, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect, &names);
  return names;
}

struct ColumnShape {
  explicit ColumnShape(hid_t column) : type(H5Dget_type(column)) {
    const Handle space(H5Dget_space(column));
    rank = H5Sget_simple_extent_ndims(space);
    if (rank == 1 || rank == 2) H5Sget_simple_extent_dims(space, extent.data(), nullptr);
  }

  [[nodiscard]] bool can_be_ours() const {
    const H5T_class_t kind = H5Tget_class(type);
    return (rank == 1 || rank == 2) && extent[1] > 0 && extent[1] < hsize_t{1} << 24 &&
           (kind == H5T_INTEGER || kind == H5T_FLOAT);
  }

  Handle type;
  int rank = 0;
  std::array<hsize_t, 2> extent{0, 1};
};

/// False if the column is not of a kind that kreco writes, or cannot be read.
bool add_stored_column(const std::string& path, hid_t column, Contents& contents) {
  const ColumnShape shape(column);
  if (!shape.can_be_ours()) return false;
  const auto [rows, width] = shape.extent;
  const std::size_t row_bytes = width * H5Tget_size(shape.type);
  const std::size_t step = (std::size_t{1} << 20) / row_bytes + 1;
  std::vector<char> bytes;
  Checksum values;
  Slab slab(column, static_cast<int>(width));
  for (std::size_t first = 0; first < rows; first += step) {
    stop_if_interrupted();
    const std::size_t count = std::min<std::size_t>(step, rows - first);
    bytes.resize(count * row_bytes);
    slab.select(first, count);
    if (H5Dread(column, shape.type, slab.in_memory, slab.in_file, H5P_DEFAULT, bytes.data()) < 0) return false;
    values.add({bytes.data(), bytes.size()});
  }
  contents.add_column(path, column, values);
  return true;
}

bool is_as_made(hid_t file) {
  Contents contents;
  for (const std::string& name : attribute_names(file)) {
    if (name == checksum_attribute || name == "format_version") continue;
    contents.add_attribute(name, root_text(file, name).value_or("").c_str());
  }
  for (const Link& link : all_links(file)) {
    if (link.type != H5L_TYPE_HARD) return false;
    const Handle object(H5Oopen(file, link.path.c_str(), H5P_DEFAULT));
    if (!attribute_names(object).empty()) return false;
    if (H5Iget_type(object) == H5I_GROUP) {
      contents.add_table(link.path);
    } else if (!add_stored_column(link.path, object, contents)) {
      return false;
    }
  }
  return contents.checksum() == root_text(file, checksum_attribute);
}

}  // namespace

void Contents::add_attribute(const std::string& name, const char* text) {
  lines_.insert(fmt::format("attribute {}: {}\n", name, checksum_of_text(text)));
}

void Contents::add_table(const std::string& name) { lines_.insert(fmt::format("table {}\n", name)); }

void Contents::add_column(const std::string& path, hid_t column, const Checksum& values) {
  const ColumnShape shape(column);
  const char* const kind = H5Tget_class(shape.type) == H5T_FLOAT ? "real" : "whole";
  lines_.insert(fmt::format("column {}: {} x {} {} {}\n", path, shape.extent[0], shape.extent[1], kind, values.text()));
}

std::string Contents::checksum() const {
  Checksum all;
  for (const std::string& line : lines_) all.add(line);
  return all.text();
}

void require_replaceable(const Path& file, const std::string& command) {
  if (!std::filesystem::exists(file) || std::filesystem::is_empty(file)) return;
  const Suspect suspect(file);
  const Handle access = file_access();
  const Handle opened(H5Fopen(file.c_str(), H5F_ACC_RDONLY, access));
  if (!opened.valid()) refuse_to_replace(file, "cannot be read as HDF5 (" + last_error() + ")");
  H5G_info_t root{};
  if (H5Gget_info(opened, &root) >= 0 && root.nlinks == 0 && attribute_names(opened).empty()) return;
  require_same_maker(file, root_text(opened, maker_attribute).value_or(""), command);
  if (!is_as_made(opened)) refuse_to_replace(file, "was changed after it was made");
}

}  // namespace kreco::io::hdf5
