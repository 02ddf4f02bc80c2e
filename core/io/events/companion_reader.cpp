#include "kreco/core/io/events/companion_reader.hpp"

#include <fmt/format.h>

#include "kreco/core/errors.hpp"

namespace kreco::io {

CompanionReader::CompanionReader(const DatasetReader& dataset, const Schema& schema, const std::string& leader)
    : location_(dataset.location(schema.name)), leader_location_(dataset.location(leader)), cursor_(dataset, schema) {
  const bool has_events = dataset.width_of(schema.name, "event") > 0;
  if (has_events == (dataset.width_of(leader, "event") > 0)) return;
  throw InputError(fmt::format("{}: column event is missing, though {} has it",
                               has_events ? leader_location_ : location_, has_events ? location_ : leader_location_));
}

void CompanionReader::follow(const EventReader& leader, const EventBatch& leading, EventBatch& batch) {
  batch.table.resize(0);
  batch.offsets = {0};
  batch.first_row = rows_done_;
  const auto events = leading.table.column<std::uint64_t>("event");
  for (std::size_t number = 0; number < leading.events(); ++number) {
    const auto [table, first, count] = cursor_.take(events[leading.offsets[number]]);
    batch.table.append(table, first, count);
    if (batch.table.rows() > most_batch_rows) refuse_large_batch(location_);
    batch.offsets.push_back(static_cast<int>(batch.table.rows()));
  }
  rows_done_ += batch.table.rows();

  const std::optional<std::uint64_t> waiting = cursor_.peek();
  if (!waiting) return;
  if (leader.has_read(*waiting)) {
    throw RowError(location_, rows_done_, "event",
                   fmt::format("event {} comes earlier in {}. Sort both tables by event, so that their orders agree: "
                               "kreco convert --group-events IN OUT",
                               *waiting, leader_location_));
  }
  if (leading.events() == 0) {
    throw RowError(location_, rows_done_, "event",
                   fmt::format("event {} has no rows in {}", *waiting, leader_location_));
  }
}

}  // namespace kreco::io
