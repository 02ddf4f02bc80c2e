#include "kreco/core/io/events/batch_reader.hpp"

#include <fmt/format.h>

#include "kreco/core/errors.hpp"

namespace kreco::io {
namespace {

void require_like_numbering(const DatasetReader& dataset, const std::string& one, const std::string& other) {
  for (const char* column : {"event", "run"}) {
    const bool one_has = dataset.width_of(one, column) > 0;
    if (!dataset.has(other) || one_has == (dataset.width_of(other, column) > 0)) continue;
    throw InputError(fmt::format("{}: column {} is missing, though {} has it", dataset.location(one_has ? other : one),
                                 column, dataset.location(one_has ? one : other)));
  }
}

}  // namespace

BatchReader::BatchReader(const DatasetReader& dataset, const std::vector<Schema>& tables, const BatchSize& size,
                         std::span<const RowSpan> spans)
    : leader_location_(dataset.location(tables[0].name)),
      leader_(dataset, tables[0], size, spans.empty() ? RowSpan() : spans[0]) {
  for (std::size_t table = 1; table < tables.size(); ++table) {
    require_like_numbering(dataset, tables[0].name, tables[table].name);
    const RowSpan span = spans.empty() ? RowSpan() : spans[table];
    followers_.push_back({dataset.location(tables[table].name), {dataset, tables[table], size, span}});
  }
}

bool BatchReader::next(std::vector<EventId>& events, std::span<EventBatch> tables) {
  const bool more = leader_.next(tables[0]);
  events.resize(tables[0].events());
  for (std::size_t event = 0; event < events.size(); ++event) {
    events[event] = event_at(tables[0].table, tables[0].offsets[event]);
  }
  for (std::size_t number = 0; number < followers_.size(); ++number) {
    follow(events, followers_[number], tables[number + 1]);
  }
  return more;
}

void BatchReader::follow(const std::vector<EventId>& events, Follower& follower, EventBatch& batch) const {
  auto& [location, reader] = follower;
  const std::optional<EventId> waiting = reader.next_among(events, batch);
  if (!waiting) return;
  const std::size_t rows_done = batch.first_row + batch.table.rows();
  if (leader_.has_read(*waiting)) {
    throw RowError(location, rows_done, "event",
                   fmt::format("{} comes earlier in {}. Sort both tables by event, so that their orders agree: "
                               "kreco convert --group-events IN OUT",
                               waiting->text(), leader_location_));
  }
  if (events.empty()) {
    throw RowError(location, rows_done, "event",
                   fmt::format("{} has no rows in {}", waiting->text(), leader_location_));
  }
}

}  // namespace kreco::io
