#pragma once

// Sorting by integer keys. A lone host thread runs a radix sort, and a larger team the bucket sort of core.

#include <cstdint>
#include <cstring>
#include <limits>

#include "kreco/core/math/segmented_sort.hpp"

namespace kreco::pixels {

/// Stable counting sorts, from the least significant digit to the most.
template <class Counter>
class RadixPasses {
 public:
  RadixPasses(int count, int key_bits) : count_(count) {
    // More counters than keys would cost more to scan than a further pass.
    const int widest = std::clamp(static_cast<int>(std::bit_width(static_cast<unsigned>(count))) + 2, 8, widest_digit);
    passes_ = std::max(divide_up(key_bits, widest), 2);
    digit_bits_ = std::max(divide_up(key_bits, passes_), 3);
  }

  void operator()(const int* keys, int* spare, int* order, int* sorted) {
    if (passes_ == 2) return run<2>(keys, spare, order, sorted);
    if (passes_ == 3) return run<3>(keys, spare, order, sorted);
    run<4>(keys, spare, order, sorted);
  }

 private:
  static constexpr int widest_digit = 12;

  template <int Passes>
  KRECO_STEP void run(const int* __restrict keys, int* spare, int* order, int* __restrict sorted) {
    const int count = count_;
    const int bits = digit_bits_;
    const unsigned mask = (1U << bits) - 1;
    alignas(64) Counter starts[Passes][1 << widest_digit];
    const auto start = [&](int pass, unsigned key) -> Counter& { return starts[pass][key >> (pass * bits) & mask]; };
    for (auto& counters : starts) std::fill_n(counters, mask + 1, 0);
    for (int item = 0; item < count; ++item) {
      KRECO_UNROLL
      for (int pass = 0; pass < Passes; ++pass) ++start(pass, keys[item]);
    }
    for (auto& counters : starts) scan(counters, mask + 1);

    int* to = Passes % 2 == 0 ? spare : order;
    int* from = Passes % 2 == 0 ? order : spare;
    for (int item = 0; item < count; ++item) to[start(0, keys[item])++] = item;
    KRECO_UNROLL
    for (int pass = 1; pass < Passes; ++pass) {
      std::swap(from, to);
      for (int k = 0; k < count; ++k) {
        const int item = from[k];
        const int key = keys[item];
        const unsigned place = start(pass, key)++;
        to[place] = item;
        if (pass + 1 == Passes) sorted[place] = key;
      }
    }
  }

  /// Turns counts into starts. One multiplication gives the running sums of the counters in a 64-bit word.
  static void scan(Counter* counters, unsigned size) {
    static_assert(std::endian::native == std::endian::little);
    constexpr std::uint64_t ones = ~std::uint64_t{0} / std::numeric_limits<Counter>::max();
    constexpr int width = std::numeric_limits<Counter>::digits;
    std::uint64_t total = 0;
    for (unsigned first = 0; first < size; first += 64 / width) {
      std::uint64_t counts = 0;
      std::memcpy(&counts, counters + first, sizeof counts);
      const std::uint64_t starts = ((counts << width) + total) * ones;
      total += counts * ones >> (64 - width);
      std::memcpy(counters + first, &starts, sizeof starts);
    }
  }

  int count_;
  int passes_;
  int digit_bits_;
};

/// For the few keys of a quiet event.
inline void insertion_sort(const int* keys, int count, int* order, int* sorted) {
  for (int item = 0; item < count; ++item) {
    int place = item;
    for (; place > 0 && sorted[place - 1] > keys[item]; --place) {
      sorted[place] = sorted[place - 1];
      order[place] = order[place - 1];
    }
    sorted[place] = keys[item];
    order[place] = item;
  }
}

/// Sorts on one host thread by the keys' lowest `bits`. Any higher bits are the same in all, or else all ones.
inline void sort_alone(const int* keys, int count, int bits, int* spare, int* order, int* sorted) {
  constexpr int most_inserted = 24;
  if (count <= most_inserted) {
    insertion_sort(keys, count, order, sorted);
  } else if (count <= std::numeric_limits<std::uint16_t>::max()) {
    RadixPasses<std::uint16_t>(count, bits)(keys, spare, order, sorted);
  } else {
    RadixPasses<std::uint32_t>(count, bits)(keys, spare, order, sorted);
  }
}

/// The bits that a number needs.
KRECO_INLINE int bits_for(int largest) {
  return Kokkos::Experimental::bit_width_builtin(static_cast<unsigned>(largest));
}

struct KeySort {
  /// `keys` can be read this far before its start and beyond its end.
  static constexpr int margin = 32;

  int* order;  ///< the items, by rising key and then by rising number
  int* keys;   ///< in that order
  SortSpace spare;

  KRECO_INLINE KeySort(Arena& arena, int count)
      : order(arena.take<int>(count, lane_count)),
        keys(arena.take<int>(count, margin)),
        spare(arena, count),
        rounded_(arena.take<float>(count)) {}

  /// The keys are from 0 to 2^bits - 1.
  KRECO_INLINE void sort(const Team& team, const int* unsorted, int count, [[maybe_unused]] int bits) const {
    KOKKOS_IF_ON_HOST((if (is_solo(team)) {
      sort_alone(unsorted, count, bits, spare.first, order, keys);
      return;
    }))
    for_each(team, count, [&](int item) { rounded_[item] = to_float(unsorted[item]); });
    sort_by_value(team, rounded_, count, spare, order,
                  [=](int a, int b) { return unsorted[a] == unsorted[b] ? a < b : unsorted[a] < unsorted[b]; });
    for_each(team, count, [&](int place) { keys[place] = unsorted[order[place]]; });
  }

 private:
  float* rounded_;
};

}  // namespace kreco::pixels
