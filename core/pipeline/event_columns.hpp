#pragma once

// The columns of a result that follow from its offsets, and so need not come from the device.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>

#include "kreco/core/io/events/event_reader.hpp"

namespace kreco {

/// Fills `event` of a result in which the batch's event n has the rows from offsets[n] up to offsets[n + 1].
inline void fill_events(const io::EventBatch& batch, std::span<const int> offsets, io::Table& result) {
  const auto numbers = batch.table.column<std::uint64_t>("event");
  const auto events = result.column<std::uint64_t>("event").begin();
  for (std::size_t event = 0; event < batch.events(); ++event) {
    std::fill(events + offsets[event], events + offsets[event + 1], numbers[batch.offsets[event]]);
  }
}

/// Numbers each event's rows from 0.
inline void fill_places(std::span<const int> offsets, std::span<int> places) {
  for (std::size_t event = 0; event + 1 < offsets.size(); ++event) {
    std::iota(places.begin() + offsets[event], places.begin() + offsets[event + 1], 0);
  }
}

}  // namespace kreco
