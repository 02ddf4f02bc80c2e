#include "kreco/core/io/events/event_sorter.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace kreco::io {

EventSorter::EventSorter(const Schema& schema, Path output, std::size_t memory) : output_(std::move(output)) {
  const Field* const event = schema.find(event_field().name);
  if (event == nullptr || event->type != event_field().type) throw std::logic_error(schema.name + " has no events");
  for (const Field& field : schema.fields) {
    if (&field == event) event_offset_ = record_bytes_;
    record_bytes_ += field_bytes_.emplace_back(field.row_bytes());
  }
  // Sorting holds each record twice, and its rank.
  run_bytes_ = (memory / (2 * record_bytes_ + sizeof(Ranked)) + 1) * record_bytes_;
  unsorted_.reserve(run_bytes_);
}

void EventSorter::add(const Table& table) {
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (unsorted_.size() == run_bytes_) spill();
    for (std::size_t field = 0; field < field_bytes_.size(); ++field) {
      const auto* const value = reinterpret_cast<const char*>(table.bytes(field)) + row * field_bytes_[field];
      unsorted_.insert(unsorted_.end(), value, value + field_bytes_[field]);
    }
  }
}

std::size_t EventSorter::read(Table& table, std::size_t most) {
  if (!is_merging_) start_merging();
  const std::size_t first = table.rows();
  table.resize(first + most);
  std::size_t count = 0;
  for (; count < most && !heads_.empty(); ++count) {
    const std::size_t earliest = heads_.top().second;
    heads_.pop();
    Run& run = runs_[earliest];
    for (std::size_t field = 0; field < field_bytes_.size(); run.next += field_bytes_[field++]) {
      std::memcpy(table.bytes(field, first + count), &run.records[run.next], field_bytes_[field]);
    }
    offer(earliest);
  }
  table.resize(first + count);
  return count;
}

std::uint64_t EventSorter::event_at(const char* record) const {
  std::uint64_t event = 0;
  std::memcpy(&event, record + event_offset_, sizeof event);
  return event;
}

std::vector<char> EventSorter::take_sorted() {
  std::vector<Ranked> order;
  order.reserve(unsorted_.size() / record_bytes_);
  for (std::size_t at = 0; at < unsorted_.size(); at += record_bytes_) order.emplace_back(event_at(&unsorted_[at]), at);
  std::ranges::sort(order);
  std::vector<char> sorted;
  sorted.reserve(unsorted_.size());
  for (const auto& [event, at] : order) sorted.insert(sorted.end(), &unsorted_[at], &unsorted_[at] + record_bytes_);
  unsorted_.clear();
  return sorted;
}

void EventSorter::spill() {
  if (!spilled_) {
    const bool is_folder = std::filesystem::is_directory(output_);
    const Path& hidden = scratch_.emplace(is_folder ? output_ / "runs" : output_, Staging::Kind::file).path();
    spilled_.emplace(hidden, output_);
    unspilled_.open(hidden, std::ios::binary);
  }
  const std::vector<char> sorted = take_sorted();
  spilled_->write({sorted.data(), sorted.size()});
  const std::uint64_t begin = runs_.empty() ? 0 : runs_.back().file_end;
  runs_.push_back({{}, 0, begin, begin + sorted.size()});
}

void EventSorter::start_merging() {
  is_merging_ = true;
  if (spilled_) spilled_->close();
  runs_.push_back({take_sorted()});
  unsorted_.shrink_to_fit();
  for (std::size_t run = 0; run < runs_.size(); ++run) offer(run);
}

/// Enters a run's next record, if it has one, among the candidates for the next row.
void EventSorter::offer(std::size_t run) {
  auto& [records, next, file_next, file_end] = runs_[run];
  if (next == records.size()) {
    if (file_next == file_end) return;
    const std::size_t share = (run_bytes_ / runs_.size() / record_bytes_ + 1) * record_bytes_;
    records.resize(std::min<std::uint64_t>(share, file_end - file_next));
    unspilled_.seekg(static_cast<std::streamoff>(file_next));
    if (!unspilled_.read(records.data(), std::ssize(records))) {
      throw std::runtime_error(output_.string() + ": cannot read back the sorted rows");
    }
    file_next += records.size();
    next = 0;
  }
  heads_.emplace(event_at(&records[next]), run);
}

}  // namespace kreco::io
