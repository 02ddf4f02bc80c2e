#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <span>

#include "kreco/core/io/dataset.hpp"
#include "kreco/core/io/events/event_id.hpp"

namespace kreco::io {

/// Whole events of one table, or just rows if it has no events.
struct EventBatch {
  explicit EventBatch(const Schema& schema, std::pmr::memory_resource& memory = *std::pmr::new_delete_resource())
      : table(schema, memory) {}

  Table table;
  std::vector<int> offsets{0};  ///< event n is the rows from offsets[n] up to offsets[n + 1]
  std::size_t first_row = 0;    ///< in the file

  [[nodiscard]] std::size_t events() const { return offsets.size() - 1; }

  /// Becomes the events of a block from `first` up to `end`, without a copy. Without events, it becomes all rows.
  void refer_to(const EventBatch& block, std::size_t first, std::size_t end);
};

/// The event of a row.
EventId event_at(const Table& table, std::size_t row);

/// Some adjacent rows of a table. By default, all.
struct RowSpan {
  TablePosition start{};
  std::size_t rows = std::numeric_limits<std::size_t>::max();
};

/// A batch has `events` events if that is set. Otherwise it has those that fit in `rows`, and at least one.
/// In a table without events, either counts rows.
struct BatchSize {
  std::optional<int> events{};
  std::size_t rows = 32768;
  std::size_t most_event_rows = 100'000'000;  ///< a larger event is refused before it fills the memory
  /// Without `events`, a batch goes on to a multiple of so many events, unless it has four times `rows` already.
  std::size_t event_multiple = 1;
  /// A columnar reader gives as many batches at once as fit in so many rows, since small reads are slow.
  std::size_t block_rows = 0;
};

/// Streams a table in batches. Refuses an event whose rows are not adjacent.
class EventReader {
 public:
  EventReader(const DatasetReader& dataset, const Schema& schema, BatchSize size, const RowSpan& span = {});

  /// Gives a batch, or a block of them. False at the end.
  bool next(EventBatch& block);
  /// Where each batch of that block ends, counted in events.
  [[nodiscard]] const std::vector<std::size_t>& batch_ends() const { return batch_ends_; }

  /// Gives these events, of which those that do not come next get no rows. Returns the event that is next after that.
  std::optional<EventId> next_among(std::span<const EventId> events, EventBatch& block);

  [[nodiscard]] bool has_read(const EventId& event) const { return seen_.contains(event); }
  [[nodiscard]] bool is_columnar() const { return is_columnar_; }

 private:
  std::size_t read(Table& table, std::size_t most);
  bool next_rows(EventBatch& batch);
  void begin(EventBatch& block);
  bool has_row(Table& table, std::size_t row);
  bool add_batch(EventBatch& block);
  bool add_event(EventBatch& block, std::size_t row_limit);
  void finish(EventBatch& block);
  [[noreturn]] void refuse_return(const EventBatch& block, std::size_t row) const;
  void check_open_event(const EventBatch& batch);
  std::optional<EventId> event_ahead(std::size_t rows);
  [[noreturn]] void refuse_large_event(const EventBatch& batch, std::size_t first) const;

  std::string location_;
  std::unique_ptr<TableReader> reader_;
  BatchSize size_;
  bool is_columnar_;           ///< then a block's end is found from `run` and `event` alone, and nothing is left over
  Table left_over_;            ///< read, but beyond the last batch
  std::size_t expected_rows_;  ///< of the next block
  std::size_t rows_done_;      ///< in the file, before the next batch
  std::size_t rows_left_;      ///< unread, of the span
  bool knows_end_;
  TablePosition farthest_;  ///< where event_ahead() has got to
  SeenEvents seen_;
  std::vector<std::size_t> batch_ends_;
};

}  // namespace kreco::io
