#pragma once

#include "kreco/core/io/events/event_reader.hpp"

namespace kreco::io {

/// Walks a table event by event, for joining it to another that lists its events in the same order.
class EventCursor {
 public:
  /// Some adjacent rows of a table.
  struct Rows {
    const Table& table;
    std::size_t first;
    std::size_t count;
  };

  EventCursor(const DatasetReader& dataset, const Schema& schema, const RowSpan& span = {})
      : reader_(dataset, schema, {}, span), batch_(schema) {}

  /// The event that comes next, if any.
  std::optional<EventId> peek() {
    if (next_ == batch_.events()) {
      next_ = 0;
      if (!reader_.next(batch_)) return std::nullopt;
    }
    return event_at(batch_.table, batch_.offsets[next_]);
  }

  /// That event's rows if it comes next, else none. They are valid until the next call.
  Rows take(const EventId& event) {
    if (peek() != event) return {batch_.table, 0, 0};
    const std::size_t first = batch_.offsets[next_++];
    return {batch_.table, first, batch_.offsets[next_] - first};
  }

 private:
  EventReader reader_;
  EventBatch batch_;
  std::size_t next_ = 0;  ///< the first event of the batch that has not been taken
};

}  // namespace kreco::io
