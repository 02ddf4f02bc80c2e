#pragma once

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::apps {

/// What may surprise in a dataset that has been committed.
inline std::vector<std::string> warnings_of_output(const io::DatasetWriter& writer, const io::Path& path) {
  std::vector<std::string> warnings;
  // Any name that is not HDF5's gives a CSV folder, even one that ends like a file of another format.
  constexpr std::array other_formats{".root", ".parquet", ".hdf", ".npz", ".xlsx"};
  if (std::ranges::count(other_formats, io::lower_case(path.extension().string())) > 0) {
    warnings.push_back(path.string() + " is a folder of CSV files. End the name in .h5 for HDF5");
  }
  // A later step would take such a table for part of the dataset.
  for (const std::string& table : writer.older_tables()) {
    warnings.push_back(path.string() + " still holds " + io::printable(table) + ".csv, which this run did not write");
  }
  return warnings;
}

/// Commits a dataset, and prints those warnings.
inline void commit(io::DatasetWriter& writer, const io::Path& path, const io::Metadata& metadata) {
  writer.commit(metadata);
  set_interrupt_message("interrupted after " + path.string() + " was written");
  for (const std::string& text : warnings_of_output(writer, path)) fmt::print(stderr, "warning: {}\n", text);
}

}  // namespace kreco::apps
