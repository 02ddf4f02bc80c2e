#pragma once

// Numbers the distinct doublets of an event's triplets by their outer site.

#include "kreco/candidates/kernels/counting.hpp"
#include "kreco/candidates/kernels/graph.hpp"

namespace kreco::candidates {

struct DoubletNumbering {
  static constexpr int vacant = -1;

  const Team& team;
  const Graph& graph;
  int hits;
  const Triplet* triplets;
  int count;
  int* table;       ///< free, with four numbers a triplet
  int* outer_site;  ///< by doublet
  int* doublet_of;  ///< by half: triplet n has the halves 2 n and 2 n + 1

  /// Fills the last two, and the graph's `first_doublet` and `inner_site`. `up` becomes 1 where a chain may begin, and
  /// else 0. Returns the number of doublets.
  [[nodiscard]] KRECO_INLINE int number() const {
    const int doublets = is_solo(team) ? number_alone() : number_together();
    for_each(team, hits + 1, [&](int site) { graph.first_doublet[site] = table[graph.first_doublet[site]]; });
    return doublets;
  }

  [[nodiscard]] KRECO_INLINE int inner_of(int half) const { return triplets[half >> 1].site(half & 1); }
  [[nodiscard]] KRECO_INLINE int outer_of(int half) const { return triplets[half >> 1].site((half & 1) + 1); }
  [[nodiscard]] KRECO_INLINE int starts(int half) const { return triplets[half >> 1].starts(half & 1); }

  // Both ways give each outer site some slots of the table, from its `first_doublet` on, and leave in each slot the
  // number of doublets before it.

  /// The halves are taken by outer site, so one is new unless its inner site's latest doublet ends there too.
  [[nodiscard]] KRECO_INLINE int number_alone() const {
    int* const next_slot = graph.first_doublet + 1;
    fill(team, graph.first_doublet, hits + 1, 0);
    for (const Triplet* triplet = triplets; triplet != triplets + count; ++triplet) {
      ++next_slot[triplet->site(1)];
      ++next_slot[triplet->site(2)];
    }
    exclusive_sums(team, hits, next_slot, [=](int site) { return next_slot[site]; });
    for_each(team, count, [*this, next_slot](int n) {
      const Triplet triplet = triplets[n];
      table[next_slot[triplet.site(1)]++] = 2 * n;
      table[next_slot[triplet.site(2)]++] = 2 * n + 1;
    });

    int* const latest = graph.uses;  // by inner site: the first slot of its latest doublet
    fill(team, latest, hits, vacant);
    int doublets = 0;
    const auto far_apart = [&](int slot) { return addresses(triplets + (table[slot] >> 1), doublet_of + table[slot]); };
    for_each_scattered(team, 2 * count, far_apart, [&](int slot) {
      const int half = table[slot];
      const int inner = inner_of(half);
      const int outer = outer_of(half);
      // There is no branch: the next doublet overwrites what a repeat leaves.
      graph.up[doublets] = starts(half);
      graph.inner_site[doublets] = inner;
      outer_site[doublets] = outer;
      table[slot] = doublets;
      const int is_new = static_cast<int>(latest[inner] < graph.first_doublet[outer]);
      latest[inner] = max(latest[inner], slot & -is_new);
      doublet_of[half] = table[latest[inner]];
      doublets += is_new;
    });
    return table[2 * count] = doublets;
  }

  /// Each outer site has a hash table of its inner sites, and the slots in use are then numbered in order.
  [[nodiscard]] KRECO_INLINE int number_together() const {
    int* const first_slot = graph.first_doublet;
    fill(team, first_slot, hits + 1, 0);
    for_each(team, 2 * count, [&](int half) { add_to(team, first_slot[outer_of(half)], 2); });
    const int slots = exclusive_sums(team, hits + 1, first_slot, [=](int site) { return first_slot[site]; });
    fill(team, table, slots + 1, vacant);
    for_each(team, 2 * count,
             [&](int half) { doublet_of[half] = insert(inner_of(half), first_slot + outer_of(half)); });
    const int doublets =
        exclusive_sums(team, slots + 1, table, [&](int slot) { return static_cast<int>(table[slot] != vacant); });
    for_each(team, 2 * count, [&](int half) {
      const int doublet = doublet_of[half] = table[doublet_of[half]];
      // The halves of one doublet all write the same.
      graph.up[doublet] = starts(half);
      graph.inner_site[doublet] = inner_of(half);
      outer_site[doublet] = outer_of(half);
    });
    return doublets;
  }

  /// Returns the site's slot, from bounds[0] up to bounds[1].
  [[nodiscard]] KRECO_INLINE int insert(int inner, const int* bounds) const {
    constexpr unsigned golden_ratio = 0x9e3779b9;
    int slot = bounds[0] + static_cast<int>(std::uint64_t{inner * golden_ratio} * (bounds[1] - bounds[0]) >> 32);
    for (;; slot = slot + 1 == bounds[1] ? bounds[0] : slot + 1) {
      const int held = Kokkos::atomic_compare_exchange(table + slot, int{vacant}, inner);
      if (held == vacant || held == inner) return slot;
    }
  }
};

}  // namespace kreco::candidates
