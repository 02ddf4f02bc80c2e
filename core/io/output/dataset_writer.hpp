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

  /// Throws an InputError if the table would replace one that must stay. Its first append() does so too, so this only
  /// serves to refuse before the work is done.
  virtual void claim(const std::string& /*table*/) {}
  /// Whether a table of this name is there that only force would replace.
  [[nodiscard]] virtual bool belongs_to_another(const std::string& /*table*/) const { return false; }
  /// The first rows of a table create it, even if there are none.
  virtual void append(const Table& table) = 0;
  /// Appends a table of a dataset that a writer of the same format has made with this schema. Returns its rows.
  virtual std::size_t append_from(const Path& dataset, const Schema& schema);
  virtual void commit(const Metadata& metadata) = 0;

  /// After commit(): the tables that were there before, and now stand beside the new ones.
  [[nodiscard]] virtual std::vector<std::string> older_tables() const { return {}; }
};

/// Who writes a dataset. Unless it is forced, a command replaces only what it made itself and nobody has changed since.
struct Maker {
  std::string command;  ///< such as `kreco-vertices` or `kreco simulate tracks`
  bool force = false;
};

/// The writer locks the dataset for as long as it lives. Throws an InputError if another job has the lock, or if
/// something is in the way.
std::unique_ptr<DatasetWriter> create_dataset(const Path& path, const Maker& maker);

/// The other files that hold data of an HDF5 dataset, through external links, virtual columns or external storage.
/// Anything but a readable HDF5 file has none.
std::vector<Path> linked_hdf5_files(const Path& dataset);

}  // namespace kreco::io
