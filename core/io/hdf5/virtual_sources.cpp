#include "kreco/core/io/hdf5/virtual_sources.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/format.h>

#include "kreco/core/io/hdf5/search_path.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io::hdf5 {
namespace {

namespace fs = std::filesystem;
using Extent = std::array<hsize_t, H5S_MAX_RANK>;

/// The text of a library call whose last arguments are a buffer and its size.
template <class Call, class... Arguments>
std::string text_from(Call call, Arguments... arguments) {
  std::string text(std::max<ssize_t>(call(arguments..., nullptr, 0), 0), '\0');
  call(arguments..., text.data(), text.size() + 1);
  return text;
}

/// In the name of a source, `%%` is a percent sign. Nothing if it has `%b`, which stands for a series of sources.
std::optional<std::string> literal_name(const std::string& pattern) {
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '%') {
      ++at;
      if (pattern[at] != '%') return std::nullopt;
    }
    name += pattern[at];
  }
  return name;
}

/// Opens a source file in the places, and in the order, in which the library looks for it.
Handle open_source_file(hid_t dataset, const fs::path& name) {
  if (name == ".") return Handle(H5Iget_file_id(dataset));
  for (const fs::path& place : places_to_search(name, text_from(H5Fget_name, dataset), "HDF5_VDS_PREFIX")) {
    Handle file(H5Fopen(place.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    if (file.valid()) return file;
  }
  return Handle();
}

/// Whether the source has all that one mapping takes from it.
bool is_large_enough(hid_t source, hid_t taken, hssize_t values) {
  const Handle space(H5Dget_space(source));
  if (H5Sget_select_type(taken) == H5S_SEL_ALL) return H5Sget_simple_extent_npoints(space) >= values;
  Extent extent{};
  Extent first{};
  Extent last{};
  const int rank = H5Sget_simple_extent_dims(space, extent.data(), nullptr);
  if (H5Sget_select_bounds(taken, first.data(), last.data()) < 0) return true;  // it takes nothing
  return rank > 0 && std::equal(last.begin(), last.begin() + rank, extent.begin(), std::less());
}

/// Whether the selection has no end, so that it grows with its source.
bool is_unlimited(hid_t space) {
  Extent counts{};
  Extent blocks{};
  if (H5Sget_select_type(space) != H5S_SEL_HYPERSLABS || H5Sis_regular_hyperslab(space) <= 0) return false;
  H5Sget_regular_hyperslab(space, nullptr, nullptr, counts.data(), blocks.data());
  return std::ranges::count(counts, H5S_UNLIMITED) + std::ranges::count(blocks, H5S_UNLIMITED) > 0;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
std::optional<std::string> missing_source_at(hid_t dataset, int depth) {
  constexpr int deepest = 8;
  const Handle properties(H5Dget_create_plist(dataset));
  if (H5Pget_layout(properties) != H5D_VIRTUAL) return std::nullopt;
  if (depth > deepest) return "its sources refer to each other in a circle";
  std::size_t mappings = 0;
  H5Pget_virtual_count(properties, &mappings);
  hssize_t unmapped = H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset)));
  for (std::size_t mapping = 0; mapping < mappings; ++mapping) {
    const Handle filled(H5Pget_virtual_vspace(properties, mapping));
    const bool grows = is_unlimited(filled);
    const hssize_t values = grows ? unmapped : H5Sget_select_npoints(filled);
    unmapped -= values;
    const auto file_name = literal_name(text_from(H5Pget_virtual_filename, hid_t{properties}, mapping));
    const auto name = literal_name(text_from(H5Pget_virtual_dsetname, hid_t{properties}, mapping));
    if (!file_name || !name) continue;  // The dataset ends where such a series does.

    const std::string source_name = fmt::format("its source {} in {}", quote(*name), quote(*file_name));
    const Handle file = open_source_file(dataset, *file_name);
    const Handle source(H5Dopen2(file, name->c_str(), H5P_DEFAULT));
    if (!source.valid()) return source_name + (file.valid() ? " is missing" : " is missing, locked or unreadable");
    if (!grows && !is_large_enough(source, Handle(H5Pget_virtual_srcspace(properties, mapping)), values)) {
      return source_name + " is too short";
    }
    if (auto reason = missing_source_at(source, depth + 1)) return reason;
  }
  if (unmapped > 0) return fmt::format("{} of its values have no source", unmapped);
  return std::nullopt;
}

}  // namespace

std::optional<std::string> missing_source(hid_t dataset) { return missing_source_at(dataset, 0); }

}  // namespace kreco::io::hdf5
