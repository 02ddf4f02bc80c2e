#pragma once

#include "kreco/core/lanes.hpp"

namespace kreco::clusters {

/// The bits of a mask's first `count` lanes.
KRECO_INLINE unsigned lanes_within(Mask mask, int count) {
  return lane_bits(mask) & ((1U << min(count, lane_count)) - 1);
}

/// For values that are not negative: those order as their bits do, which lets a compiler use vector instructions.
KRECO_INLINE float lowest_lane(Floats values) {
  const PerLane<int> bits = unpack(bits_of(values));
  int lowest = bits[0];
  for (int lane = 0; lane < lane_count; ++lane) lowest = min(lowest, bits[lane]);
  return from_bits(lowest);
}

/// Calls visit(n) for each set bit n, lowest first.
template <class Visit>
KRECO_INLINE void for_each_bit(unsigned bits, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(Kokkos::Experimental::countr_zero_builtin(bits));
}

}  // namespace kreco::clusters
