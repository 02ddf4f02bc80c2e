#pragma once

#include "kreco/core/errors.hpp"
#include "kreco/core/io/events/event_cursor.hpp"
#include "kreco/core/io/records.hpp"

namespace kreco::io {

/// An EventCursor that gives records.
template <class Record>
class RecordCursor {
 public:
  RecordCursor(const DatasetReader& dataset, RecordLayout<Record> layout)
      : layout_(std::move(layout)),
        location_(dataset.location(layout_.schema().name)),
        cursor_(dataset, with_any_run(layout_.schema(), dataset)) {}

  std::optional<EventId> peek() { return cursor_.peek(); }

  std::vector<Record> take(const EventId& event) {
    const auto [table, first, count] = cursor_.take(event);
    return layout_.to_records(table, first, count);
  }

  /// Refuses a table that has rows left, since their event was not where `leader` has it.
  void expect_end(const std::string& leader) {
    if (const auto event = peek()) {
      throw InputError(location_ + ": " + event->text() + " is not in " + leader +
                       ", or the two list their events in different orders");
    }
  }

 private:
  static Schema with_any_run(Schema schema, const DatasetReader& dataset) {
    if (dataset.width_of(schema.name, "run") > 0) schema.fields.push_back(run_field());
    return schema;
  }

  RecordLayout<Record> layout_;
  std::string location_;
  EventCursor cursor_;
};

}  // namespace kreco::io
