#pragma once

#include "kreco/core/execution.hpp"

namespace kreco::clusters {

/// A word whose lowest `count` bits are set, from 1 to 32 of them.
KRECO_INLINE unsigned lowest_bits(int count) { return ~0U >> (32 - count); }

/// Calls visit(n) for each set bit n, lowest first.
template <class Visit>
KRECO_INLINE void for_each_bit(unsigned bits, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(Kokkos::Experimental::countr_zero_builtin(bits));
}

}  // namespace kreco::clusters
