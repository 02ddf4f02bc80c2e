#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kreco/core/io/dataset.hpp"

namespace kreco::io {

/// Nothing appears under the dataset's name before commit(), and a writer that is destroyed sooner leaves no trace.
class DatasetWriter {
 public:
  virtual ~DatasetWriter() = default;

  /// The first rows of a table create it, even if there are none.
  virtual void append(const Table& table) = 0;
  virtual void commit(const Metadata& metadata) = 0;

  /// After commit(): the tables that were there before, and now stand beside the new ones.
  [[nodiscard]] virtual std::vector<std::string> older_tables() const { return {}; }
};

/// Who writes a dataset. A command replaces only what it made itself, unless it is forced.
struct Maker {
  std::string command;  ///< such as `kreco-vertices` or `kreco simulate tracks`
  bool force = false;
};

std::unique_ptr<DatasetWriter> create_dataset(const Path& path, const Maker& maker);

}  // namespace kreco::io
