// One team takes an event, and cuts it into tiles of whole modules. It moves no pixel: it sorts runs of rows.

#include "kreco/core/teams/relaxed.hpp"
#include "kreco/pixels/kernels/key_sort.hpp"
#include "kreco/pixels/kernels/steps.hpp"

namespace kreco::pixels {
namespace {

/// A tile ends with the module that passes a multiple of this many rows. It should fit a host's first-level cache, or
/// a GPU's level 0 scratch.
constexpr int rows_per_tile = takes_device_routes ? 512 : 2048;

struct EventSpace {
  int* run_ends;  ///< the last row of each run, in the input's order
  int* ranks;
  KeySort by_rank;

  KRECO_INLINE EventSpace(Arena& arena, int rows)
      : run_ends(arena.take<int>(rows, lane_count)), ranks(arena.take<int>(rows)), by_rank(arena, rows) {}
};

struct TileEvent {
  Batch batch;
  Detector detector;
  Pixels pixels;

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const int event = team.league_rank();
    const int begin = pixels.events(event);
    const int rows = pixels.events(event + 1) - begin;
    const auto space = memory.carve<EventSpace>(begin, rows);
    const int runs = find_runs(team, space, begin, rows);
    sort_runs(team, space, begin, runs);
    const int tiles = cut_into_tiles(team, space, begin, runs);
    Kokkos::single(Kokkos::PerTeam(team), [&] { batch.event_tiles(event) = tiles; });
  }

  [[nodiscard]] KRECO_INLINE int find_runs(const Team& team, const EventSpace& space, int begin, int rows) const {
    const int* const modules = pixels.module.data() + begin;
    const int inner_ends = compact_packs(team, max(rows - 1, 0), space.run_ends, [=](int first) {
      return !(load_within(modules, first, rows - 1) == load_within(modules + 1, first, rows - 1));
    });
    const int runs = min(inner_ends + 1, rows);
    for_each(team, runs, [&](int run) {
      if (run == 0) space.run_ends[-1] = -1;
      if (run == inner_ends) space.run_ends[run] = rows - 1;
      space.ranks[run] = detector.rank_of(modules[space.run_ends[run]]);
    });
    return runs;
  }

  KRECO_INLINE void sort_runs(const Team& team, const EventSpace& space, int begin, int runs) const {
    const KeySort& sorted = space.by_rank;
    sorted.sort(team, space.ranks, runs, bits_for(detector.placements.extent_int(0)));
    const auto end_before = [&](int k) { return space.run_ends[sorted.order[k] - 1]; };
    lay_out(
        team, runs, [&](int k) { return space.run_ends[sorted.order[k]] - end_before(k); },
        [&](int k, int place, int size) {
          batch.runs[begin + k] = {begin + end_before(k) + 1, size, sorted.keys[k], begin + place};
        });
  }

  [[nodiscard]] KRECO_INLINE int cut_into_tiles(const Team& team, const EventSpace& space, int begin, int count) const {
    const Run* const runs = batch.runs + begin;
    int* const module_starts = space.run_ends;
    int* const tile_starts = space.ranks;
    const int modules =
        compact(team, count, module_starts, [=](int run) { return run == 0 || runs[run].rank != runs[run - 1].rank; });
    const int slot_bits = detector.keys.slot_bits;
    const int tiles = compact(team, modules, tile_starts, [=](int module) {
      if (module == 0) return true;
      const Run& before = runs[module_starts[module - 1]];
      const Run& run = runs[module_starts[module]];
      return before.rank >> slot_bits != run.rank >> slot_bits ||
             (before.place - begin) / rows_per_tile != (run.place - begin) / rows_per_tile;
    });
    for_each(team, tiles, [&](int tile) {
      const int first = module_starts[tile_starts[tile]];
      const int end = tile + 1 < tiles ? module_starts[tile_starts[tile + 1]] : count;
      const int rows = runs[end - 1].place + runs[end - 1].rows - runs[first].place;
      batch.tiles[begin + tile] = {begin + first, end - first, runs[first].place, rows, 0, begin};
      if (rows > load_relaxed(&batch.tally->largest_tile)) Kokkos::atomic_max(&batch.tally->largest_tile, rows);
    });
    return tiles;
  }
};

}  // namespace

void make_tiles(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Detector& detector,
                const Pixels& pixels, int largest_event) {
  kernel.launch_on_segments<EventSpace>(exec, pixels.events.extent_int(0) - 1, largest_event,
                                        pixels.module.extent_int(0), TileEvent{batch, detector, pixels});
}

}  // namespace kreco::pixels
