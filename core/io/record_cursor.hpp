#pragma once

#include "kreco/core/errors.hpp"
#include "kreco/core/io/event_reader.hpp"
#include "kreco/core/io/records.hpp"

namespace kreco::io {

/// Walks a table event by event, for joining it to another that lists its events in the same order.
template <class Record>
class RecordCursor {
 public:
  RecordCursor(const DatasetReader& dataset, RecordLayout<Record> layout)
      : layout_(std::move(layout)),
        location_(dataset.location(layout_.schema().name)),
        reader_(dataset, layout_.schema(), {}),
        batch_(layout_.schema()) {}

  /// The event that comes next, if any.
  std::optional<std::uint64_t> peek() {
    if (next_ == batch_.events()) {
      next_ = 0;
      if (!reader_.next(batch_)) return std::nullopt;
    }
    return batch_.table.column<std::uint64_t>("event")[batch_.offsets[next_]];
  }

  /// That event's rows if it comes next, else none.
  std::vector<Record> take(std::uint64_t event) {
    if (peek() != event) return {};
    const int first = batch_.offsets[next_++];
    return layout_.to_records(batch_.table, first, batch_.offsets[next_] - first);
  }

  /// Refuses a table that has rows left, since their event was not where `leader` has it.
  void expect_end(const std::string& leader) {
    if (const auto event = peek()) {
      throw InputError(location_ + ": event " + std::to_string(*event) + " is not in " + leader +
                       ", or the two list their events in different orders");
    }
  }

 private:
  RecordLayout<Record> layout_;
  std::string location_;
  EventReader reader_;
  EventBatch batch_;
  std::size_t next_ = 0;
};

}  // namespace kreco::io
