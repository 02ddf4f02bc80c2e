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
  int* open_links;
  int* ranked_hits;
  // For the tracks that take part, which have at least three links each.
  int* rows;
  int* ranked;
  int* ranked_links;
  float* scores;
  float* rough_ranks;
  SortSpace sort;

  KRECO_INLINE CleaningSpace(Arena& arena, int count)
      : size(count),
        first(arena.take<int>(count)),
        second(arena.take<int>(count, lane_count)),
        open_links(arena.take<int>(count, lane_count)),
        ranked_hits(arena.take<int>(count)),
        rows(arena.take<int>(count / 3 + 1, lane_count)),
        ranked(arena.take<int>(count / 3 + 1)),
        ranked_links(arena.take<int>(count / 3 + 1)),
        scores(arena.take<float>(count / 3 + 1, lane_count)),
        rough_ranks(arena.take<float>(count / 3 + 1, lane_count)),
        sort(arena, count / 3 + 1) {}
};

/// One event. Its tracks go by their rows in the batch.
struct EventTracks {
  const Team& team;
  const Tracks& tracks;
  const int* hit_rows;
  const int* first_links;
  int first_hit;
  int hits;

  [[nodiscard]] KRECO_INLINE int length(int row) const { return tracks.n_hits(row); }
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
};

/// For a track that takes part, and so has at least three links. A loop over all would be too short for a host.
template <class Visit>
KRECO_INLINE void for_each_order(int length, const Visit& visit) {
  KRECO_UNROLL
  for (int order = 0; order < 3; ++order) visit(order);
  for (int order = 3; order < length; ++order) visit(order);
}

/// The tracks that take part go by their ranks. Their hits are copied in that order, so that the rules find them in
/// the cache. Hits count from the event's first, and links from the best track's.
struct RankedTracks {
  const EventTracks& event;
  int count;
  const int* rows;
  const int* first_links;  ///< and one more
  const int* hits;         ///< by link

  KRECO_INLINE RankedTracks(const EventTracks& its_event, const CleaningSpace& space, int its_count)
      : event(its_event),
        count(its_count),
        rows(space.ranked),
        first_links(space.ranked_links),
        hits(space.ranked_hits) {
    const EventTracks from = event;
    lay_out(
        from.team, count, [&](int rank) { return from.length(space.ranked[rank]); },
        [&](int rank, int link, int length) {
          const int* const hit_rows = from.hit_rows + from.first_links[space.ranked[rank]];
          for_each_order(length,
                         [&](int order) { space.ranked_hits[link + order] = hit_rows[order] - from.first_hit; });
          if (rank == 0) space.ranked_links[0] = 0;
          space.ranked_links[rank + 1] = link + length;
        });
  }

  [[nodiscard]] KRECO_INLINE int begin(int rank) const { return first_links[rank]; }
  [[nodiscard]] KRECO_INLINE int end(int rank) const { return first_links[rank + 1]; }
  [[nodiscard]] KRECO_INLINE int length(int rank) const { return end(rank) - begin(rank); }

  template <class Visit>
  KRECO_INLINE void for_each_link(int rank, const Visit& visit) const {
    for_each_order(length(rank), [&, first = begin(rank)](int order) { visit(first + order); });
  }

  /// Whether one of the links from `first` up to `last` has this hit.
  [[nodiscard]] KRECO_INLINE bool hold(int first, int last, int hit) const {
    bool found = false;
    for (int link = first; link < last; ++link) found |= hits[link] == hit;
    return found;
  }

  /// Leaves in `best` the best rank that holds each hit, among so many `ranks` of tracks that are still kept.
  KRECO_INLINE void claim_hits(const int* ranks, int claimants, int* best) const {
    for_each(event.team, event.hits, [=](int hit) { best[hit] = nobody; });
    for_each(event.team, claimants, [&](int n) {
      const int rank = ranks[n];
      if (!event.is_kept(rows[rank])) return;
      for_each_link(rank, [&](int link) { lower_to(event.team, best[hits[link]], rank); });
    });
  }
};

/// Gives each link the first that begins the same doublet, or itself if it ends a track. In each round the first link
/// in a slot of a hash table answers for those of its own doublet, and the others try again with another hash. So no
/// branch depends on the hits.
KRECO_INLINE void find_first_doublets(const RankedTracks& ranked, const CleaningSpace& space, int* firsts) {
  const Team& team = ranked.event.team;
  const int links = ranked.begin(ranked.count);
  const int* const hits = ranked.hits;
  int* const open = space.open_links;
  int* const table = space.first;
  for_each(team, links, [=](int link) { firsts[link] = nobody; });
  for_each(team, ranked.count, [&](int rank) { firsts[ranked.end(rank) - 1] = ranked.end(rank) - 1; });
  for (unsigned factor = 0x85ebca6bU;; factor *= 0xc2b2ae35U) {
    const int left = compact_packs(team, links, open, [=](int first) { return load(firsts + first) == int{nobody}; });
    if (left == 0) return;
    const int slots = left + min(left, space.size - left);
    const auto slot_of = [=](int link) -> int& {
      const unsigned hash = (hits[link] * factor + hits[link + 1]) * 0x9e3779b9U;
      return table[std::uint64_t{hash} * slots >> 32];
    };
    if (is_solo(team)) {
      for (int n = left - 1; n >= 0; --n) slot_of(open[n]) = open[n];
    } else {
      for_each(team, slots, [=](int slot) { table[slot] = nobody; });
      for_each(team, left, [=](int n) { Kokkos::atomic_min(&slot_of(open[n]), open[n]); });
    }
    for_each(team, left, [=](int n) {
      const int link = open[n];
      const int first = slot_of(link);
      const int differs = static_cast<int>(((hits[first] ^ hits[link]) | (hits[first + 1] ^ hits[link + 1])) != 0);
      firsts[link] = first | (nobody & -differs);
    });
  }
}

/// CMS's rule has two passes, in which a track yields to a better one whether or not that one yields too. In the first
/// they have a doublet in common.
KRECO_INLINE void clean_by_doublets(const RankedTracks& ranked, const CleaningSpace& space) {
  int* const firsts = space.second;
  find_first_doublets(ranked, space, firsts);
  for_each(ranked.event.team, ranked.count, [&](int rank) {
    int first = nobody;
    ranked.for_each_link(rank, [&](int link) { first = min(first, firsts[link]); });
    ranked.event.mark_if(first < ranked.begin(rank), ranked.rows[rank], duplicate);
  });
}

/// The second: among the rest, a track yields to a longer one that has one of its hits, and a triplet to any better
/// one.
KRECO_INLINE void clean_by_hits(const RankedTracks& ranked, const CleaningSpace& space) {
  const EventTracks& event = ranked.event;
  int* const rest = space.rows;
  int* const best = space.second;
  const int kept = compact(event.team, ranked.count, rest, [&](int rank) { return event.is_kept(ranked.rows[rank]); });
  ranked.claim_hits(rest, kept, best);
  for_each(event.team, kept, [&](int n) {
    const int rank = rest[n];
    int rival = rank;
    ranked.for_each_link(rank, [&](int link) { rival = min(rival, best[ranked.hits[link]]); });
    const bool yields = ranked.length(rank) == 3 ? rival < rank : ranked.length(rival) > ranked.length(rank);
    event.mark_if(yields, ranked.rows[rank], duplicate);
  });
}

/// For each hit, a linked list of the tracks that hold it and have been kept.
struct Holders {
  const RankedTracks& ranked;
  int* newest;   ///< a link, by hit
  int* next;     ///< by link
  int* rank_of;  ///< by link

  KRECO_INLINE void add(int rank) const {
    for (int link = ranked.begin(rank), end = ranked.end(rank); link < end; ++link) {
      rank_of[link] = rank;
      next[link] = newest[ranked.hits[link]];
      newest[ranked.hits[link]] = link;
    }
  }

  [[nodiscard]] KRECO_INLINE bool repeat(int rank) const {
    const int allowed = (ranked.length(rank) - 2) / 2;
    if (allowed == 0) {
      const int* const hits = ranked.hits + ranked.begin(rank);
      return min(min(newest[hits[0]], newest[hits[1]]), newest[hits[2]]) != nobody;
    }
    // A track with more hits in common than are allowed has one beyond the first `allowed`.
    for (int own = ranked.begin(rank) + allowed; own < ranked.end(rank); ++own) {
      for (int link = newest[ranked.hits[own]]; link != nobody; link = next[link]) {
        if (hits_in_common(rank, rank_of[link]) > allowed) return true;
      }
    }
    return false;
  }

  [[nodiscard]] KRECO_INLINE int hits_in_common(int rank, int other) const {
    int count = 0;
    for (int link = ranked.begin(rank); link < ranked.end(rank); ++link) {
      const int hit = ranked.hits[link];
      count += static_cast<int>(ranked.hold(ranked.begin(other), ranked.end(other), hit)) &
               static_cast<int>(!ranked.hold(ranked.begin(rank), link, hit));
    }
    return count;
  }
};

/// Keeps each track in turn, by rank, unless it repeats one that has been kept.
KRECO_INLINE void clean_greedily(const RankedTracks& ranked, const CleaningSpace& space) {
  const EventTracks& event = ranked.event;
  const Team& team = event.team;
  const int count = ranked.count;
  const Holders holders{ranked, space.first, space.first + event.hits, space.second + event.hits};
  for_each(team, event.hits, [&](int hit) { holders.newest[hit] = nobody; });
  if (is_solo(team)) {
    for (int rank = 0; rank < count; ++rank) {
      if (holders.repeat(rank)) {
        event.mark(ranked.rows[rank], duplicate);
      } else {
        holders.add(rank);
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
      if (!holders.repeat(open[n])) return;
      event.mark(ranked.rows[open[n]], duplicate);
      is_closed[open[n]] = 1;
    });
    ranked.claim_hits(open, left, best);
    for_each(team, left, [&](int n) {
      for (int link = ranked.begin(open[n]); link < ranked.end(open[n]); ++link) {
        if (best[ranked.hits[link]] != open[n]) return;
      }
      holders.add(open[n]);
      is_closed[open[n]] = 1;
    });
  }
}

}  // namespace kreco::tracks
