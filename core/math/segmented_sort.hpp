#pragma once

// Sorting within one segment of a batch, by the team that owns it. A lone host thread sorts short keys. A larger
// team deals the items into buckets and ranks each within its own, or runs Kokkos's sorting network if the buckets come
// out too uneven. The order is total, so all give the same result.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>

#include <Kokkos_NestedSort.hpp>

#include "kreco/core/teams/scratch.hpp"
#include "kreco/core/teams/team.hpp"

namespace kreco {

/// What a sort needs beside its result.
struct SortSpace {
  int* first;
  int* second;

  KRECO_INLINE SortSpace(Arena& arena, int count)
      : first(arena.take<int>(count + 1, lane_count)), second(arena.take<int>(count, lane_count)) {}
};

namespace detail {

template <class Before>
KRECO_INLINE void network_sort(const Team& team, int count, int* order, const Before& before) {
  for_each(team, count, [&](int item) { order[item] = item; });
  const Kokkos::View<int*, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged> items(order, count);
  Kokkos::Experimental::sort_team(team, items, before);
}

/// Sorts by `before`, which agrees with bucket_of(item) between buckets and with `before_in_bucket` inside one.
/// Bucket b then begins at starts[b], and starts[buckets] is `count`.
template <class BucketOf, class Before, class InBucket>
KRECO_INLINE void bucket_sort(const Team& team, int count, int buckets, const BucketOf& bucket_of, int* starts,
                              int* dealt, int* order, const Before& before, const InBucket& before_in_bucket) {
  int* const arrival = order;
  for_each(team, buckets + 1, [&](int bucket) { starts[bucket] = 0; });
  for_each(team, count, [&](int item) { arrival[item] = Kokkos::atomic_fetch_add(starts + bucket_of(item), 1); });
  const float comparisons = sum_over(team, buckets, [&](int bucket) { return square(to_float(starts[bucket])); });
  exclusive_sums(team, buckets + 1, starts, [&](int bucket) { return starts[bucket]; });

  // The network takes about 50 steps an item, each several times dearer than a comparison here.
  constexpr float most_comparisons_per_item = 256.0f;
  if (comparisons > most_comparisons_per_item * to_float(count)) {
    network_sort(team, count, order, before);
    return;
  }
  for_each(team, count, [&](int item) { dealt[starts[bucket_of(item)] + arrival[item]] = item; });
  for_each(team, count, [&](int place) {
    const int item = dealt[place];
    const int bucket = bucket_of(item);
    int rank = starts[bucket];
    for (int other = rank, end = starts[bucket + 1]; other < end; ++other) {
      rank += static_cast<int>(before_in_bucket(dealt[other], item));
    }
    order[rank] = item;
  });
}

/// With 8 lanes or more, a sorting network beats two radix passes up to this length.
inline constexpr int most_sorted_on_lanes = 4096;
/// Only such lanes have it. `values` has a margin of one pack.
void sort_on_lanes(int* values, int count);

/// Sorts entries that hold a quantised value above the item's number, by a network or by two radix passes. Few items
/// then tie on a key, and only those are compared.
class KeySort {
 public:
  static constexpr int widest_digit = 11;

  KeySort(int count, const SortSpace& space)
      : count_(count),
        item_bits_(static_cast<int>(std::bit_width(static_cast<unsigned>(count)))),
        key_bits_(uses_network() ? std::min(2 * widest_digit, 31 - item_bits_)
                                 : 2 * std::min({widest_digit, item_bits_ / 2 + 4, (32 - item_bits_) / 2})),
        entries_(reinterpret_cast<unsigned*>(space.first)),
        half_sorted_(reinterpret_cast<unsigned*>(space.second)) {}

  template <class Before>
  void operator()(const float* values, int* order, const Before& before) const {
    constexpr int shortest = 16;
    static_assert(shortest >= lane_count, "quantise() loads whole packs");
    if (count_ < shortest || key_bits_ == 0 || !quantise(values)) {
      std::iota(order, order + count_, 0);
      std::sort(order, order + count_, before);
      return;
    }
    sort_entries();
    const unsigned item_mask = (1U << item_bits_) - 1;
    std::transform(entries_, entries_ + count_, order,
                   [=](unsigned entry) { return static_cast<int>(entry & item_mask); });
    sort_equal_keys(order, before);
  }

 private:
  [[nodiscard]] bool uses_network() const { return lane_count >= 8 && count_ <= most_sorted_on_lanes; }

  void sort_entries() const {
    if constexpr (lane_count >= 8) {
      if (uses_network()) {
        sort_on_lanes(reinterpret_cast<int*>(entries_), count_);
        return;
      }
    }
    scatter();
  }

  /// False if the range of the values does not allow it.
  bool quantise(const float* values) const {
    const int count = count_;
    Floats lows = values[0];
    Floats highs = values[0];
    for (int first = 0; first < count; first += lane_count) {
      const Floats pack = load(values + min(first, count - lane_count));
      lows = min(lows, pack);
      highs = max(highs, pack);
    }
    const PerLane<float> low = unpack(lows);
    const PerLane<float> high = unpack(highs);
    const float least = *std::min_element(low.data(), low.data() + lane_count);
    const float range = *std::max_element(high.data(), high.data() + lane_count) - least;
    const float scale = to_float((1 << key_bits_) - 2) / range;
    if (!is_finite(range) || !is_finite(scale)) return false;
    const int shift = item_bits_;
    for (int item = 0; item < count; ++item) {
      entries_[item] = static_cast<int>((values[item] - least) * scale) << shift | item;
    }
    return true;
  }

  void scatter() const {
    const int digits = 1 << key_bits_ / 2;
    const auto low_digit = [shift = item_bits_, digits](unsigned entry) { return entry >> shift & (digits - 1); };
    const auto high_digit = [shift = item_bits_ + key_bits_ / 2](unsigned entry) { return entry >> shift; };
    const std::span entries(entries_, count_);
    const std::span half_sorted(half_sorted_, count_);

    // The two digits' counters lie side by side, so that one scan serves both.
    struct alignas(8) Starts {
      unsigned low;
      unsigned high;
    };
    std::array<Starts, 1 << widest_digit> starts;
    std::fill_n(starts.begin(), digits, Starts{0, 0});
    for (const unsigned entry : entries) {
      ++starts[low_digit(entry)].low;
      ++starts[high_digit(entry)].high;
    }
    std::uint64_t total = 0;
    for (int digit = 0; digit < digits; ++digit) {
      total += std::bit_cast<std::uint64_t>(std::exchange(starts[digit], std::bit_cast<Starts>(total)));
    }
    for (const unsigned entry : entries) half_sorted[starts[low_digit(entry)].low++] = entry;
    for (const unsigned entry : half_sorted) entries[starts[high_digit(entry)].high++] = entry;
  }

  template <class Before>
  void sort_equal_keys(int* order, const Before& before) const {
    const int* const entries = reinterpret_cast<const int*>(entries_);
    int* const ties = reinterpret_cast<int*>(half_sorted_);
    const int count = compact_packs_alone(count_ - 1, ties, [entries, shift = item_bits_](int first) {
      return (load(entries + first) >> shift) == (load(entries + first + 1) >> shift);
    });
    for (int tie = 0; tie < count; ++tie) {
      int* const run = order + ties[tie];
      while (tie + 1 < count && ties[tie + 1] == ties[tie] + 1) ++tie;
      int* const last = order + ties[tie] + 1;
      if (last > run + 1) {
        std::sort(run, last + 1, before);
      } else {
        const int swap = before(*last, *run) ? *run ^ *last : 0;
        *run ^= swap;
        *last ^= swap;
      }
    }
  }

  int count_;
  int item_bits_;
  int key_bits_;
  unsigned* entries_;
  unsigned* half_sorted_;
};

/// Counts and moves whole runs of one label: item by item, each count would wait for the one before.
inline void counting_sort(const int* labels, int count, int groups, const SortSpace& space, int* offsets, int* order) {
  int* const run_starts = space.first;
  int* const sorted_runs = space.second;
  const int runs = compact_packs_alone(count, run_starts, [=](int first) {
    return !(load(labels + first) == load(labels + first - 1)) || lane_numbers() + first == 0;
  });
  run_starts[runs] = count;
  std::fill_n(offsets, groups + 2, 0);
  for (int run = 0; run < runs; ++run) ++offsets[labels[run_starts[run]]];
  std::exclusive_scan(offsets, offsets + groups + 1, offsets, 0);
  for (int run = 0; run < runs; ++run) sorted_runs[offsets[labels[run_starts[run]]]++] = run;

  std::fill_n(offsets, groups + 2, 0);
  for (int k = 0, place = 0; k < runs; ++k) {
    const int start = run_starts[sorted_runs[k]];
    const int length = run_starts[sorted_runs[k] + 1] - start;
    for (int done = 0; done < length; done += lane_count) store(order + place + done, lane_numbers() + (start + done));
    place += length;
    offsets[labels[start] + 1] = place;
  }
  // An empty group ends where the one before it does.
  std::partial_sum(offsets, offsets + groups + 2, offsets, [](int a, int b) { return max(a, b); });
}

}  // namespace detail

/// Fills `order` with 0 ... count - 1 by rising value. No value is NaN; tie(a, b) totally orders those that are equal.
template <class Tie>
KRECO_INLINE void sort_by_value(const Team& team, const float* values, int count, const SortSpace& space, int* order,
                                const Tie& tie) {
  const auto before = [&](int a, int b) { return values[a] == values[b] ? tie(a, b) : values[a] < values[b]; };
  KOKKOS_IF_ON_HOST((if (is_solo(team)) {
    detail::KeySort(count, space)(values, order, before);
    return;
  }))
  if (count == 0) return;
  const Kokkos::MinMaxScalar<float> ends = extremes(team, count, [=](int item) { return values[item]; });
  const float scale = to_float(count) / (ends.max_val - ends.min_val);
  // An empty or infinite range gives NaN or 0 here, and so one bucket.
  const auto bucket_of = [=](int item) {
    return min(static_cast<int>(min(max((values[item] - ends.min_val) * scale, 0.0f), 0x1p30f)), count - 1);
  };
  // Two items that faulty input leaves tied must still get a rank each.
  const auto ranks_before = [&](int a, int b) {
    return values[a] == values[b] ? a != b && (a < b ? !tie(b, a) : tie(a, b)) : values[a] < values[b];
  };
  detail::bucket_sort(team, count, count, bucket_of, space.first, space.second, order, before, ranks_before);
}

/// Groups items by label, keeping their order: group g is order[offsets[g]] up to order[offsets[g + 1]].
/// Labels run from 0 to `groups`, and that last one collects the unwanted. `offsets` has room for groups + 2;
/// `labels` and `order` have a margin of one pack.
KOKKOS_INLINE_FUNCTION void group_by_label(const Team& team, const int* labels, int count, int groups,
                                           const SortSpace& space, int* offsets, int* order) {
  KOKKOS_IF_ON_HOST((if (is_solo(team)) {
    detail::counting_sort(labels, count, groups, space, offsets, order);
    return;
  }))
  detail::bucket_sort(
      team, count, groups + 1, [=](int item) { return labels[item]; }, offsets, space.second, order,
      [=](int a, int b) { return labels[a] == labels[b] ? a < b : labels[a] < labels[b]; },
      [](int a, int b) { return a < b; });
}

}  // namespace kreco
