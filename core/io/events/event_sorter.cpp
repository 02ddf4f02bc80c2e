#include "kreco/core/io/events/event_sorter.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace kreco::io {

EventSorter::EventSorter(const Schema& schema, Path output, std::size_t memory) : output_(std::move(output)) {
  for (const Field& field : schema.fields) {
    if (numbers_events(field)) {
      if (field.type != Type::uint64 || field.width != 1) throw std::logic_error(field.name + " has another type");
      (field.name == run_field().name ? run_offset_ : event_offset_) = record_bytes_;
    }
    record_bytes_ += field_bytes_.emplace_back(field.row_bytes());
  }
  // Sorting holds each record twice, and its rank.
  block_bytes_ = (memory / (2 * record_bytes_ + sizeof(Ranked)) + 1) * record_bytes_;
  unsorted_.reserve(block_bytes_);
}

void EventSorter::add(const Table& table) {
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (unsorted_.size() == block_bytes_) spill();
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
    Block& block = blocks_[earliest];
    for (std::size_t field = 0; field < field_bytes_.size(); block.next += field_bytes_[field++]) {
      std::memcpy(table.bytes(field, first + count), &block.records[block.next], field_bytes_[field]);
    }
    offer(earliest);
  }
  table.resize(first + count);
  return count;
}

EventSorter::Key EventSorter::key_at(const char* record) const {
  Key key;
  if (run_offset_) std::memcpy(&key.first, record + *run_offset_, sizeof key.first);
  if (event_offset_) std::memcpy(&key.second, record + *event_offset_, sizeof key.second);
  return key;
}

std::vector<char> EventSorter::take_sorted() {
  std::vector<Ranked> order;
  order.reserve(unsorted_.size() / record_bytes_);
  for (std::size_t at = 0; at < unsorted_.size(); at += record_bytes_) order.emplace_back(key_at(&unsorted_[at]), at);
  std::ranges::sort(order);
  std::vector<char> sorted;
  sorted.reserve(unsorted_.size());
  for (const auto& [key, at] : order) sorted.insert(sorted.end(), &unsorted_[at], &unsorted_[at] + record_bytes_);
  unsorted_.clear();
  return sorted;
}

void EventSorter::spill() {
  if (!spilled_) {
    const bool is_folder = std::filesystem::is_directory(output_);
    const Path& hidden = scratch_.emplace(is_folder ? output_ / "sorted_rows" : output_, Staging::Kind::file).path();
    spilled_.emplace(hidden, output_);
    unspilled_.open(hidden, std::ios::binary);
  }
  const std::vector<char> sorted = take_sorted();
  spilled_->write({sorted.data(), sorted.size()});  // NOLINT(bugprone-unchecked-optional-access): made above
  const std::uint64_t begin = blocks_.empty() ? 0 : blocks_.back().file_end;
  blocks_.push_back({{}, 0, begin, begin + sorted.size()});
}

void EventSorter::start_merging() {
  is_merging_ = true;
  if (spilled_) spilled_->close();
  blocks_.push_back({take_sorted()});
  unsorted_.shrink_to_fit();
  for (std::size_t block = 0; block < blocks_.size(); ++block) offer(block);
}

/// Enters a block's next record, if it has one, among the candidates for the next row.
void EventSorter::offer(std::size_t block) {
  auto& [records, next, file_next, file_end] = blocks_[block];
  if (next == records.size()) {
    if (file_next == file_end) return;
    const std::size_t portion = (block_bytes_ / blocks_.size() / record_bytes_ + 1) * record_bytes_;
    records.resize(std::min<std::uint64_t>(portion, file_end - file_next));
    unspilled_.seekg(static_cast<std::streamoff>(file_next));
    if (!unspilled_.read(records.data(), std::ssize(records))) {
      throw std::runtime_error(output_.string() + ": cannot read back the sorted rows");
    }
    file_next += records.size();
    next = 0;
  }
  heads_.emplace(key_at(&records[next]), block);
}

}  // namespace kreco::io
