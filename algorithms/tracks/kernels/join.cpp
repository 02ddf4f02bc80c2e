// From links in any order to each track's hits, inside out. A team takes an event.
//
// Ids are usually small numbers, and then index tables directly. Any others are hashed or sorted, with the same result.

#include "kreco/core/math/segmented_sort.hpp"
#include "kreco/tracks/kernels/steps.hpp"

namespace kreco::tracks {
namespace {

constexpr int nowhere = -1;

/// Sized by an event's hits plus its links.
struct JoinSpace {
  int size;
  int* table;  ///< for the links first, then for the hits
  int* list;
  SortSpace sort;

  KRECO_INLINE JoinSpace(Arena& arena, int rows)
      : size(rows),
        table(arena.take<int>(2 * rows + 1, lane_count)),
        list(arena.take<int>(rows, lane_count)),
        sort(arena, rows) {}
};

struct IdRange {
  unsigned least;
  unsigned span;  ///< from the least to the greatest

  [[nodiscard]] KRECO_INLINE unsigned place_of(int id) const { return static_cast<unsigned>(id) - least; }
  [[nodiscard]] KRECO_INLINE bool fits_in(int places) const { return span < static_cast<unsigned>(places); }
  [[nodiscard]] KRECO_INLINE int places() const { return static_cast<int>(span) + 1; }
};

KRECO_INLINE IdRange range_of(const Team& team, const int* ids, int count) {
  const Kokkos::MinMaxScalar<int> ends = extremes(team, count, [=](int item) { return ids[item]; });
  const auto least = static_cast<unsigned>(ends.min_val);
  return {least, static_cast<unsigned>(ends.max_val) - least};
}

/// An event's links, and its parts of Joined.
struct Links {
  int begin;
  int count;
  const int* track;
  const int* hit;
  const int* order;
  int* sorted_hits;
  int* track_ids;
  int* first_links;
};

// The two ways to group links return the number of tracks, or `faulty` if a track has an order twice.

/// A track's orders are the bits of a word, and those below a link's own bit give its place.
KRECO_INLINE int group_by_bits(const Team& team, Links links, IdRange tracks, IdRange orders, const JoinSpace& space) {
  int* const orders_of = space.table;
  int* const start_of = space.table + space.size;
  int* const present = space.list;
  const auto slot_of = [=](int link) { return tracks.place_of(links.track[link]); };
  const auto bit_of = [=](int link) { return 1U << orders.place_of(links.order[link]); };
  const auto count_bits = [](unsigned word) { return Kokkos::Experimental::popcount_builtin(word); };

  for_each(team, tracks.places(), [=](int slot) { orders_of[slot] = 0; });
  if (is_solo(team)) {
    for_each(team, links.count, [=](int link) { orders_of[slot_of(link)] |= bit_of(link); });
  } else {
    for_each(team, links.count, [=](int link) { Kokkos::atomic_or(orders_of + slot_of(link), bit_of(link)); });
  }
  const int count =
      compact_packs(team, tracks.places(), present, [=](int first) { return !(load(orders_of + first) == 0); });
  const int distinct_links = lay_out(
      team, count, [=](int track) { return count_bits(orders_of[present[track]]); },
      [=](int track, int start, int /*size*/) {
        start_of[present[track]] = start;
        links.track_ids[track] = static_cast<int>(tracks.least + present[track]);
        links.first_links[track] = links.begin + start;
      });
  if (distinct_links < links.count) return faulty;
  for_each(team, links.count, [=](int link) {
    const unsigned slot = slot_of(link);
    links.sorted_hits[start_of[slot] + count_bits(orders_of[slot] & (bit_of(link) - 1))] = links.hit[link];
  });
  return count;
}

KRECO_INLINE int group_by_sorting(const Team& team, Links links, const JoinSpace& space) {
  auto* const rough_tracks = reinterpret_cast<float*>(space.table);
  int* const sorted = space.list;
  for_each(team, links.count, [=](int link) { rough_tracks[link] = to_float(links.track[link]); });
  sort_by_value(team, rough_tracks, links.count, space.sort, sorted, [=](int a, int b) {
    return links.track[a] == links.track[b] ? links.order[a] < links.order[b] : links.track[a] < links.track[b];
  });
  const auto starts_track = [=](int k) { return k == 0 || links.track[sorted[k]] != links.track[sorted[k - 1]]; };
  const bool repeats = for_each_any(team, links.count, [=](int k) {
    links.sorted_hits[k] = links.hit[sorted[k]];
    return !starts_track(k) && links.order[sorted[k]] == links.order[sorted[k - 1]];
  });
  const int count = compact(team, links.count, links.first_links, starts_track);
  for_each(team, count, [=](int track) {
    links.track_ids[track] = links.track[sorted[links.first_links[track]]];
    links.first_links[track] += links.begin;
  });
  return repeats ? faulty : count;
}

KRECO_INLINE int group_links(const Team& team, Links links, const JoinSpace& space) {
  constexpr int word_bits = 32;
  if (links.count == 0) return 0;
  const IdRange tracks = range_of(team, links.track, links.count);
  const IdRange orders = range_of(team, links.order, links.count);
  return tracks.fits_in(space.size) && orders.fits_in(word_bits) ? group_by_bits(team, links, tracks, orders, space)
                                                                 : group_by_sorting(team, links, space);
}

/// The ids of an event's hits, by their row in the batch.
struct HitIds {
  const int* of_row;
  int begin;
  int count;
};

// The two ways to turn the links' hit ids into rows return whether every id is there, and there once.

KRECO_INLINE bool resolve_directly(const Team& team, HitIds ids, IdRange range, Links links, int* row_of) {
  const unsigned beyond = range.places();
  for_each(team, range.places() + 1, [=](int place) { row_of[place] = nowhere; });
  for_each(team, ids.count, [=](int hit) { row_of[range.place_of(ids.of_row[ids.begin + hit])] = ids.begin + hit; });
  const int distinct =
      sum_over(team, range.places(), [=](int place) { return static_cast<int>(row_of[place] != nowhere); });
  const bool absent = for_each_any(team, links.count, [=](int link) {
    return (links.sorted_hits[link] = row_of[Kokkos::min(range.place_of(links.sorted_hits[link]), beyond)]) < 0;
  });
  return distinct == ids.count && !absent;
}

KRECO_INLINE bool resolve_by_hashing(const Team& team, HitIds ids, int slots, Links links, int* rows) {
  // Probes until the slot's row has this id or is none. take(slot) gives that row.
  const auto probe = [=](int id, const auto& take) {
    constexpr unsigned golden_ratio = 0x9e3779b9;
    int slot = static_cast<int>(std::uint64_t{id * golden_ratio} * slots >> 32);
    for (;; slot = slot + 1 == slots ? 0 : slot + 1) {
      const int row = take(slot);
      if (row == nowhere || ids.of_row[row] == id) return row;
    }
  };
  for_each(team, slots, [=](int slot) { rows[slot] = nowhere; });
  const bool repeats = for_each_any(team, ids.count, [=](int hit) {
    const int row = ids.begin + hit;
    const auto claim = [=](int slot) { return Kokkos::atomic_compare_exchange(rows + slot, int{nowhere}, row); };
    return probe(ids.of_row[row], claim) != nowhere;
  });
  const bool absent = for_each_any(team, links.count, [=](int link) {
    return (links.sorted_hits[link] = probe(links.sorted_hits[link], [=](int slot) { return rows[slot]; })) < 0;
  });
  return !repeats && !absent;
}

KRECO_INLINE bool resolve_hits(const Team& team, HitIds ids, Links links, const JoinSpace& space) {
  if (ids.count == 0) return links.count == 0;
  const IdRange range = range_of(team, ids.of_row + ids.begin, ids.count);
  return range.fits_in(2 * space.size) ? resolve_directly(team, ids, range, links, space.table)
                                       : resolve_by_hashing(team, ids, 2 * space.size, links, space.table);
}

struct Join {
  Hits hits;
  Candidates candidates;
  Frames frames;
  Joined joined;

  KOKKOS_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const int event = team.league_rank();
    const HitIds ids{hits.hit.data(), hits.events(event), hits.events(event + 1) - hits.events(event)};
    const Links links = links_of(event);
    const auto space = memory.carve<JoinSpace>(ids.begin + links.begin, ids.count + links.count);
    const int tracks = group_links(team, links, space);
    const bool sound = tracks != faulty && resolve_hits(team, ids, links, space) && find_modules(team, ids);
    if (team.team_rank() == 0) joined.track_count[event] = sound ? tracks : faulty;
  }

  [[nodiscard]] KRECO_INLINE Links links_of(int event) const {
    const int begin = candidates.events(event);
    return {begin,
            candidates.events(event + 1) - begin,
            candidates.track.data() + begin,
            candidates.hit.data() + begin,
            candidates.order.data() + begin,
            joined.hit_rows + begin,
            joined.track_ids + begin,
            joined.first_links + begin};
  }

  [[nodiscard]] KRECO_INLINE bool find_modules(const Team& team, HitIds ids) const {
    if (hits.module.extent(0) == 0) return true;
    const int* const module = hits.module.data() + ids.begin;
    if (frames.are_by_id()) return !for_each_any(team, ids.count, [&](int hit) { return !frames.knows(module[hit]); });
    int* const places = joined.frames + ids.begin;
    return !for_each_any(team, ids.count, [&](int hit) { return (places[hit] = frames.place_of(module[hit])) < 0; });
  }
};

}  // namespace

void join(const Exec& exec, TeamKernel& kernel, const Hits& hits, const Candidates& candidates, const Frames& frames,
          int largest_event, const Joined& joined) {
  kernel.launch_on_segments<JoinSpace>(exec, hits.events.extent_int(0) - 1, largest_event,
                                       hits.hit.extent_int(0) + candidates.hit.extent_int(0),
                                       Join{hits, candidates, frames, joined});
}

}  // namespace kreco::tracks
