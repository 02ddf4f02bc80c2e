#pragma once

// A few events, repeated under new numbers until they fill a machine.

#include "kreco/core/io/memory_dataset.hpp"

namespace kreco::apps {

/// The events 1 to `events`, then the same again with the next numbers, so many `times` in all.
struct Repetition {
  std::size_t events;
  std::size_t times = 1;
};

void append_repeated(const io::Table& table, const Repetition& repetition, io::MemoryDataset& dataset);

/// Of the tables' names, columns and bits. It is that of the first repeat alone if all are alike, and else no repeat's.
std::string checksum_of(const io::MemoryDataset& dataset, const Repetition& repetition);

}  // namespace kreco::apps
