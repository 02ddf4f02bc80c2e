#include "kreco/core/io/events/event_reader.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "kreco/core/errors.hpp"

namespace kreco::io {
namespace {

/// The first row from `row` on whose number differs from that of the row before, or `end`.
std::size_t next_change(const std::uint64_t* numbers, std::size_t row, std::size_t end) {
  constexpr std::size_t stretch = 32;
  const std::uint64_t number = numbers[row - 1];
  // Without an early exit, a stretch is vectorised.
  for (; row + stretch <= end; row += stretch) {
    std::uint64_t differences = 0;
    for (std::size_t k = 0; k < stretch; ++k) differences |= numbers[row + k] ^ number;
    if (differences != 0) break;
  }
  while (row < end && numbers[row] == number) ++row;
  return row;
}

}  // namespace

void refuse_large_batch(const std::string& location) {
  throw InputError(location + ": a batch would exceed 2^31 rows. Lower launch.batch_events");
}

EventId event_at(const Table& table, std::size_t row) {
  EventId id{table.column<std::uint64_t>("event")[row]};
  if (table.schema().find("run") != nullptr) id.run = table.column<std::uint64_t>("run")[row];
  return id;
}

EventReader::EventReader(const DatasetReader& dataset, const Schema& schema, BatchSize size, const RowSpan& span)
    : location_(dataset.location(schema.name)),
      reader_(dataset.open(schema)),
      size_(size),
      left_over_(schema),
      rows_done_(span.start.row),
      rows_left_(span.rows),
      knows_end_(span.rows != RowSpan().rows) {
  if (span.start.row > 0) reader_->seek(span.start);
}

std::size_t EventReader::read(Table& table, std::size_t most) {
  const std::size_t wanted = std::min(most, rows_left_);
  const std::size_t count = wanted > 0 ? reader_->read(table, wanted) : 0;
  if (knows_end_ && count < wanted) throw InputError(location_ + ": it changed during the run");
  rows_left_ -= count;
  return count;
}

bool EventReader::next(EventBatch& batch) {
  constexpr std::size_t least_step = 1024;
  Table& table = batch.table;
  table.resize(0);
  batch.offsets = {0};
  batch.first_row = rows_done_;
  if (table.schema().find("event") == nullptr) return next_rows(batch);

  table.append(left_over_, 0, left_over_.rows());
  find_events(batch, 0);
  while (!is_full(batch)) {
    const std::size_t rows = table.rows();
    const std::size_t step = !size_.events && rows < size_.rows ? size_.rows - rows : std::max(least_step, rows / 8);
    if (rows + step > most_batch_rows) refuse_large_batch(location_);
    if (read(table, step) == 0) {
      if (rows > 0) batch.offsets.push_back(static_cast<int>(rows));
      break;
    }
    find_events(batch, rows);
    if (!is_full(batch)) check_open_event(batch);
  }

  const auto end = static_cast<std::size_t>(batch.offsets.back());
  left_over_.resize(0);
  left_over_.append(table, end, table.rows() - end);
  table.resize(end);
  rows_done_ += end;

  for (std::size_t number = 0; number < batch.events(); ++number) {
    const std::size_t row = batch.offsets[number];
    if (batch.offsets[number + 1] - row > size_.most_event_rows) refuse_large_event(batch, row);
    const EventId id = event_at(table, row);
    if (seen_.insert(id)) continue;
    throw RowError(location_, batch.first_row + row, "event",
                   fmt::format("{} comes back after another. If these rows are another collision's, tell the two apart "
                               "with a run column. If they are not, run kreco convert --group-events IN OUT, with "
                               "--table {} if IN is one CSV file",
                               id.text(), table.schema().name));
  }
  return end > 0;
}

bool EventReader::next_rows(EventBatch& batch) {
  Table& table = batch.table;
  const std::size_t wanted = size_.events ? *size_.events : size_.rows;
  // In steps, since a reader makes room for all that it is asked for.
  const std::size_t step = table.schema().rows_per_step();
  while (table.rows() < wanted && read(table, std::min(step, wanted - table.rows())) > 0) {
  }
  rows_done_ += table.rows();
  return table.rows() > 0;
}

bool EventReader::may_end(const EventBatch& batch) const {
  const auto rows = static_cast<std::size_t>(batch.offsets.back());
  return batch.events() > 0 && (batch.events() % size_.event_multiple == 0 || rows / 4 >= size_.rows);
}

bool EventReader::is_full(const EventBatch& batch) const {
  return size_.events ? std::cmp_equal(batch.events(), *size_.events)
                      : may_end(batch) && batch.table.rows() >= size_.rows;
}

/// Adds the ends of the events that are known to be whole, as far as the batch takes them.
void EventReader::find_events(EventBatch& batch, std::size_t from) const {
  const Table& table = batch.table;
  const std::uint64_t* const events = table.column<std::uint64_t>("event").data();
  const std::uint64_t* const runs =
      table.schema().find("run") != nullptr ? table.column<std::uint64_t>("run").data() : nullptr;
  std::size_t event_end = 0;
  for (std::size_t row = std::max<std::size_t>(from, 1); row < table.rows(); ++row) {
    if (row > event_end) event_end = next_change(events, row, table.rows());
    row = runs != nullptr ? next_change(runs, row, event_end) : event_end;
    if (row == table.rows()) return;
    if (size_.events ? is_full(batch) : may_end(batch) && row > size_.rows) return;
    batch.offsets.push_back(static_cast<int>(row));
  }
}

/// Once an event is large, one row tells whether it is too large, and those before that need not fill the memory.
void EventReader::check_open_event(const EventBatch& batch) {
  const std::size_t first = batch.offsets.back();
  const std::size_t rows = batch.table.rows() - first;
  const std::size_t most = size_.most_event_rows;
  if (rows <= most / 100) return;
  if (rows > most || event_ahead(most - rows) == event_at(batch.table, first)) {
    refuse_large_event(batch, first);
  }
}

/// The event of the row that follows so many unread ones, if that can be told. Each call looks at least as far as the
/// last, so a CSV file's lines are passed over once.
std::optional<EventId> EventReader::event_ahead(std::size_t rows) {
  if (!reader_->can_seek()) return std::nullopt;
  const TablePosition here = reader_->position();
  const TablePosition start = farthest_.row > here.row ? farthest_ : here;
  Table row(left_over_.schema());
  try {
    reader_->seek(start.after(here.row + rows - start.row));
    farthest_ = reader_->position();
    reader_->read(row, 1);
  } catch (const InputError&) {
    row.resize(0);  // The fault is for the read that gets there to report.
  }
  reader_->seek(here);
  return row.rows() == 0 ? std::nullopt : std::optional(event_at(row, 0));
}

void EventReader::refuse_large_event(const EventBatch& batch, std::size_t first) const {
  throw RowError(location_, batch.first_row + first, "event",
                 fmt::format("{} spans over {} rows. A table without this column is one event",
                             event_at(batch.table, first).text(), fmt::group_digits(size_.most_event_rows)));
}

}  // namespace kreco::io
