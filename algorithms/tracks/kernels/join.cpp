// From links in any order to each track's hits, inside out. A team takes an event.
//
// Ids are usually small numbers, and then index tables directly. Any others are hashed or sorted, with the same result.

#include "kreco/core/math/segmented_sort.hpp"
#include "kreco/core/teams/compact_columns.hpp"
#include "kreco/tracks/kernels/steps.hpp"

namespace kreco::tracks {
namespace {

constexpr int nowhere = -1;

/// Sized by an event's hits plus its links.
struct JoinSpace {
  int size;
  int* table;  ///< for the hits first, then for the links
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
  int* hit_rows;  ///< in the order of the input, until the links are grouped
  int* track_ids;
  int* first_links;
};

/// The track of each link, once they are sorted: its id is `least` plus key >> shift.
struct SortedTracks {
  const int* keys;
  int shift = 0;
  unsigned least = 0;
};

/// Fills in each track's id and first link, and returns their number. `ends` is temporary.
KRECO_INLINE int list_tracks(const Team& team, Links links, SortedTracks sorted, int* ends) {
  const auto tracks_at = [=](int first) { return load_within(sorted.keys, first, links.count) >> sorted.shift; };
  const int count = 1 + compact_packs(team, links.count - 1, ends,
                                      [=](int first) { return tracks_at(first + 1) > tracks_at(first); });
  for_each(team, 1, [=](int) { ends[-1] = -1; });
  for_each(team, count, [=](int track) {
    const int start = ends[track - 1] + 1;
    links.track_ids[track] = static_cast<int>(sorted.least + (sorted.keys[start] >> sorted.shift));
    links.first_links[track] = links.begin + start;
  });
  return count;
}

// The ways to group links return the number of tracks, or `faulty` if a track has an order twice.

/// The grid has a line of 2^shift cells for each track, and a link's order is its cell in that line.
KRECO_INLINE int group_on_grid(const Team& team, Links links, IdRange tracks, IdRange orders, int shift,
                               const JoinSpace& space) {
  int* const grid = space.table;
  int* const cells = space.list;
  const int size = tracks.places() << shift;
  for_each(team, size, [=](int cell) { grid[cell] = nowhere; });
  for_each(team, links.count, [=](int link) {
    cells[link] = static_cast<int>(tracks.place_of(links.track[link]) << shift | orders.place_of(links.order[link]));
  });
  for_each(team, links.count, [=](int link) { grid[cells[link]] = links.hit_rows[link]; });
  int* const rows = space.sort.first;
  const auto is_filled = [=](int first) { return load(grid + first) > nowhere; };
  if (compact_columns(team, size, cells, is_filled, KeptColumn<int>{grid, rows}) < links.count) return faulty;
  for_each(team, links.count, [=](int k) { links.hit_rows[k] = rows[k]; });
  return list_tracks(team, links, {cells, shift, tracks.least}, space.table);
}

KRECO_INLINE int group_by_sorting(const Team& team, Links links, IdRange tracks, IdRange orders,
                                  const JoinSpace& space) {
  const auto key_of = [=](int link) {
    return tracks.place_of(links.track[link]) * (orders.span + std::uint64_t{1}) + orders.place_of(links.order[link]);
  };
  auto* const rough_keys = reinterpret_cast<float*>(space.table);
  int* const sorted = space.list;
  for_each(team, links.count, [=](int link) { rough_keys[link] = static_cast<float>(key_of(link)); });
  sort_by_value(team, rough_keys, links.count, space.sort, sorted, [=](int a, int b) { return key_of(a) < key_of(b); });
  if (for_each_any(team, links.count - 1, [=](int k) { return key_of(sorted[k]) == key_of(sorted[k + 1]); })) {
    return faulty;
  }
  int* const rows = space.sort.first;
  int* const ids = space.sort.second;
  for_each(team, links.count, [=](int k) {
    rows[k] = links.hit_rows[sorted[k]];
    ids[k] = links.track[sorted[k]];
  });
  for_each(team, links.count, [=](int k) { links.hit_rows[k] = rows[k]; });
  return list_tracks(team, links, {ids}, space.list);
}

/// As a track finder leaves them.
KRECO_INLINE bool are_sorted(const Team& team, Links links) {
  const auto falls = [=](int pack) {
    const int first = pack * lane_count;
    const auto at = [=](const int* column, int step) { return load_within(column, first + step, links.count); };
    const Mask rises = at(links.track, 1) > at(links.track, 0) ||
                       (at(links.track, 1) == at(links.track, 0) && at(links.order, 1) > at(links.order, 0));
    return any(!rises && lane_numbers() < links.count - 1 - first);
  };
  // The first pack gives away most other orders.
  return !falls(0) && !for_each_any(team, divide_up(links.count - 1, lane_count), falls);
}

KRECO_INLINE int group_links(const Team& team, Links links, const JoinSpace& space) {
  if (links.count == 0) return 0;
  if (are_sorted(team, links)) return list_tracks(team, links, {links.track}, space.list);
  const IdRange tracks = range_of(team, links.track, links.count);
  const IdRange orders = range_of(team, links.order, links.count);
  const int shift = min(static_cast<int>(Kokkos::bit_width(orders.span)), 31);
  return tracks.fits_in(2 * space.size >> shift) ? group_on_grid(team, links, tracks, orders, shift, space)
                                                 : group_by_sorting(team, links, tracks, orders, space);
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
  // A host vectorises the loops before and after the look-up.
  int* const rows = links.hit_rows;
  for_each(team, links.count,
           [=](int link) { rows[link] = static_cast<int>(Kokkos::min(range.place_of(links.hit[link]), beyond)); });
  for_each(team, links.count, [=](int link) { rows[link] = row_of[rows[link]]; });
  return distinct == ids.count && !for_each_any(team, links.count, [=](int link) { return rows[link] < 0; });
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
    return (links.hit_rows[link] = probe(links.hit[link], [=](int slot) { return rows[slot]; })) < 0;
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
    const bool has_hits = resolve_hits(team, ids, links, space) && find_modules(team, ids);
    const int tracks = has_hits ? group_links(team, links, space) : faulty;
    if (team.team_rank() == 0) joined.track_count[event] = tracks;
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
    if (frames.are_by_id()) return frames.knows_all(team, module, ids.count);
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
