#pragma once

#include "kreco/core/math/lanes.hpp"

namespace kreco::clusters {

/// The bits of a mask's first `count` lanes.
KRECO_INLINE unsigned lanes_within(Mask mask, int count) {
  return lane_bits(mask) & ((1U << min(count, lane_count)) - 1);
}

KRECO_INLINE float lowest_lane(Floats values) {
  return fold(values, [](Floats a, Floats b) { return min(a, b); });
}

KRECO_INLINE float highest_lane(Floats values) {
  return fold(values, [](Floats a, Floats b) { return max(a, b); });
}

/// Calls visit(n) for each set bit n, lowest first.
template <class Visit>
KRECO_INLINE void for_each_bit(unsigned bits, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(Kokkos::Experimental::countr_zero_builtin(bits));
}

}  // namespace kreco::clusters
