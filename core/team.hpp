#pragma once

// Loops for a whole team. Every thread must call them, and each ends with the team in step.

#include "kreco/core/lanes.hpp"

namespace kreco {

/// A team of one thread, the default on a host, needs no barriers and can take a sequential route.
KRECO_INLINE bool is_solo(const Team& team) { return team.team_size() == 1; }

KRECO_INLINE void barrier(const Team& team) {
  if (!is_solo(team)) team.team_barrier();
}

/// Lowers a number that the team's other threads may be lowering too. Threads call it on their own.
KRECO_INLINE void lower_to(const Team& team, int& number, int bound) {
  if (is_solo(team)) {
    number = min(number, bound);
  } else {
    Kokkos::atomic_min(&number, bound);
  }
}

template <class Body>
KRECO_INLINE void for_each(const Team& team, int count, const Body& body) {
  Kokkos::parallel_for(Kokkos::TeamThreadRange(team, count), body);
  barrier(team);
}

/// Calls body(first) for each pack of items. The last pack may reach beyond `count`.
template <class Body>
KRECO_INLINE void for_each_pack(const Team& team, int count, const Body& body) {
  for_each(team, divide_up(count, lane_count), [&](int pack) { body(pack * lane_count); });
}

/// Calls `test` for every item, and tells all threads whether any gave true.
template <class Test>
KRECO_INLINE bool for_each_any(const Team& team, int count, Test test) {
  int passed = 0;
  if (is_solo(team)) {
    for (int item = 0; item < count; ++item) passed += static_cast<int>(test(item));
    return passed > 0;
  }
  Kokkos::parallel_reduce(
      Kokkos::TeamThreadRange(team, count), [&](int item, int& sum) { sum += test(item) ? 1 : 0; }, passed);
  team.team_barrier();
  return passed > 0;
}

/// Lists, in order, the items that pass `keep`, and returns their number. `kept` has room for `count`.
template <class Keep>
KRECO_INLINE int compact(const Team& team, int count, int* kept, const Keep& keep) {
  int total = 0;
  if (is_solo(team)) {
    // Writing every item and advancing only for some leaves no branch to mispredict.
    for (int item = 0; item < count; ++item) {
      kept[total] = item;
      total += static_cast<int>(keep(item));
    }
    return total;
  }
  Kokkos::parallel_scan(
      Kokkos::TeamThreadRange(team, count),
      [&](int item, int& slot, bool final) {
        if (!keep(item)) return;
        if (final) kept[slot] = item;
        ++slot;
      },
      total);
  team.team_barrier();
  return total;
}

/// Fills sums[n] with the sum of the terms before n, and returns the sum of all.
template <class Term>
KRECO_INLINE int exclusive_sums(const Team& team, int count, int* sums, const Term& term) {
  int total = 0;
  const auto step = [&](int item, int& sum, bool final) {
    if (final) sums[item] = sum;
    sum += term(item);
  };
  if (is_solo(team)) {
    for (int item = 0; item < count; ++item) step(item, total, true);
    return total;
  }
  Kokkos::parallel_scan(Kokkos::TeamThreadRange(team, count), step, total);
  team.team_barrier();
  return total;
}

/// compact_packs on one thread.
template <class Keep>
KRECO_INLINE int compact_packs_alone(int count, int* kept, Keep keep) {
  int total = 0;
  const auto append = [&](int first, Mask passing) {
    store(kept + total, set_lanes(lane_bits(passing)) + first);
    total += count_lanes(passing);
  };
  int first = 0;
  for (; first + lane_count <= count; first += lane_count) append(first, keep(first));
  if (first < count) append(first, keep(first) && lane_numbers() < count - first);
  return total;
}

/// compact with a test of whole packs: keep(first) gives a Mask, and may read a pack beyond `count`.
/// `kept` has room for a pack more.
template <class Keep>
KRECO_INLINE int compact_packs(const Team& team, int count, int* kept, const Keep& keep) {
  if (is_solo(team)) return compact_packs_alone(count, kept, keep);
  return compact(team, count, kept, [&](int item) { return (lane_bits(keep(item)) & 1U) != 0; });
}

}  // namespace kreco
