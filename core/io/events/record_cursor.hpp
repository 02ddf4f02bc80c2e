#pragma once

#include "kreco/core/errors.hpp"
#include "kreco/core/io/events/event_cursor.hpp"
#include "kreco/core/io/records.hpp"

namespace kreco::io {

/// An EventCursor that gives records, for simulated events and their results, which have no `run`.
template <class Record>
class RecordCursor {
 public:
  RecordCursor(const DatasetReader& dataset, RecordLayout<Record> layout)
      : layout_(std::move(layout)),
        location_(dataset.location(layout_.schema().name)),
        cursor_(dataset, layout_.schema()) {}

  std::optional<std::uint64_t> peek() {
    const std::optional<EventId> id = cursor_.peek();
    return id ? std::optional(id->event) : std::nullopt;
  }

  std::vector<Record> take(std::uint64_t event) {
    const auto [table, first, count] = cursor_.take({event});
    return layout_.to_records(table, first, count);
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
  EventCursor cursor_;
};

}  // namespace kreco::io
