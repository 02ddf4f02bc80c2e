// Marks the duplicates and the doubtful triplets among the tracks of quality 1. A team takes an event.

#include "kreco/core/math/segmented_sort.hpp"
#include "kreco/tracks/kernels/steps.hpp"

namespace kreco::tracks {
namespace {

constexpr int nobody = Kokkos::Experimental::finite_max_v<int>;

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

struct Clean {
  using Bounds = Kokkos::LaunchBounds<512>;

  Offsets hit_offsets;
  Offsets link_offsets;
  const int* hit_rows;
  const int* first_links;
  Tracks tracks;
  bool is_greedy;
  float triplet_score_max;
  float anchor_chi2_max;
  float anchor_error_max;

  KOKKOS_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const int number = team.league_rank();
    const int first_hit = hit_offsets(number);
    const int first_link = link_offsets(number);
    const EventTracks event{team,      tracks, hit_rows, first_links, first_hit, hit_offsets(number + 1) - first_hit,
                            first_link};
    const auto space =
        memory.carve<CleaningSpace>(first_hit + first_link, event.hits + link_offsets(number + 1) - first_link);
    const int count = rank(event, space, tracks.events(number), tracks.events(number + 1));
    if (count == 0) return;
    if (is_greedy) {
      clean_greedily(event, space, count);
      if (anchor_chi2_max > 0.0f) require_anchors(event, space, count);
    } else {
      clean_by_doublets(event, space, count);
      clean_by_hits(event, space, count);
    }
  }

  [[nodiscard]] KRECO_INLINE float score(int row) const {
    if (!is_greedy) return abs(tracks.d0(row));
    const float sum =
        tracks.chi2_ndof(row) * to_float(2 * tracks.n_hits(row) - 5) + square(tracks.d0(row)) / tracks.cov(row, 5);
    return min(sum, infinity);  // NaN ranks last
  }

  /// Marks the triplets whose score is too high, and lists the other good tracks by rank. Returns their number.
  [[nodiscard]] KRECO_INLINE int rank(const EventTracks& event, const CleaningSpace& space, int begin, int end) const {
    const Team& team = event.team;
    for_each(team, end - begin, [&](int n) { tracks.cleaned(begin + n) = untouched; });
    const int good = compact(team, end - begin, space.ranked, [&](int n) { return event.is_kept(begin + n); });
    int* const rows = space.rows;
    if (is_greedy) {
      for_each(team, good, [&](int n) {
        const int row = begin + space.ranked[n];
        const int is_doubtful =
            static_cast<int>(event.length(row) == 3) & static_cast<int>(score(row) > triplet_score_max);
        event.mark_if(is_doubtful != 0, row, doubtful_triplet);
      });
    }
    const int count = compact(team, good, rows, [&](int n) { return event.is_kept(begin + space.ranked[n]); });
    const float typical_score = is_greedy ? 10.0f : 0.03f;
    for_each(team, count, [&](int n) {
      rows[n] = begin + space.ranked[rows[n]];
      space.scores[n] = score(rows[n]);
      // It never contradicts the rank, and spreads the tracks evenly for the sort.
      space.rough_ranks[n] =
          -2.0f * to_float(min(event.length(rows[n]), 32)) -
          where(event.length(rows[n]) < 32, typical_score / (typical_score + max(space.scores[n], 0.0f)));
    });
    sort_by_value(team, space.rough_ranks, count, space.sort, space.ranked, [&](int a, int b) {
      if (event.length(rows[a]) != event.length(rows[b])) return event.length(rows[a]) > event.length(rows[b]);
      return space.scores[a] == space.scores[b] ? a < b : space.scores[a] < space.scores[b];
    });
    barrier(team);
    for_each(team, count, [&](int n) { space.ranked[n] = rows[space.ranked[n]]; });
    return count;
  }

  /// A triplet must start where a longer, well measured track does.
  KRECO_INLINE void require_anchors(const EventTracks& event, const CleaningSpace& space, int count) const {
    const Team& team = event.team;
    const int anchors = compact(team, count, space.rows, [&](int rank) {
      const int row = space.ranked[rank];
      return event.is_kept(row) && event.length(row) > 3 && tracks.z0_error(row) < anchor_error_max;
    });
    float* const z = space.scores;
    float* const variance = space.rough_ranks;
    for_each(team, divide_up(anchors, lane_count) * lane_count, [&](int n) {
      const int row = space.ranked[space.rows[min(n, anchors - 1)]];
      z[n] = tracks.z0(row);
      variance[n] = square(tracks.z0_error(row));
    });
    for_each(team, count, [&](int rank) {
      const int row = space.ranked[rank];
      if (event.length(row) > 3 || !event.is_kept(row)) return;
      const Floats own_z = tracks.z0(row);
      const Floats own_variance = square(tracks.z0_error(row));
      for (int first = 0; first < anchors; first += lane_count) {
        if (any(square(own_z - load(z + first)) < anchor_chi2_max * (own_variance + load(variance + first)))) return;
      }
      event.mark(row, doubtful_triplet);
    });
  }
};

}  // namespace

void clean(const Exec& exec, TeamKernel& kernel, const Parameters& parameters, const Candidates& candidates,
           const FitBatch& batch, int largest_event) {
  kernel.launch_on_segments<CleaningSpace>(
      exec, candidates.events.extent_int(0) - 1, largest_event,
      batch.hits.hit.extent_int(0) + candidates.hit.extent_int(0),
      Clean{batch.hits.events, candidates.events, batch.hit_rows, batch.bins.first_links, batch.tracks,
            parameters.cleaning != Cleaning::cms, parameters.cleaning_triplet_score_max,
            parameters.cleaning_anchor_chi2_max, parameters.cleaning_anchor_error_max});
}

}  // namespace kreco::tracks
