#pragma once

#include "kreco/core/lanes.hpp"

namespace kreco::clusters {

/// The bits of a mask's first `count` lanes.
KRECO_INLINE unsigned lanes_within(Mask mask, int count) {
  return lane_bits(mask) & ((1U << min(count, lane_count)) - 1);
}

KRECO_INLINE float lowest_lane(Floats values) {
  PerLane<float> lanes = unpack(values);
  KRECO_UNROLL
  for (int half = lane_count / 2; half > 0; half /= 2) {
    KRECO_UNROLL
    for (int lane = 0; lane < half; ++lane) lanes[lane] = min(lanes[lane], lanes[lane + half]);
  }
  return lanes[0];
}

/// Calls visit(n) for each set bit n, lowest first.
template <class Visit>
KRECO_INLINE void for_each_bit(unsigned bits, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(Kokkos::Experimental::countr_zero_builtin(bits));
}

}  // namespace kreco::clusters
