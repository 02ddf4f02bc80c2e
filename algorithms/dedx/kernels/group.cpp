// Orders an event's rows by track and stack. It sorts runs of rows that agree in both, of which a track usually has
// four. A host's team does all of that for its event. A GPU's batch has too few events for that, so there every row has
// a thread, and only the runs are left to the event's team.

#include "kreco/core/math/segmented_sort.hpp"
#include "kreco/core/teams/segments.hpp"
#include "kreco/dedx/kernels/steps.hpp"

namespace kreco::dedx {
namespace {

struct GroupSpace {
  int* last_rows;      ///< by run
  std::int64_t* keys;  ///< by run: its track, then its stack
  float* rough_keys;
  int* sorted;  ///< the runs
  int* places;  ///< by sorted run, and then the end: where its rows begin in the order
  int* heads;   ///< by track: its first sorted run
  SortSpace sort;

  KRECO_INLINE GroupSpace(Arena& arena, int rows)
      : last_rows(arena.take<int>(rows, lane_count)),
        keys(arena.take<std::int64_t>(rows)),
        rough_keys(arena.take<float>(rows)),
        sorted(arena.take<int>(rows)),
        places(arena.take<int>(rows + 1)),
        heads(arena.take<int>(rows)),
        sort(arena, rows) {}

  [[nodiscard]] KRECO_INLINE int first_row(int run) const { return run == 0 ? 0 : last_rows[run - 1] + 1; }
  [[nodiscard]] KRECO_INLINE std::int64_t sorted_key(int place) const { return keys[sorted[place]]; }
};

/// The runs of a whole batch, on a GPU.
struct BatchRuns {
  int* of_row;     ///< and then their number
  int* last_rows;  ///< by run
  int* shifts;     ///< by run: from its rows to their places in the order
};

struct NumberRuns {
  Offsets events;
  View<const std::uint32_t*> track;
  const int* pad_row;
  BatchRuns runs;

  KOKKOS_INLINE_FUNCTION void operator()(int row, int& run, bool final) const {
    if (final) runs.of_row[row] = run;
    if (row == track.extent_int(0) || !ends_run(row)) return;
    if (final) runs.last_rows[run] = row;
    ++run;
  }

  [[nodiscard]] KRECO_INLINE bool ends_run(int row) const {
    return row + 1 == events(segment_of(events, row) + 1) || track(row) != track(row + 1) ||
           stack_of(pad_row[row]) != stack_of(pad_row[row + 1]);
  }
};

struct ListRow {
  BatchRuns runs;
  int* order;

  KOKKOS_INLINE_FUNCTION void operator()(int row) const { order[row + runs.shifts[runs.of_row[row]]] = row; }
};

struct GroupEvent {
  Offsets events;
  const std::uint32_t* track;
  const int* pad_row;
  BatchRuns batch_runs;
  int* order;
  TrackRows* found;  ///< an event's tracks begin where its rows do
  int* track_counts;

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const int event = team.league_rank();
    const int begin = events(event);
    const int end = events(event + 1);
    const int first = takes_device_routes ? batch_runs.of_row[begin] : begin;
    const int most_runs = (takes_device_routes ? batch_runs.of_row[end] : end) - first;
    const auto space = memory.carve<GroupSpace>(first, most_runs);

    const int runs = takes_device_routes ? most_runs : find_runs(team, space, begin, end - begin);
    for_each(team, runs, [&](int run) {
      if (takes_device_routes) space.last_rows[run] = batch_runs.last_rows[first + run] - begin;
      const int row = begin + space.last_rows[run];
      space.keys[run] = std::int64_t{track[row]} * stack_count + stack_of(pad_row[row]);
      space.rough_keys[run] = static_cast<float>(space.keys[run]);
    });
    sort_by_value(team, space.rough_keys, runs, space.sort, space.sorted,
                  [&](int a, int b) { return space.keys[a] == space.keys[b] ? a < b : space.keys[a] < space.keys[b]; });
    place_runs(team, space, begin, runs);
    if constexpr (takes_device_routes) {
      for_each(team, runs, [&](int place) {
        const int run = space.sorted[place];
        batch_runs.shifts[first + run] = space.places[place] - begin - space.first_row(run);
      });
    } else {
      list_rows(team, space, begin, runs);
    }

    const int tracks = compact(team, runs, space.heads, [&](int place) {
      return place == 0 || space.sorted_key(place) / stack_count != space.sorted_key(place - 1) / stack_count;
    });
    for_each(team, tracks, [&](int number) {
      found[begin + number] =
          describe(space, space.heads[number], number + 1 < tracks ? space.heads[number + 1] : runs);
    });
    Kokkos::single(Kokkos::PerTeam(team), [&] { track_counts[event] = tracks; });
  }

  [[nodiscard]] KRECO_INLINE int find_runs(const Team& team, const GroupSpace& space, int begin, int rows) const {
    const int* const ids = reinterpret_cast<const int*>(track + begin);
    const int* const pad_rows = pad_row + begin;
    return compact_packs(team, rows, space.last_rows, [=](int first) {
      const Mask goes_on =
          load_within(ids, first, rows) == load_within(ids, first + 1, rows) &&
          stack_of(load_within(pad_rows, first, rows)) == stack_of(load_within(pad_rows, first + 1, rows));
      return !goes_on || lane_numbers() == rows - 1 - first;
    });
  }

  KRECO_INLINE static void place_runs(const Team& team, const GroupSpace& space, int begin, int runs) {
    const auto length_of = [&](int place) {
      return place < runs ? space.last_rows[space.sorted[place]] + 1 - space.first_row(space.sorted[place]) : 0;
    };
    lay_out(team, runs + 1, length_of,
            [&](int place, int done, int /*length*/) { space.places[place] = begin + done; });
  }

  KRECO_INLINE void list_rows(const Team& team, const GroupSpace& space, int begin, int runs) const {
    for_each_group(team, runs, [&](int place, int first, int step) {
      int* const list = order + space.places[place];
      const int first_row = begin + space.first_row(space.sorted[place]);
      for (int k = first, length = space.places[place + 1] - space.places[place]; k < length; k += step) {
        list[k] = first_row + k;
      }
    });
  }

  /// The track whose sorted runs are those from `head` up to `end`.
  KRECO_INLINE static TrackRows describe(const GroupSpace& space, int head, int end) {
    TrackRows rows{static_cast<std::uint32_t>(space.sorted_key(head) / stack_count), {}};
    for (int stack = 0, place = head; stack <= stack_count; ++stack) {
      while (place < end && space.sorted_key(place) % stack_count < stack) ++place;
      rows.first[stack] = space.places[place];
    }
    return rows;
  }
};

/// Closes the gaps between the events' tracks, a pack of them at a time, and finds the longest pack.
struct GatherTracks {
  Offsets row_offsets;
  Offsets track_offsets;
  View<const TrackRows*> found;
  View<TrackRows*> tracks;

  KOKKOS_INLINE_FUNCTION void operator()(int pack, int& longest) const {
    const int first = pack * lane_count;
    const int count = tracks.extent_int(0);
    for (int track = first; track < min(first + lane_count, count); ++track) {
      const int event = segment_of(track_offsets, track);
      tracks(track) = found(row_offsets(event) + track - track_offsets(event));
    }
    longest = max(longest, pack_length(first, tracks));
  }
};

}  // namespace

Groups Grouper::operator()(const Exec& exec, const Clusters& clusters, int largest_event) {
  const int rows = clusters.row.extent_int(0);
  const int event_count = clusters.events.extent_int(0) - 1;
  const View<int*> order = order_.take(exec, rows);
  const View<int*> events = events_.take(exec, event_count + 1);
  const View<TrackRows*> found = found_.take(exec, rows);
  GroupEvent group{clusters.events, clusters.track.data(), clusters.row.data(), {},
                   order.data(),    found.data(),          events.data()};
  if constexpr (takes_device_routes) {
    group.batch_runs = {run_of_row_.take(exec, rows + std::size_t{1}).data(), last_rows_.take(exec, rows).data(),
                        shifts_.take(exec, rows).data()};
    int runs = 0;
    Kokkos::parallel_scan("kreco::dedx::group", Range(exec, 0, rows + 1),
                          NumberRuns{clusters.events, clusters.track, clusters.row.data(), group.batch_runs}, runs);
    kernel_.launch_on_segments<GroupSpace>(exec, event_count, std::min(largest_event, runs), runs, group);
    Kokkos::parallel_for("kreco::dedx::group", Range(exec, 0, rows), ListRow{group.batch_runs, order.data()});
  } else {
    kernel_.launch_on_segments<GroupSpace>(exec, event_count, largest_event, rows, group);
  }

  const View<TrackRows*> tracks = tracks_.take(exec, counts_to_offsets(exec, "kreco::dedx::count_tracks", events));
  int longest = 0;
  Kokkos::parallel_reduce("kreco::dedx::gather_tracks", Range(exec, 0, divide_up(tracks.extent_int(0), lane_count)),
                          GatherTracks{clusters.events, events, found, tracks}, Kokkos::Max<int>(longest));
  return {events, tracks, order, max(longest, 1)};
}

}  // namespace kreco::dedx
