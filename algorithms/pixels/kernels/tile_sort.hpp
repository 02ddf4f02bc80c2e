#pragma once

// Sorting a tile's pixels by key. Its modules are already in order, and most have few pixels, so a lone thread with
// SIMD lanes sorts one module at a time in its registers.

#include "kreco/core/math/lane_sort.hpp"
#include "kreco/pixels/kernels/key_sort.hpp"
#include "kreco/pixels/kernels/steps.hpp"

namespace kreco::pixels {

/// sort_tile() reads this far beyond the last key.
inline constexpr int key_overrun = 8 * lane_count;

#ifdef KRECO_VECTOR_LANES

class ModuleSort {
 public:
  ModuleSort(const int* keys, int pixel_bits, const KeySort& sorted)
      : keys_(keys), pixel_bits_(pixel_bits), sorted_(sorted) {}

  KRECO_STEP int operator()(const Run* runs, int count) const {
    const int most_short = 1 << min(31 - pixel_bits_, longest_bits);
    const int dropped = KeyLayout::ones(pixel_bits_);
    int live = 0;
    for (int run = 0, begin = 0; run < count; ++run) {
      if (run + 1 < count && runs[run + 1].rank == runs[run].rank) continue;
      const int end = runs[run].place + runs[run].rows - runs[0].place;
      if (end - begin <= most_short) {
        sort_short(begin, end - begin, live, (runs[run].rank - runs[0].rank) << pixel_bits_);
      } else {
        sort_long(begin, end - begin, live);
      }
      const int first = live;
      live += end - begin;
      while (live > first && (sorted_.keys[live - 1] & dropped) == dropped) --live;
      begin = end;
    }
    return live;
  }

 private:
  static constexpr int longest_bits = 10;
  using ShortSort = LaneSort<1 << longest_bits>;
  static_assert(ShortSort::overrun <= key_overrun);

  /// Each value holds a pixel's key within its module, above its number.
  KRECO_INLINE void sort_short(int begin, int count, int to, int module_key) const {
    const int number_bits = 31 - pixel_bits_;
    const int* const keys = keys_ + begin;
    const ShortSort values(count, [=](int first) {
      return ((load(keys + first) << number_bits) & std::numeric_limits<int>::max()) | (lane_numbers() + first);
    });
    int* const sorted_keys = sorted_.keys + to;
    int* const order = sorted_.order + to;
    for (int first = 0; first < count; first += lane_count) {
      store(sorted_keys + first, (values.at(first) >> number_bits) | module_key);
      store(order + first, (values.at(first) & KeyLayout::ones(number_bits)) + begin);
    }
  }

  void sort_long(int begin, int count, int to) const {
    int* const order = sorted_.order + to;
    sort_alone(keys_ + begin, count, pixel_bits_, sorted_.spare.first, order, sorted_.keys + to);
    for (int place = 0; place < count; ++place) order[place] += begin;
  }

  const int* keys_;
  int pixel_bits_;
  KeySort sorted_;
};

#endif

/// Sorts the keys of the runs' rows. It leaves out those of all ones, and returns the number of the others.
KRECO_INLINE int sort_tile(const Team& team, const Run* runs, int count, const int* keys,
                           [[maybe_unused]] int pixel_bits, int key_bits, const KeySort& sorted) {
#ifdef KRECO_VECTOR_LANES
  if (is_solo(team)) return ModuleSort(keys, pixel_bits, sorted)(runs, count);
#endif
  const int rows = runs[count - 1].place + runs[count - 1].rows - runs[0].place;
  sorted.sort(team, keys, rows, key_bits);
  const int live = partition_point(rows, [&](int place) { return sorted.keys[place] != KeyLayout::ones(key_bits); });
  barrier(team);
  return live;
}

}  // namespace kreco::pixels
