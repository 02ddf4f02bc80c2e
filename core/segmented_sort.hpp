#pragma once

// Sorting within one segment of a batch, by the team that owns it. A lone host thread counts and scatters, in linear
// time; a larger team runs Kokkos's sorting network. The order is total, so both give the same result.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>

#include <Kokkos_NestedSort.hpp>

#include "kreco/core/scratch.hpp"
#include "kreco/core/team.hpp"

namespace kreco {

/// What sort_by_value needs beside its result.
struct SortSpace {
  int* keys;
  int* half_sorted;

  KRECO_INLINE SortSpace(Arena& arena, int count) : keys(arena.take<int>(count)), half_sorted(arena.take<int>(count)) {}
};

namespace detail {

template <class Before>
KRECO_INLINE void network_sort(const Team& team, int count, int* order, const Before& before) {
  for_each(team, count, [&](int item) { order[item] = item; });
  const Kokkos::View<int*, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged> items(order, count);
  Kokkos::Experimental::sort_team(team, items, before);
}

/// Maps the values, in order, onto the integers below `bins`. False if their range does not allow it.
inline bool quantise(const float* values, int count, int bins, int* keys) {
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
  const float scale = static_cast<float>(bins - 2) / range;
  if (!is_finite(range) || !is_finite(scale)) return false;
  for (int item = 0; item < count; ++item) keys[item] = static_cast<int>((values[item] - least) * scale);
  return true;
}

/// Two radix passes over quantised values leave few items that share a key, and only those are compared.
template <class Before>
void radix_sort(const float* values, int count, const SortSpace& space, int* order, const Before& before) {
  constexpr int shortest = 16;
  constexpr int widest_digit = 11;
  static_assert(shortest >= lane_count, "quantise() loads whole packs");
  const int digit_bits = min(widest_digit, static_cast<int>(std::bit_width(static_cast<unsigned>(count))) / 2 + 4);
  const int digits = 1 << digit_bits;
  const int* keys = space.keys;
  if (count < shortest || !quantise(values, count, digits * digits, space.keys)) {
    std::iota(order, order + count, 0);
    std::sort(order, order + count, before);
    return;
  }

  std::array<int, 1 << widest_digit> low_start;
  std::array<int, 1 << widest_digit> high_start;
  std::fill_n(low_start.begin(), digits, 0);
  std::fill_n(high_start.begin(), digits, 0);
  for (int item = 0; item < count; ++item) {
    const int key = keys[item];
    ++low_start[key & (digits - 1)];
    ++high_start[key >> digit_bits];
  }
  for (int digit = 0, low = 0, high = 0; digit < digits; ++digit) {
    low += std::exchange(low_start[digit], low);
    high += std::exchange(high_start[digit], high);
  }
  int* const half_sorted = space.half_sorted;
  for (int item = 0; item < count; ++item) half_sorted[low_start[keys[item] & (digits - 1)]++] = item;
  for (int place = 0; place < count; ++place) {
    const int item = half_sorted[place];
    order[high_start[keys[item] >> digit_bits]++] = item;
  }

  for (int place = 1; place < count; ++place) {
    const int key = keys[order[place]];
    if (key != keys[order[place - 1]]) continue;
    int* const run = order + place - 1;
    while (place + 1 < count && keys[order[place + 1]] == key) ++place;
    std::sort(run, order + place + 1, before);
  }
}

inline void counting_sort(const int* labels, int count, int groups, int* offsets, int* order) {
  // Counts are kept one place up, where the scatter turns each group's start into the next one's.
  std::fill_n(offsets, groups + 2, 0);
  int* const next_place = offsets + 1;
  for (int item = 0; item < count; ++item) ++next_place[labels[item]];
  std::exclusive_scan(next_place, next_place + groups + 1, next_place, 0);
  for (int item = 0; item < count; ++item) order[next_place[labels[item]]++] = item;
}

}  // namespace detail

/// Fills `order` with 0 ... count - 1 by rising value. No value is NaN; tie(a, b) totally orders those that are equal.
template <class Tie>
KRECO_INLINE void sort_by_value(const Team& team, const float* values, int count,
                                [[maybe_unused]] const SortSpace& space, int* order, const Tie& tie) {
  const auto before = [&](int a, int b) { return values[a] == values[b] ? tie(a, b) : values[a] < values[b]; };
  KOKKOS_IF_ON_HOST((if (is_solo(team)) {
    detail::radix_sort(values, count, space, order, before);
    return;
  }))
  detail::network_sort(team, count, order, before);
}

/// Groups items by label, keeping their order: group g is order[offsets[g]] up to order[offsets[g + 1]].
/// Labels run from 0 to `groups`, and that last one collects the unwanted. `offsets` has room for groups + 2.
KOKKOS_INLINE_FUNCTION void group_by_label(const Team& team, const int* labels, int count, int groups, int* offsets,
                                           int* order) {
  KOKKOS_IF_ON_HOST((if (is_solo(team)) {
    detail::counting_sort(labels, count, groups, offsets, order);
    return;
  }))
  detail::network_sort(team, count, order,
                       [&](int a, int b) { return labels[a] == labels[b] ? a < b : labels[a] < labels[b]; });
  for_each(team, count + 1, [&](int place) {
    const int previous = place == 0 ? -1 : labels[order[place - 1]];
    const int current = place == count ? groups + 1 : labels[order[place]];
    for (int group = previous + 1; group <= current; ++group) offsets[group] = place;
  });
}

}  // namespace kreco
