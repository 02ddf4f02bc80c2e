#pragma once

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::apps {

/// A later step would take such a table for part of the dataset.
inline void warn_of_older_table(const io::Path& dataset, const std::string& table) {
  fmt::print(stderr, "warning: {} still holds {}.csv, which this run did not write\n", dataset.string(), table);
}

/// Any name but HDF5's gives a folder, even one that promises a file.
inline void warn_of_misleading_name(const io::Path& dataset) {
  constexpr std::array promises{".root", ".parquet", ".hdf", ".npz", ".xlsx"};
  if (std::ranges::count(promises, io::lower_case(dataset.extension().string())) == 0) return;
  fmt::print(stderr, "warning: {} is a folder of CSV files. End the name in .h5 for HDF5\n", dataset.string());
}

/// Commits a dataset, and warns of what may surprise in it.
inline void commit(io::DatasetWriter& writer, const io::Path& path, const io::Metadata& metadata) {
  writer.commit(metadata);
  warn_of_misleading_name(path);
  for (const std::string& table : writer.older_tables()) warn_of_older_table(path, table);
}

}  // namespace kreco::apps
