#pragma once

// Loops and counts for the kernels in which a team takes an event. A team of one thread needs no atomics.

#include "kreco/core/math/lane_indices.hpp"
#include "kreco/core/teams/team.hpp"

namespace kreco::candidates {

/// Returns the number as it was.
KRECO_INLINE int add_to(const Team& team, int& number, int amount) {
  if (!is_solo(team)) return Kokkos::atomic_fetch_add(&number, amount);
  number += amount;
  return number - amount;
}

KRECO_INLINE void raise_to(const Team& team, int& number, int bound) {
  if (is_solo(team)) {
    number = max(number, bound);
  } else {
    Kokkos::atomic_max(&number, bound);
  }
}

KRECO_INLINE void fill(const Team& team, int* numbers, int count, int value) {
  for_each(team, count, [=](int item) { numbers[item] = value; });
}

/// for_each, where a body would wait for the memory at addresses_of(item). A lone host thread asks for it in advance,
/// if there are too many items to stay in its cache.
template <class AddressesOf, class Body>
KRECO_INLINE void for_each_scattered(const Team& team, int count, const AddressesOf& addresses_of, const Body& body) {
  constexpr int cached_items = 1 << 15;
  constexpr int lead = 32;
  int done = 0;
  if (!takes_device_routes && is_solo(team) && count > cached_items) {
    for (; done < count - lead; ++done) {
      const auto ahead = addresses_of(done + lead);
      for (std::size_t n = 0; n < ahead.size(); ++n) prefetch(ahead[n]);
      body(done);
    }
  }
  for_each(team, count - done, [&](int item) { body(done + item); });
}

template <class... Values>
KRECO_INLINE Array<const void*, sizeof...(Values)> addresses(const Values*... values) {
  return {values...};
}

/// The bits of a pack's first `count` lanes.
KRECO_INLINE unsigned first_lanes(int count) { return (1U << min(count, int{lane_count})) - 1; }

KRECO_INLINE int count_bits(unsigned bits) { return Kokkos::Experimental::popcount_builtin(bits); }

KRECO_INLINE int lowest_bit(unsigned bits) { return Kokkos::Experimental::countr_zero_builtin(bits); }

KRECO_INLINE float least_lane(Floats x) {
  return fold(x, [](Floats a, Floats b) { return min(a, b); });
}

KRECO_INLINE float greatest_lane(Floats x) {
  return fold(x, [](Floats a, Floats b) { return max(a, b); });
}

struct GroupSortSpace {
  int* starts;   ///< by group, and one more
  int* arrival;  ///< by item
  int* keys;     ///< by item, and a pack more
};

/// Sorts by group, and then by a key that is unique in its group: it calls place(item, position).
/// Groups are short, so an item is ranked by counting the lower keys, mostly in one pack.
template <class GroupOf, class KeyOf, class Place>
KRECO_INLINE void sort_in_groups(const Team& team, int count, int groups, GroupSortSpace space, GroupOf group_of,
                                 KeyOf key_of, Place place) {
  fill(team, space.starts, groups + 1, 0);
  for_each(team, count, [&](int item) { space.arrival[item] = add_to(team, space.starts[group_of(item)], 1); });
  exclusive_sums(team, groups + 1, space.starts, [=](int group) { return space.starts[group]; });
  for_each(team, count,
           [=](int item) { space.keys[space.arrival[item] += space.starts[group_of(item)]] = key_of(item); });
  const auto own_key = [=](int item) { return addresses(space.keys + space.arrival[item]); };
  for_each_scattered(team, count, own_key, [=](int item) {
    const int group = group_of(item);
    const Ints key = space.keys[space.arrival[item]];
    int position = space.starts[group];
    const int* pack = space.keys + position;
    const int* const end = space.keys + space.starts[group + 1];
    for (; pack + lane_count < end; pack += lane_count) position += count_lanes(load(pack) < key);
    place(item, position + count_bits(lane_bits(load(pack) < key) & first_lanes(static_cast<int>(end - pack))));
  });
}

}  // namespace kreco::candidates
