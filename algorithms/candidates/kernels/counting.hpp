#pragma once

// Loops and counts for the kernels in which a team takes an event. A team of one thread needs no atomics.

#include "kreco/core/math/lane_bits.hpp"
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

/// Gives each item a slot among those of its group, in no fixed order, and calls put(item, slot). Group g then has the
/// slots from starts[g] up to starts[g + 1].
template <class GroupOf, class Put>
KRECO_INLINE void deal_into_groups(const Team& team, int count, int groups, int* starts, GroupOf group_of, Put put) {
  int* const next = starts + 1;
  fill(team, starts, groups + 1, 0);
  for_each(team, count, [&](int item) { add_to(team, next[group_of(item)], 1); });
  exclusive_sums(team, groups, next, [=](int group) { return next[group]; });
  for_each(team, count, [&](int item) { put(item, add_to(team, next[group_of(item)], 1)); });
}

/// How many of the numbers are below a bound. It may read a pack beyond them, and is quickest if they fit in one.
KRECO_INLINE int count_below(const int* numbers, int count, int bound) {
  int below = 0;
  for (; count > lane_count; count -= lane_count, numbers += lane_count) below += count_lanes(load(numbers) < bound);
  return below + count_bits(lanes_within(load(numbers) < bound, count));
}

}  // namespace kreco::candidates
