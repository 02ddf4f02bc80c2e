#pragma once

#include <fmt/format.h>

#include "kreco/core/io/dataset.hpp"

namespace kreco::apps {

/// Commits a dataset, and warns of older tables in it, which a later step would take for part of it.
inline void commit(io::DatasetWriter& writer, const io::Path& path, const io::Metadata& metadata) {
  writer.commit(metadata);
  for (const std::string& table : writer.older_tables()) {
    fmt::print(stderr, "warning: {} still holds {}.csv, which this run did not write\n", path.string(), table);
  }
}

}  // namespace kreco::apps
