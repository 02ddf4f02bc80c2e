#pragma once

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::apps {

/// Any name that is not HDF5's gives a CSV folder, even one that ends like a file of another format.
inline void warn_of_misleading_name(const io::Path& dataset) {
  constexpr std::array other_formats{".root", ".parquet", ".hdf", ".npz", ".xlsx"};
  if (std::ranges::count(other_formats, io::lower_case(dataset.extension().string())) == 0) return;
  fmt::print(stderr, "warning: {} is a folder of CSV files. End the name in .h5 for HDF5\n", dataset.string());
}

/// Commits a dataset, and warns of what may surprise in it.
inline void commit(io::DatasetWriter& writer, const io::Path& path, const io::Metadata& metadata) {
  writer.commit(metadata);
  set_interrupt_message("interrupted after " + path.string() + " was written");
  warn_of_misleading_name(path);
  // A later step would take such a table for part of the dataset.
  for (const std::string& table : writer.older_tables()) {
    fmt::print(stderr, "warning: {} still holds {}.csv, which this run did not write\n", path.string(),
               io::printable(table));
  }
}

}  // namespace kreco::apps
