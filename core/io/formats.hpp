#pragma once

// The formats behind open_dataset.

#include "kreco/core/io/dataset.hpp"

namespace kreco::io {

std::unique_ptr<DatasetReader> open_csv(const Path& path, const OpenOptions& options = {});
std::unique_ptr<DatasetReader> open_hdf5(const Path& file, const OpenOptions& options = {});

inline constexpr const char* csv_metadata_file = "metadata.yaml";

bool has_csv_extension(const Path& file);

/// Refuses a format that is newer than this program.
void check_format_version(const Path& dataset, int version);

/// Refuses a table that lacks the field, unless it can do without. `present` names the table's columns.
void check_absence(const std::string& location, const Field& field, const std::vector<std::string>& present);

[[noreturn]] void refuse_missing_column(const std::string& location, const std::string& column,
                                        const std::vector<std::string>& present);

}  // namespace kreco::io
