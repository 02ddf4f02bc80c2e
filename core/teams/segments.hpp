#pragma once

#include <cstddef>
#include <string>

#include "kreco/core/execution.hpp"

namespace kreco {

/// The most rows in any segment. Throws an InputError unless the offsets rise from 0 to `rows`.
int largest_segment(const Exec& exec, const std::string& label, const Offsets& offsets, std::size_t rows);

/// Turns a count for each segment, followed by one spare entry, into offsets. Returns the total.
int counts_to_offsets(const Exec& exec, const std::string& label, const View<int*>& counts);

/// How many of `count` items pass a test that the low ones pass and the high ones fail.
template <class IsLow>
KRECO_INLINE int partition_point(int count, const IsLow& is_low) {
  int low = 0;
  for (; count > 1; count -= count / 2) low += is_low(low + count / 2) ? count / 2 : 0;
  return low + static_cast<int>(count == 1 && is_low(low));
}

/// The segment that holds a row.
KRECO_INLINE int segment_of(const Offsets& offsets, int row) {
  return partition_point(offsets.extent_int(0) - 2, [&](int segment) { return offsets(segment + 1) <= row; });
}

}  // namespace kreco
