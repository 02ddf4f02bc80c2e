#pragma once

#include <limits>
#include <span>
#include <vector>

#include "kreco/core/io/events/event_id.hpp"
#include "kreco/core/io/ids/id_map.hpp"
#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/records.hpp"

namespace kreco::simulation {

/// In a table of matches, where there is nothing to measure.
inline constexpr float no_value = std::numeric_limits<float>::quiet_NaN();
/// In place of the id or the row of a match.
inline constexpr int no_match = io::IdMap::absent;

/// The events of a table's rows.
class RowEvents {
 public:
  void add(const io::EventId& event, std::size_t rows);
  /// Appends the rows with `event`, and `run` if the events have one, before their columns. Then it starts afresh.
  void write(const io::Table& rows, io::DatasetWriter& output);

 private:
  bool has_run_ = false;
  std::vector<std::uint64_t> runs_;
  std::vector<std::uint64_t> events_;
};

/// A table of docs/validation.md, with a row for each true or each found object. Without an output it does nothing.
template <class Row>
class MatchTable {
 public:
  MatchTable(io::DatasetWriter* output, io::RecordLayout<Row> layout) : output_(output), layout_(std::move(layout)) {}

  void add(const io::EventId& event, std::span<const Row> rows) {
    constexpr std::size_t rows_a_write = 32768;
    stop_if_interrupted();
    if (output_ == nullptr) return;
    rows_.insert(rows_.end(), rows.begin(), rows.end());
    events_.add(event, rows.size());
    if (rows_.size() >= rows_a_write) flush();
  }

  /// It must follow the last event.
  void flush() {
    if (output_ != nullptr) events_.write(layout_.to_table(std::exchange(rows_, {})), *output_);
  }

 private:
  io::DatasetWriter* output_;
  io::RecordLayout<Row> layout_;
  std::vector<Row> rows_;
  RowEvents events_;
};

}  // namespace kreco::simulation
