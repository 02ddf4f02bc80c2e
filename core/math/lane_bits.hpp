#pragma once

// Ints as sets of bits.

#include "kreco/core/math/lanes.hpp"

namespace kreco {

#ifdef KRECO_VECTOR_LANES

KRECO_INLINE Ints operator|(Ints a, Ints b) { return Ints(a.pack | b.pack); }
/// Each lane by its own count, from 0 to 31.
KRECO_INLINE Ints operator>>(Ints a, Ints counts) { return Ints(a.pack >> counts.pack); }

#endif

/// Calls visit(lane) for each lane whose mask is set, lowest first.
template <class Visit>
KRECO_INLINE void for_each_lane(Mask mask, const Visit& visit) {
  for (unsigned bits = lane_bits(mask); bits != 0; bits &= bits - 1) {
    visit(Kokkos::Experimental::countr_zero_builtin(bits));
  }
}

/// Stores the first `count` lanes, or all if `count` is more.
template <class T, class Pack>
KRECO_INLINE void store_first(T* first, Pack pack, int count) {
  if (count >= lane_count) [[likely]] {
    store(first, pack);
    return;
  }
  const PerLane<T> values = unpack(pack);
  for (int lane = 0; lane < count; ++lane) first[lane] = values[lane];
}

}  // namespace kreco
