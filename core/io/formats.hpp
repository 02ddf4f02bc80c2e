#pragma once

// The formats behind open_dataset.

#include "kreco/core/io/dataset.hpp"

namespace kreco::io {

std::unique_ptr<DatasetReader> open_csv(const Path& path, const OpenOptions& options = {});
std::unique_ptr<DatasetReader> open_hdf5(const Path& file, const OpenOptions& options = {});

inline constexpr const char* csv_metadata_file = "metadata.yaml";

bool has_csv_extension(const Path& file);

inline Labels::value_type label_of(std::string_view bytes) {
  return static_cast<Labels::value_type>(std::hash<std::string_view>{}(bytes));
}

/// Refuses a format that is newer than this program.
void check_format_version(const Path& dataset, int version);

}  // namespace kreco::io
