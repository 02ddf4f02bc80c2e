#pragma once

// Connected components of sorted keys. Four of a pixel's eight neighbours come before it: three in the column before,
// whose keys are adjacent, and the one in the row before.
//
//     column before   own column
//           A           above
//           B           pixel
//           C
//
// A pixel takes one of them as its parent. B touches the other three, and A touches `above`, so one parent is enough
// unless C has fired with A or `above` but without B. Only those pixels, a few in a thousand, need a union.

#include "kreco/core/teams/segments.hpp"
#include "kreco/core/teams/union_find.hpp"
#include "kreco/pixels/kernels/key_sort.hpp"
#include "kreco/pixels/kernels/keys.hpp"

namespace kreco::pixels {

class Neighbours {
 public:
  /// The keys rise, may repeat, and have KeySort's margins.
  KRECO_INLINE Neighbours(const Team& team, int* keys, int count, int stride)
      : keys_(keys), count_(count), stride_(stride) {
    for_each(team, KeySort::margin, [=](int k) {
      keys[-1 - k] = Kokkos::Experimental::finite_min_v<int>;
      keys[count + k] = Kokkos::Experimental::finite_max_v<int>;
    });
  }

  /// Labels each pixel with its cluster, numbering those in the order of their first pixels, and returns their number.
  /// All three arrays have room for a pack more.
  KRECO_INLINE int label(const Team& team, int* labels, int* parents, int* spare) const {
    int* const is_junction = labels;
    choose_parents(team, parents, is_junction);
    const int junctions = compact_packs(team, count_, spare, [=](int first) { return load(is_junction + first) > 0; });
    for_each(team, junctions, [&](int k) { unite_around(spare[k], parents, is_junction[spare[k]]); });
    return is_solo(team) ? number_alone(parents, labels) : number_together(team, parents, labels, spare);
  }

 private:
  static constexpr int steps_per_round = lane_count > 1 ? 6 : 2;
  static constexpr int farthest = 4 * steps_per_round;
  static_assert(farthest + 2 <= KeySort::margin);

  /// The last key that is at most some limit, and the key before it.
  struct Last {
    Ints place;
    Ints key;
    Ints key_before;
  };

  /// Few pixels lie between a pixel and its neighbours, so the lanes step back from their own together.
  [[nodiscard]] KRECO_INLINE Last last_up_to(int first, Ints limit, Mask is_pixel) const {
    const int* next = keys_ + first - 1;
    Last last{lane_numbers() + (first - 1), load(next), load(next - 1)};
    for (;;) {
      Ints steps = 0;
      KRECO_UNROLL
      for (int k = 0; k < steps_per_round; ++k, --next) {
        const Mask is_beyond = load(next) > limit;
        steps = increment(steps, is_beyond);
        last.key = select(is_beyond, load(next - 1), last.key);
        last.key_before = select(is_beyond, load(next - 2), last.key_before);
      }
      last.place = last.place - steps;
      if (!any(load(next) > limit && is_pixel)) return last;
      if (any(load(keys_ + first - farthest) > limit && is_pixel)) return search_up_to(first, limit, is_pixel);
    }
  }

  /// The same in a crowded column: search for the first lane's place, and count on from there for the others.
  [[nodiscard]] KRECO_INLINE Last search_up_to(int first, Ints limit, Mask is_pixel) const {
    const int least_limit = unpack(limit)[0];
    int begin = first;
    for (int reach = 8 * farthest; begin > 0 && keys_[begin] > least_limit; reach *= 2) begin -= min(reach, begin);
    int next = begin + partition_point(first - begin, [&](int k) { return keys_[begin + k] <= least_limit; });
    Last last{next - 1, keys_[next - 1], keys_[next - 2]};
    while (any(keys_[next] < limit + 1 && is_pixel)) {
      KRECO_UNROLL
      for (int k = 0; k < lane_count; ++k, ++next) {
        const Mask is_within = keys_[next] < limit + 1;
        last = {increment(last.place, is_within), select(is_within, keys_[next], last.key),
                select(is_within, last.key, last.key_before)};
      }
    }
    return last;
  }

  /// A junction is marked by the place of its C, plus one, and any other pixel by 0.
  KRECO_STEP void choose_parents(const Team& team, int* parents, int* junctions) const {
    for_each_pack(team, count_, [*this, parents, junctions](int first) {
      const Ints place = lane_numbers() + first;
      const Mask is_pixel = place < count_;
      const Ints key = load(keys_ + first);
      const Ints previous = load(keys_ + first - 1);
      const Ints b = key - stride_;
      const Last last = last_up_to(first, b + 1, is_pixel);
      const Mask follows = previous > key - 2;  // `above`, or a repeat of the pixel itself
      const Ints parent = select(last.key > b - 2, last.place, select(follows, place - 1, place));
      const Mask is_junction = last.key > b && !(last.key_before == b) && (follows || last.key_before > b - 2);
      store(parents + first, parent);
      store(junctions + first, select(is_junction, last.place + 1, 0));
    });
  }

  /// Joins a junction with the rest of its neighbours, which come just before it and just before `end`.
  KRECO_INLINE void unite_around(int pixel, int* parents, int end) const {
    const int key = keys_[pixel];
    if (keys_[pixel - 1] == key) return;  // its first repeat does the work, and has the same parent
    const UnionFind forest(parents);
    if (keys_[pixel - 1] == key - 1) forest.unite(pixel, pixel - 1);
    for (int other = end - 2; keys_[other] >= key - stride_ - 1; --other) forest.unite(pixel, other);
  }

  /// A parent comes before its child, so one pass reaches every root.
  KRECO_STEP int number_alone(const int* parents, int* labels) const {
    int clusters = 0;
    for (int pixel = 0, count = count_; pixel < count; ++pixel) {
      const int parent = parents[pixel];
      labels[pixel] = clusters;
      labels[pixel] = labels[parent];
      clusters += static_cast<int>(parent == pixel);
    }
    return clusters;
  }

  KRECO_INLINE int number_together(const Team& team, int* parents, int* labels, int* roots) const {
    for_each(team, count_, [&](int pixel) { roots[pixel] = UnionFind(parents).root(pixel); });
    int* const numbers = parents;
    const int clusters = exclusive_sums(team, count_, numbers, [=](int pixel) { return int{roots[pixel] == pixel}; });
    for_each(team, count_, [=](int pixel) { labels[pixel] = numbers[roots[pixel]]; });
    return clusters;
  }

  const int* keys_;
  int count_;
  int stride_;
};

}  // namespace kreco::pixels
