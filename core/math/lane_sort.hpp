#pragma once

// Batcher's bitonic sorting network on packs of ints, for lists of up to a few hundred. Each merge first compares
// mirrored places, so every comparison puts the lower value first, and those with a place beyond the end can be left
// out.

#include <bit>
#include <limits>
#include <utility>

#include "kreco/core/math/lanes.hpp"

#ifdef KRECO_VECTOR_LANES

namespace kreco {
namespace detail::network {

/// The compiler's own vector, whose shuffles it can choose. Kokkos SIMD has none.
using Pack = int __attribute__((vector_size(lane_count * sizeof(int))));
using AllLanes = std::make_integer_sequence<int, lane_count>;

/// Lane n is lane From[n] of the two packs side by side.
template <int... From>
KRECO_INLINE Pack shuffle(Pack a, Pack b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, From...);
#else
  return __builtin_shuffle(a, b, Pack{From...});
#endif
}

/// Lane n gets lane n ^ Bits.
template <int Bits, int... Lane>
KRECO_INLINE Pack exchanged(Pack x, std::integer_sequence<int, Lane...>) {
  return shuffle<(Lane ^ Bits)...>(x, x);
}

/// Orders each lane n with lane n ^ Bits.
template <int Bits, int... Lane>
KRECO_INLINE Pack order_lanes(Pack x, std::integer_sequence<int, Lane...> lanes) {
  const Pack other = exchanged<Bits>(x, lanes);
  return shuffle<(Lane < (Lane ^ Bits) ? Lane : Lane + lane_count)...>(x < other ? x : other, x < other ? other : x);
}

KRECO_INLINE void order_packs(Pack& low, Pack& high) {
  const Pack a = low;
  const Pack b = high;
  low = a < b ? a : b;
  high = a < b ? b : a;
}

/// `high` stays mirrored, which the steps that follow allow.
KRECO_INLINE void order_mirrored(Pack& low, Pack& high) {
  high = exchanged<lane_count - 1>(high, AllLanes{});
  order_packs(low, high);
}

/// Sorts each group of `Size` places, of which there are `Packs` packs in all, provided that it is bitonic.
template <int Size, int Packs>
KRECO_INLINE void sort_bitonic(Pack* packs) {
  if constexpr (Size > 1) {
    constexpr int half = Size / 2 / lane_count;
    KRECO_UNROLL
    for (int k = 0; k < Packs; ++k) {
      if constexpr (half == 0) {
        packs[k] = order_lanes<Size / 2>(packs[k], AllLanes{});
      } else if ((k & half) != 0) {
        order_packs(packs[k - half], packs[k]);
      }
    }
    sort_bitonic<Size / 2, Packs>(packs);
  }
}

/// Sorts each group of `Size` places.
template <int Size, int Packs>
KRECO_INLINE void sort_groups(Pack* packs) {
  if constexpr (Size > 1) {
    sort_groups<Size / 2, Packs>(packs);
    constexpr int size = Size / lane_count;
    KRECO_UNROLL
    for (int k = 0; k < Packs; ++k) {
      if constexpr (size <= 1) {
        packs[k] = order_lanes<Size - 1>(packs[k], AllLanes{});
      } else if ((k & size / 2) != 0) {
        order_mirrored(packs[k ^ (size - 1)], packs[k]);
      }
    }
    sort_bitonic<Size / 2, Packs>(packs);
  }
}

/// This many packs stay in registers.
inline constexpr int block = 8;

template <int Packs, class Source>
KRECO_INLINE void sort_in_registers(Pack* packs, int first, const Source& pack_at) {
  Array<Pack, Packs> held;
  KRECO_UNROLL
  for (int k = 0; k < Packs; ++k) held[k] = pack_at(first + k);
  sort_groups<std::bit_ceil(unsigned{Packs}) * lane_count, Packs>(held.data());
  KRECO_UNROLL
  for (int k = 0; k < Packs; ++k) packs[first + k] = held[k];
}

/// Merges sorted blocks. `count` is a multiple of `block`.
inline void merge_blocks(Pack* packs, int count) {
  for (int size = 2 * block; size / 2 < count; size *= 2) {
    for (int middle = size / 2; middle < count; middle += size) {
      const int end = min(middle + size / 2, count);
      for (int k = middle; k < end; ++k) order_mirrored(packs[k ^ (size - 1)], packs[k]);
      for (int half = size / 4; half >= block; half /= 2) {
        for (int first = middle - size / 2 + half; first < end; first += 2 * half) {
          for (int k = first; k < min(first + half, end); ++k) order_packs(packs[k - half], packs[k]);
        }
      }
      for (int first = middle - size / 2; first < end; first += block) {
        Array<Pack, block> held;
        KRECO_UNROLL
        for (int k = 0; k < block; ++k) held[k] = packs[first + k];
        sort_bitonic<block * lane_count, block>(held.data());
        KRECO_UNROLL
        for (int k = 0; k < block; ++k) packs[first + k] = held[k];
      }
    }
  }
}

}  // namespace detail::network

/// Sorts up to `Capacity` ints.
template <int Capacity>
class LaneSort {
 public:
  /// ints_at(first) gives the pack of values from `first` on. It is called for up to `overrun` places beyond `count`.
  template <class Source>
  KRECO_INLINE LaneSort(int count, const Source& ints_at) {
    using namespace detail::network;
    const auto pack_at = [&](int k) {
      const int first = k * lane_count;
      return __builtin_bit_cast(
          Pack, select(lane_numbers() + first < count, ints_at(first), std::numeric_limits<int>::max()));
    };
    const int packs = divide_up(count, lane_count);
    if (packs <= 2) {
      sort_in_registers<2>(packs_.data(), 0, pack_at);
    } else if (packs <= 4) {
      sort_in_registers<4>(packs_.data(), 0, pack_at);
    } else {
      int done = 0;
      for (; done < packs; done += block) sort_in_registers<block>(packs_.data(), done, pack_at);
      if (done > block) merge_blocks(packs_.data(), done);
    }
  }

  static constexpr int overrun = detail::network::block * lane_count;

  /// The sorted values from `first` on, which is a multiple of the lanes. Those beyond the count are the largest int.
  [[nodiscard]] KRECO_INLINE Ints at(int first) const { return __builtin_bit_cast(Ints, packs_[first / lane_count]); }

 private:
  static_assert(Capacity % overrun == 0);
  Array<detail::network::Pack, Capacity / lane_count> packs_;
};

}  // namespace kreco

#endif
