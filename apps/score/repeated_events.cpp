#include "kreco/apps/score/repeated_events.hpp"

#include "kreco/core/io/output/checksum.hpp"

namespace kreco::apps {
namespace {

std::string checksum_of_repeat(const io::MemoryDataset& dataset, const Repetition& repetition, std::size_t repeat) {
  io::Checksum checksum;
  for (const std::string& name : dataset.tables()) {
    const io::Table& whole = dataset.table(name);
    const std::size_t first = whole.rows() * repeat / repetition.times;
    io::Table own(whole.schema());
    own.append(whole, first, whole.rows() * (repeat + 1) / repetition.times - first);
    if (own.schema().find("event") != nullptr) {
      for (std::uint64_t& event : own.column<std::uint64_t>("event")) event -= repeat * repetition.events;
    }
    for (std::size_t number = 0; const io::Field& field : own.schema().fields) {
      checksum.add(name + "." + field.name);
      checksum.add({reinterpret_cast<const char*>(own.bytes(number++)), own.rows() * field.row_bytes()});
    }
  }
  return checksum.text();
}

}  // namespace

void append_repeated(const io::Table& table, const Repetition& repetition, io::MemoryDataset& dataset) {
  io::Table repeat(table.schema());
  repeat.append(table, 0, table.rows());
  for (std::size_t done = 0; done < repetition.times; ++done) {
    dataset.append(repeat);
    for (std::uint64_t& event : repeat.column<std::uint64_t>("event")) event += repetition.events;
  }
}

std::string checksum_of(const io::MemoryDataset& dataset, const Repetition& repetition) {
  std::string first = checksum_of_repeat(dataset, repetition, 0);
  for (std::size_t repeat = 1; repeat < repetition.times; ++repeat) {
    const std::string later = checksum_of_repeat(dataset, repetition, repeat);
    if (later != first) return io::checksum_of_text(first + later);
  }
  return first;
}

}  // namespace kreco::apps
