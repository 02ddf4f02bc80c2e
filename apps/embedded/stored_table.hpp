#pragma once

// A table of a file, for a caller that wants whatever it holds.

#include <cstdint>

#include "kreco/apps/embedded/results.hpp"
#include "kreco/core/io/events/event_id.hpp"

namespace kreco::embedded {

class StoredTable {
 public:
  StoredTable(const io::Path& path, const std::string& name);

  /// Up to `most` rows, in the types in which they are stored.
  ResultTable read(std::size_t first, std::size_t most);

  /// The columns that hold no numbers, or in CSV start with none. They are not read.
  [[nodiscard]] const std::vector<std::string>& left_out() const { return options_.dropped; }

 private:
  /// False if it has had to leave out another column.
  bool describe(const io::Path& path, const std::string& name);

  io::OpenOptions options_;
  std::unique_ptr<io::DatasetReader> dataset_;
  io::Schema schema_;
  std::unique_ptr<io::TableReader> reader_;
};

/// The stretches of adjacent rows that have one event.
struct Stretches {
  std::vector<std::uint64_t> events;
  std::vector<std::uint64_t> runs;  ///< none unless the table has that column
  std::vector<std::uint64_t> rows;  ///< none for the events of a batch
  bool has_runs = false;

  void add(const io::EventId& id);
};

Stretches find_stretches(const io::DatasetReader& dataset, const std::string& table);

}  // namespace kreco::embedded
