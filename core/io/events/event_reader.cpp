#include "kreco/core/io/events/event_reader.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "kreco/core/errors.hpp"

namespace kreco::io {
namespace {

constexpr std::size_t no_row_limit = std::numeric_limits<std::size_t>::max() - 1;

/// The first row from `row` on whose event differs from that of the row before, or `end`.
std::size_t next_change(const Table& table, std::size_t row, std::size_t end) {
  constexpr std::size_t stretch = 32;
  const std::uint64_t* const events = table.column<std::uint64_t>("event").data();
  const std::uint64_t* const runs =
      table.schema().find("run") != nullptr ? table.column<std::uint64_t>("run").data() : events;
  const auto difference = [&, event = events[row - 1], run = runs[row - 1]](std::size_t other) {
    return (events[other] ^ event) | (runs[other] ^ run);
  };
  // Without an early exit, a stretch is vectorised.
  for (; row + stretch <= end; row += stretch) {
    std::uint64_t differences = 0;
    for (std::size_t k = 0; k < stretch; ++k) differences |= difference(row + k);
    if (differences != 0) break;
  }
  while (row < end && difference(row) == 0) ++row;
  return row;
}

}  // namespace

void EventBatch::refer_to(const EventBatch& block, std::size_t first, std::size_t end) {
  const int start = block.offsets[first];
  table.refer_to(block.table, start, block.events() == 0 ? block.table.rows() : block.offsets[end] - start);
  offsets.resize(end - first + 1);
  for (std::size_t event = first; event <= end; ++event) offsets[event - first] = block.offsets[event] - start;
  first_row = block.first_row + start;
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
      is_columnar_(reader_->is_columnar() && schema.find("event") != nullptr),
      left_over_(schema),
      expected_rows_(std::max(size.events ? 0 : size.rows, is_columnar_ ? size.block_rows : 0)),
      rows_done_(span.start.row),
      rows_left_(span.rows),
      knows_end_(span.rows != RowSpan().rows) {
  if (span.start.row > 0) reader_->seek(span.start);
}

std::size_t EventReader::read(Table& table, std::size_t most) {
  const std::size_t wanted = std::min(most, rows_left_);
  if (wanted == 0) return 0;
  const std::size_t count = is_columnar_ ? reader_->read_events(table, wanted) : reader_->read(table, wanted);
  if (knows_end_ && count < wanted) throw InputError(location_ + ": it changed during the run");
  rows_left_ -= count;
  return count;
}

bool EventReader::next(EventBatch& block) {
  constexpr std::size_t most_batches = 16;
  begin(block);
  batch_ends_.clear();
  if (block.table.schema().find("event") == nullptr) return next_rows(block);

  const std::size_t block_rows = is_columnar_ ? size_.block_rows : 0;
  while (add_batch(block)) {
    batch_ends_.push_back(block.events());
    const std::size_t rows = block.offsets.back();
    if (batch_ends_.size() == most_batches || rows + rows / batch_ends_.size() > block_rows) break;
  }
  finish(block);
  return block.events() > 0;
}

std::optional<EventId> EventReader::next_among(std::span<const EventId> events, EventBatch& block) {
  const auto next_event = [&] {
    const std::size_t row = block.offsets.back();
    return has_row(block.table, row) ? std::optional(event_at(block.table, row)) : std::nullopt;
  };
  begin(block);
  std::optional<EventId> waiting = next_event();
  for (const EventId& event : events) {
    if (waiting == event) {
      add_event(block, no_row_limit);
      waiting = next_event();
    } else {
      block.offsets.push_back(block.offsets.back());
    }
  }
  if (waiting && has_read(*waiting)) refuse_return(block, block.offsets.back());
  finish(block);
  return waiting;
}

bool EventReader::next_rows(EventBatch& batch) {
  Table& table = batch.table;
  const std::size_t wanted = size_.events ? *size_.events : size_.rows;
  // In steps, since a reader makes room for all that it is asked for.
  const std::size_t step = table.schema().rows_per_step();
  while (table.rows() < wanted && read(table, std::min(step, wanted - table.rows())) > 0) {
  }
  rows_done_ += table.rows();
  batch_ends_ = {0};
  return table.rows() > 0;
}

void EventReader::begin(EventBatch& block) {
  block.table.resize(0);
  block.table.append_keeping_loans(left_over_, 0, left_over_.rows());
  block.offsets = {0};
  block.first_row = rows_done_;
}

/// Reads on if that is the row after the table's last.
bool EventReader::has_row(Table& table, std::size_t row) {
  constexpr std::size_t least_step = 1024;
  if (row < table.rows()) return true;
  const std::size_t step = std::max({least_step, row / 8, std::max(expected_rows_, row) - row});
  if (!std::in_range<int>(row + step)) {
    throw InputError(location_ + ": a batch would exceed 2^31 rows. Lower launch.batch_events");
  }
  return read(table, step) > 0;
}

/// False at the end.
bool EventReader::add_batch(EventBatch& block) {
  const std::size_t first_event = block.events();
  const std::size_t first_row = block.offsets.back();
  for (std::size_t events = 0; !size_.events || std::cmp_less(events, *size_.events); ++events) {
    const std::size_t rows = block.offsets.back() - first_row;
    const bool may_end = !size_.events && events > 0 && (events % size_.event_multiple == 0 || rows / 4 >= size_.rows);
    if (!add_event(block, may_end ? first_row + size_.rows : no_row_limit)) break;
  }
  return block.events() > first_event;
}

/// Adds the next event, unless there is none or it ends beyond the limit.
bool EventReader::add_event(EventBatch& block, std::size_t row_limit) {
  Table& table = block.table;
  const std::size_t first = block.offsets.back();
  if (first >= row_limit || !has_row(table, first)) return false;
  std::size_t end = first + 1;
  do {
    end = next_change(table, end, std::min(table.rows(), row_limit + 1));
    if (end > row_limit) return false;
    if (end < table.rows()) break;
    check_open_event(block);
  } while (has_row(table, end));

  if (end - first > size_.most_event_rows) refuse_large_event(block, first);
  if (!seen_.insert(event_at(table, first))) refuse_return(block, first);
  block.offsets.push_back(static_cast<int>(end));
  return true;
}

/// Cuts the table after its last whole event.
void EventReader::finish(EventBatch& block) {
  Table& table = block.table;
  const std::size_t end = block.offsets.back();
  const std::size_t surplus = table.rows() - end;
  rows_done_ += end;
  if (is_columnar_) {
    table.resize(end);
    reader_->seek({rows_done_});
    rows_left_ += surplus;
    reader_->read_rest(table);
  } else {
    left_over_.resize(0);
    left_over_.append_keeping_loans(table, end, surplus);
    table.resize(end);
  }
  // What is left over is copied at every batch, so one large event must not make it large.
  expected_rows_ = is_columnar_ ? end + end / 8 : std::min(end, size_.rows);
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

void EventReader::refuse_return(const EventBatch& block, std::size_t row) const {
  throw RowError(location_, block.first_row + row, "event",
                 fmt::format("{} comes back after another. If these rows are another collision's, tell the two apart "
                             "with a run column. If they are not, run kreco convert --group-events IN OUT, with "
                             "--table {} if IN is one CSV file",
                             event_at(block.table, row).text(), block.table.schema().name));
}

void EventReader::refuse_large_event(const EventBatch& batch, std::size_t first) const {
  throw RowError(location_, batch.first_row + first, "event",
                 fmt::format("{} spans over {} rows. A table without this column is one event",
                             event_at(batch.table, first).text(), fmt::group_digits(size_.most_event_rows)));
}

}  // namespace kreco::io
