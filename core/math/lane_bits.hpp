#pragma once

// Masks and integers as sets of bits.

#include "kreco/core/math/lanes.hpp"

namespace kreco {

#ifdef KRECO_VECTOR_LANES

KRECO_INLINE Ints operator|(Ints a, Ints b) { return Ints(a.pack | b.pack); }
/// Each lane by its own count, from 0 to 31.
KRECO_INLINE Ints operator>>(Ints a, Ints counts) { return Ints(a.pack >> counts.pack); }

#endif

KRECO_INLINE int count_bits(unsigned bits) { return Kokkos::Experimental::popcount_builtin(bits); }

KRECO_INLINE int lowest_bit(unsigned bits) { return Kokkos::Experimental::countr_zero_builtin(bits); }

/// Calls visit(n) for each set bit n, lowest first.
template <class Visit>
KRECO_INLINE void for_each_bit(unsigned bits, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(lowest_bit(bits));
}

/// The bits of a pack's first `count` lanes.
KRECO_INLINE unsigned first_lanes(int count) { return (1U << min(count, int{lane_count})) - 1; }

/// Those of them that the mask has.
KRECO_INLINE unsigned lanes_within(Mask mask, int count) { return lane_bits(mask) & first_lanes(count); }

}  // namespace kreco
