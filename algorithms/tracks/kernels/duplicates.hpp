#pragma once

// The rules by which the cleaning tells duplicates, among an event's tracks that have been ranked.

#include "kreco/core/math/segmented_sort.hpp"
#include "kreco/tracks/kernels/steps.hpp"

namespace kreco::tracks {

inline constexpr int nobody = Kokkos::Experimental::finite_max_v<int>;

/// Sized by an event's hits plus its links.
struct CleaningSpace {
  int size;
  int* first;
  int* second;
  // For the tracks that take part, which have at least three links each.
  int* rows;
  int* ranked;
  float* scores;
  float* rough_ranks;
  SortSpace sort;

  KRECO_INLINE CleaningSpace(Arena& arena, int count)
      : size(count),
        first(arena.take<int>(count)),
        second(arena.take<int>(count)),
        rows(arena.take<int>(count / 3 + 1, lane_count)),
        ranked(arena.take<int>(count / 3 + 1)),
        scores(arena.take<float>(count / 3 + 1, lane_count)),
        rough_ranks(arena.take<float>(count / 3 + 1, lane_count)),
        sort(arena, count / 3 + 1) {}
};

/// One event. Its tracks go by their rows in the batch, and its hits and links count from its first.
struct EventTracks {
  const Team& team;
  const Tracks& tracks;
  const int* hit_rows;
  const int* first_links;
  int first_hit;
  int hits;
  int first_link;

  [[nodiscard]] KRECO_INLINE int length(int row) const { return tracks.n_hits(row); }
  [[nodiscard]] KRECO_INLINE int link(int row, int order) const { return first_links[row] - first_link + order; }
  [[nodiscard]] KRECO_INLINE int hit_of(int link) const { return hit_rows[first_link + link] - first_hit; }
  [[nodiscard]] KRECO_INLINE int hit(int row, int order) const { return hit_of(link(row, order)); }
  [[nodiscard]] KRECO_INLINE bool is_kept(int row) const { return tracks.quality(row) == 1; }

  KRECO_INLINE void mark(int row, Cleaned reason) const {
    tracks.cleaned(row) = reason;
    tracks.quality(row) = 0;
  }

  /// The same for a kept track if `applies`, without a branch.
  KRECO_INLINE void mark_if(bool applies, int row, Cleaned reason) const {
    tracks.cleaned(row) = static_cast<int>(applies) * reason;
    tracks.quality(row) = static_cast<int>(!applies);
  }

  /// Whether the hit is among the track's first `count`.
  [[nodiscard]] KRECO_INLINE bool holds(int row, int count, int wanted) const {
    bool found = false;
    for (int order = 0; order < count; ++order) found |= hit(row, order) == wanted;
    return found;
  }

  /// Leaves in `best` the best rank of the kept tracks that hold each hit. rank_of(n) gives the n-th of `count`.
  template <class RankOf>
  KRECO_INLINE void claim_hits(const int* ranked, int count, int* best, const RankOf& rank_of) const {
    for_each(team, hits, [=](int hit) { best[hit] = nobody; });
    for_each(team, count, [&](int n) {
      const int rank = rank_of(n);
      if (!is_kept(ranked[rank])) return;
      for (int order = 0; order < length(ranked[rank]); ++order) lower_to(team, best[hit(ranked[rank], order)], rank);
    });
  }
};

/// CMS's rule has two passes of one kind. Each track claims some places, and yields if a better one has claimed any,
/// whether or not that one yields too. A lone thread meets the better ones first, and so needs no pass for the claims.
/// claims_of(row, claim) calls claim(place). yields_to(row, the best rival's row) gives 0 to spare the track, else 1.
template <class ClaimsOf, class YieldsTo>
KRECO_INLINE void contest(const EventTracks& event, const int* ranked, int count, int* best, int places,
                          const ClaimsOf& claims_of, const YieldsTo& yields_to) {
  const Team& team = event.team;
  const bool is_alone = is_solo(team);
  for_each(team, places, [=](int place) { best[place] = nobody; });
  if (!is_alone) {
    for_each(team, count,
             [&](int rank) { claims_of(ranked[rank], [&](int place) { Kokkos::atomic_min(best + place, rank); }); });
  }
  for_each(team, count, [&](int rank) {
    int rival = rank;
    claims_of(ranked[rank], [&](int place) {
      const int first = min(best[place], rank);
      if (is_alone) best[place] = first;
      rival = min(rival, first);
    });
    event.mark_if((static_cast<int>(rival < rank) & yields_to(ranked[rank], ranked[rival])) != 0, ranked[rank],
                  duplicate);
  });
}

/// The first: a track yields to any better one that has one of its doublets.
KRECO_INLINE void clean_by_doublets(const EventTracks& event, const CleaningSpace& space, int count) {
  int* const slots = space.first;  // a hash table of doublets, each as its first link
  const int size = space.size;
  const bool is_alone = is_solo(event.team);
  const auto slot_of = [&](int link) {
    const int inner = event.hit_of(link);
    const int outer = event.hit_of(link + 1);
    const unsigned hash = (inner * 0x85ebca6bU + outer) * 0x9e3779b9U;
    for (int slot = static_cast<int>(std::uint64_t{hash} * size >> 32);; slot = slot + 1 == size ? 0 : slot + 1) {
      const int found = is_alone ? slots[slot] : Kokkos::atomic_compare_exchange(slots + slot, -1, link);
      // One comparison for "vacant or the same", since a host cannot predict which.
      const int held = found + ((link + 1) & found >> 31);
      if (is_alone) slots[slot] = held;
      if (((event.hit_of(held) ^ inner) | (event.hit_of(held + 1) ^ outer)) == 0) return slot;
    }
  };
  for_each(event.team, size, [=](int slot) { slots[slot] = -1; });
  const auto doublets_of = [&](int row, const auto& claim) {
    for (int link = event.link(row, 0), last = link + event.length(row) - 1; link < last; ++link) claim(slot_of(link));
  };
  contest(event, space.ranked, count, space.second, size, doublets_of, [](int, int) { return 1; });
}

/// The second: among the rest, a track yields to a longer one that has one of its hits, and a triplet to any better
/// one.
KRECO_INLINE void clean_by_hits(const EventTracks& event, const CleaningSpace& space, int count) {
  int* const rest = space.rows;
  const int kept = compact(event.team, count, rest, [&](int rank) { return event.is_kept(space.ranked[rank]); });
  for_each(event.team, kept, [&](int n) { rest[n] = space.ranked[rest[n]]; });
  const auto hits_of = [&](int row, const auto& claim) {
    for (int link = event.link(row, 0), end = link + event.length(row); link < end; ++link) claim(event.hit_of(link));
  };
  contest(event, rest, kept, space.second, event.hits, hits_of, [&](int row, int rival) {
    return static_cast<int>(event.length(row) == 3) | static_cast<int>(event.length(rival) > event.length(row));
  });
}

/// For each hit, a linked list of the tracks that hold it and have been kept.
struct Holders {
  const EventTracks& event;
  int* newest;  ///< a link, by hit
  int* next;    ///< by link
  int* row_of;  ///< by link

  KRECO_INLINE void add(int row) const {
    for (int order = 0; order < event.length(row); ++order) {
      const int link = event.link(row, order);
      row_of[link] = row;
      next[link] = newest[event.hit_of(link)];
      newest[event.hit_of(link)] = link;
    }
  }

  [[nodiscard]] KRECO_INLINE bool repeat(int row) const {
    const int allowed = (event.length(row) - 2) / 2;
    // A track with more hits in common than are allowed has one beyond the first `allowed`.
    for (int order = allowed; order < event.length(row); ++order) {
      for (int link = newest[event.hit(row, order)]; link != nobody; link = next[link]) {
        if (allowed == 0 || hits_in_common(row, row_of[link]) > allowed) return true;
      }
    }
    return false;
  }

  [[nodiscard]] KRECO_INLINE int hits_in_common(int row, int other) const {
    int count = 0;
    for (int order = 0; order < event.length(row); ++order) {
      const int hit = event.hit(row, order);
      count += static_cast<int>(event.holds(other, event.length(other), hit) && !event.holds(row, order, hit));
    }
    return count;
  }
};

/// Keeps each track in turn, by rank, unless it repeats one that has been kept.
KRECO_INLINE void clean_greedily(const EventTracks& event, const CleaningSpace& space, int count) {
  const Team& team = event.team;
  const Holders holders{event, space.first, space.first + event.hits, space.second + event.hits};
  for_each(team, event.hits, [&](int hit) { holders.newest[hit] = nobody; });
  if (is_solo(team)) {
    for (int rank = 0; rank < count; ++rank) {
      const int row = space.ranked[rank];
      if (holders.repeat(row)) {
        event.mark(row, duplicate);
      } else {
        holders.add(row);
      }
    }
    return;
  }
  // A team works in rounds. A track need not wait its turn if no open track of better rank has any of its hits.
  int* const best = space.second;
  int* const open = space.rows;
  int* const is_closed = space.sort.first;
  for_each(team, count, [=](int rank) {
    open[rank] = rank;
    is_closed[rank] = 0;
  });
  for (int left = count; left > 0; left = compact(team, count, open, [=](int rank) { return is_closed[rank] == 0; })) {
    for_each(team, left, [&](int n) {
      if (!holders.repeat(space.ranked[open[n]])) return;
      event.mark(space.ranked[open[n]], duplicate);
      is_closed[open[n]] = 1;
    });
    event.claim_hits(space.ranked, left, best, [=](int n) { return open[n]; });
    for_each(team, left, [&](int n) {
      const int row = space.ranked[open[n]];
      for (int order = 0; order < event.length(row); ++order) {
        if (best[event.hit(row, order)] != open[n]) return;
      }
      holders.add(row);
      is_closed[open[n]] = 1;
    });
  }
}

}  // namespace kreco::tracks
