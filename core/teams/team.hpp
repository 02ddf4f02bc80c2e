#pragma once

// Loops for a whole team. Every thread must call them, and each ends with the team in step.

#include "kreco/core/math/lanes.hpp"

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

/// Gives all threads the sum of term(item).
template <class Term>
KRECO_INLINE auto sum_over(const Team& team, int count, Term term) {
  decltype(term(0)) total = 0;
  if (is_solo(team)) {
    for (int item = 0; item < count; ++item) total += term(item);
    return total;
  }
  Kokkos::parallel_reduce(
      Kokkos::TeamThreadRange(team, count), [&](int item, decltype(total)& sum) { sum += term(item); }, total);
  team.team_barrier();
  return total;
}

/// Calls `test` for every item, and tells all threads whether any gave true.
template <class Test>
KRECO_INLINE bool for_each_any(const Team& team, int count, Test test) {
  return sum_over(team, count, [&](int item) { return static_cast<int>(test(item)); }) > 0;
}

/// For groups that each have a loop of their own: visit(group, first, step) takes the group's items first,
/// first + step, and so on. Adjacent threads work on one group: the fewer the groups, the more threads.
template <class Visit>
KRECO_INLINE void for_each_group(const Team& team, int groups, const Visit& visit) {
  if (is_solo(team)) {
    for (int group = 0; group < groups; ++group) visit(group, 0, 1);
    return;
  }
  constexpr int least_squad = 16;
  const int squad = max(min(team.team_size(), least_squad), team.team_size() / max(groups, 1));
  const int squads = team.team_size() / squad;
  if (team.team_rank() < squads * squad) {
    for (int group = team.team_rank() / squad; group < groups; group += squads) {
      visit(group, team.team_rank() % squad, squad);
    }
  }
  team.team_barrier();
}

/// Calls place(item, sum of the sizes before it, its size) for every item, and returns the sum of all.
/// An item's size may be asked for twice, but not after the item has been placed.
template <class Size, class Place>
KRECO_INLINE int lay_out(const Team& team, int count, Size size_of, Place place) {
  const auto walk = [&](int begin, int end, int& sum, bool final) {
    for (int item = begin; item < end; ++item) {
      const int size = size_of(item);
      if (final) place(item, sum, size);
      sum += size;
    }
  };
  int total = 0;
  if (is_solo(team)) {
    walk(0, count, total, true);
    return total;
  }
  // A scan across the team costs far more than an item, so a thread takes several. An odd number keeps adjacent
  // threads in different banks of a GPU's scratch, and a small one keeps them in few cache lines.
  const int run = min(divide_up(count, team.team_size()), 7) | 1;
  Kokkos::parallel_scan(
      Kokkos::TeamThreadRange(team, divide_up(count, run)),
      [&](int number, int& sum, bool final) { walk(number * run, min(number * run + run, count), sum, final); }, total);
  team.team_barrier();
  return total;
}

/// Lists, in order, the items that pass `keep`, and returns their number. `kept` has room for `count`.
template <class Keep>
KRECO_INLINE int compact(const Team& team, int count, int* kept, const Keep& keep) {
  if (is_solo(team)) {
    // Writing every item and advancing only for some leaves no branch to mispredict.
    int total = 0;
    for (int item = 0; item < count; ++item) {
      kept[total] = item;
      total += static_cast<int>(keep(item));
    }
    return total;
  }
  return lay_out(
      team, count, [&](int item) { return static_cast<int>(keep(item)); },
      [=](int item, int slot, int size) {
        if (size > 0) kept[slot] = item;
      });
}

/// Fills sums[n] with the sum of the terms before n, and returns the sum of all. The terms may be `sums` themselves.
template <class Term>
KRECO_INLINE int exclusive_sums(const Team& team, int count, int* sums, const Term& term) {
  return lay_out(team, count, term, [=](int item, int sum, int) { sums[item] = sum; });
}

/// Gives all threads the least and the greatest value_of(item). There is at least one item.
template <class ValueOf>
KRECO_INLINE auto extremes(const Team& team, int count, ValueOf value_of) {
  using Value = decltype(value_of(0));
  Kokkos::MinMaxScalar<Value> ends{};
  Kokkos::parallel_reduce(
      Kokkos::TeamThreadRange(team, count),
      [=](int item, Kokkos::MinMaxScalar<Value>& mine) {
        const Value value = value_of(item);
        mine = {mine.min_val < value ? mine.min_val : value, mine.max_val > value ? mine.max_val : value};
      },
      Kokkos::MinMax<Value>(ends));
  return ends;
}

/// compact_packs on one thread. It also moves the kept values of any KeptColumns.
template <class Keep, class... Columns>
KRECO_INLINE int compact_packs_alone(int count, int* kept, Keep keep, Columns... columns) {
  int total = 0;
  const auto append = [&](int first, Mask passing) {
    store(kept + total, set_lanes(lane_bits(passing)) + first);
    (columns.move_pack(first, lane_bits(passing), total), ...);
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
