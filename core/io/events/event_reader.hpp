#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "kreco/core/io/dataset.hpp"

namespace kreco::io {

/// Whole events of one table, or just rows if it has no events.
struct EventBatch {
  explicit EventBatch(const Schema& schema) : table(schema) {}

  Table table;
  std::vector<int> offsets{0};            ///< event n is the rows from offsets[n] up to offsets[n + 1]
  std::size_t first_row = 0;              ///< in the file
  std::unique_ptr<EventBatch> companion;  ///< the same events in a second table, for a stage that has one

  [[nodiscard]] std::size_t events() const { return offsets.size() - 1; }
};

/// A batch has `events` events if that is set. Otherwise it has those that fit in `rows`, and at least one.
/// In a table without events, either counts rows.
struct BatchSize {
  std::optional<int> events{};
  std::size_t rows = 32768;
  std::size_t most_event_rows = 100'000'000;  ///< a larger event is refused before it fills the memory
  /// Without `events`, a batch goes on to a multiple of so many events, unless it has four times `rows` already.
  std::size_t sharers = 1;
};

inline constexpr std::size_t most_batch_rows = std::numeric_limits<int>::max();
[[noreturn]] void refuse_large_batch(const std::string& location);

/// The event numbers met so far. Consecutive rising numbers, the usual case, take no memory.
class SeenEvents {
 public:
  /// False if the event was there already.
  bool insert(std::uint64_t event);
  [[nodiscard]] bool contains(std::uint64_t event) const;

 private:
  std::deque<std::pair<std::uint64_t, std::uint64_t>> rising_runs_;  ///< first and last
  std::set<std::uint64_t> stragglers_;
};

/// Streams a table in batches. Refuses an event whose rows are not adjacent.
class EventReader {
 public:
  EventReader(const DatasetReader& dataset, const Schema& schema, BatchSize size);

  /// False at the end.
  bool next(EventBatch& batch);

  [[nodiscard]] bool has_read(std::uint64_t event) const { return seen_.contains(event); }

 private:
  bool next_rows(EventBatch& batch);
  [[nodiscard]] bool may_end(const EventBatch& batch) const;
  [[nodiscard]] bool is_full(const EventBatch& batch) const;
  void find_events(EventBatch& batch, std::size_t from) const;
  void check_open_event(const EventBatch& batch);
  std::optional<std::uint64_t> event_ahead(std::size_t rows);
  [[noreturn]] void refuse_large_event(const EventBatch& batch, std::size_t first) const;

  std::string location_;
  std::unique_ptr<TableReader> reader_;
  BatchSize size_;
  Table left_over_;  ///< read, but beyond the last batch
  std::size_t rows_done_ = 0;
  TablePosition farthest_;  ///< where event_ahead() has got to
  SeenEvents seen_;
};

}  // namespace kreco::io
