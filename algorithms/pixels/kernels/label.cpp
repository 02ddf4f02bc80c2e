// One team takes a tile from its rows to the clusters that become hits.

#include "kreco/pixels/kernels/calibration.hpp"
#include "kreco/pixels/kernels/neighbours.hpp"
#include "kreco/pixels/kernels/sums.hpp"
#include "kreco/pixels/kernels/tile_sort.hpp"

namespace kreco::pixels {
namespace {

struct TileSpace {
  int* keys;     ///< in the order of the runs; free once they are sorted
  int* charges;  ///< in the order of the runs
  KeySort sorted;
#ifdef KRECO_VECTOR_LANES
  QuickSums* quick_sums = nullptr;
#endif

  KRECO_INLINE TileSpace(Arena& arena, int rows)
      : keys(arena.take<int>(rows, key_overrun)), charges(arena.take<int>(rows, lane_count)), sorted(arena, rows) {
#ifdef KRECO_VECTOR_LANES
    quick_sums = arena.take<QuickSums>(rows);
#endif
  }
};

struct LabelTile {
  Batch batch;
  Detector detector;
  Pixels pixels;
  View<int*> hit_counts;

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const int event = batch.event_of(team.league_rank());
    Tile& tile = batch.tile(pixels.events, event, team.league_rank());
    const auto space = memory.carve<TileSpace>(tile.first_place, tile.rows);
    const KeySort& sorted = space.sorted;
    const int live = sort_live_pixels(team, space, tile);
    const int repeated = handle_repeats(team, space, live);
    const int count = batch.duplicates == Duplicates::drop ? live - repeated : live;

    int* const labels = sorted.spare.first;
    const int clusters = Neighbours(team, sorted.keys, count, detector.keys.stride())
                             .label(team, labels, sorted.spare.second, space.keys);
    Kokkos::single(Kokkos::PerTeam(team), [&] {
      tile.first_cluster = Kokkos::atomic_fetch_add(&batch.tiles[pixels.events(event)].next_cluster, clusters);
    });
    barrier(team);
    const LabelledPixels labelled{count, repeated > 0, sorted.keys, labels, sorted.order, space.charges};
    int* const cluster_hit = space.keys;
    const int hits = sum_and_cut(team, space, tile, labelled, clusters, cluster_hit);
    if (batch.links) link(team, tile, labelled, cluster_hit);
    Kokkos::single(Kokkos::PerTeam(team), [&] {
      hit_counts(team.league_rank()) = hits;
      if (hits < clusters) Kokkos::atomic_add(&batch.tally->counts.cut_clusters, clusters - hits);
    });
  }

  /// Returns their number.
  [[nodiscard]] KRECO_INLINE int sort_live_pixels(const Team& team, const TileSpace& space, const Tile& tile) const {
    const Run* const runs = batch.runs + tile.first_run;
    const int key_bits = detector.keys.pixel_bits + bits_for(runs[tile.runs - 1].rank - runs[0].rank);
    Calibration(detector, pixels, *batch.tally)(team, runs, tile.runs, KeyLayout::ones(key_bits), space.keys,
                                                space.charges);
    return sort_tile(team, runs, tile.runs, space.keys, detector.keys.pixel_bits, key_bits, space.sorted);
  }

  /// Returns the number of rows of repeated pixels, and drops them if asked to.
  [[nodiscard]] KRECO_INLINE int handle_repeats(const Team& team, const TileSpace& space, int count) const {
    const KeySort& sorted = space.sorted;
    const int* const keys = sorted.keys;
    int* const list = space.keys;
    const int twins = compact_packs(team, max(count - 1, 0), list,
                                    [=](int first) { return load(keys + first) == load(keys + first + 1); });
    if (twins == 0) return 0;
    const int singles = compact(team, count, list, [=](int place) {
      return (place == 0 || keys[place - 1] != keys[place]) && (place + 1 == count || keys[place + 1] != keys[place]);
    });
    Kokkos::single(Kokkos::PerTeam(team), [&] { Kokkos::atomic_add(&batch.tally->counts.repeated, count - singles); });
    if (batch.duplicates == Duplicates::sum) return count - singles;
    for_each(team, singles, [&](int k) {
      sorted.spare.first[k] = sorted.keys[list[k]];
      sorted.spare.second[k] = sorted.order[list[k]];
    });
    for_each(team, singles, [&](int k) {
      sorted.keys[k] = sorted.spare.first[k];
      sorted.order[k] = sorted.spare.second[k];
    });
    return count - singles;
  }

  KRECO_INLINE int sum_and_cut(const Team& team, [[maybe_unused]] const TileSpace& space, const Tile& tile,
                               const LabelledPixels& labelled, int clusters, int* cluster_hit) const {
#ifdef KRECO_VECTOR_LANES
    if (is_solo(team) && batch.estimator == Estimator::generic && QuickSums::can_hold(labelled)) {
      QuickSums::fill(space.quick_sums, clusters, labelled, BoundsCode(detector.keys));
      return cut(team, tile, space.quick_sums, clusters, cluster_hit);
    }
#endif
    ClusterSums* const sums = batch.sums + tile.first_place;
    TeamSums(team, detector, batch.runs[tile.first_run].rank, sums)(labelled, clusters, batch.estimator);
    return cut(team, tile, sums, clusters, cluster_hit);
  }

  /// Adds the clusters that have enough charge to the batch's, and returns their number. For the others, `cluster_hit`
  /// is -1.
  template <class Sums>
  KRECO_STEP int cut(const Team& team, const Tile& tile, const Sums* sums, int clusters, int* cluster_hit) const {
    Cluster* const kept = batch.clusters + tile.first_cluster;
    const Readout* const readouts = detector.readouts.data();
    const KeyLayout layout = detector.keys;
    const auto rank_of = [layout, first = batch.runs[tile.first_run].rank](const Sums& sum) {
      return first + layout.slot(sum.bounds[3]);
    };
    return lay_out(
        team, clusters,
        [=](int cluster) { return int{sums[cluster].charge >= readouts[rank_of(sums[cluster])].cluster_charge_min}; },
        [=](int cluster, int hit, int is_kept) {
          cluster_hit[cluster] = is_kept != 0 ? hit : -1;
          const int rank = rank_of(sums[cluster]);
          if (is_kept != 0) kept[hit] = finish(sums[cluster], layout, readouts[rank], rank);
        });
  }

  KRECO_INLINE void link(const Team& team, const Tile& tile, const LabelledPixels& labelled,
                         const int* cluster_hit) const {
    int* const place_hit = batch.place_hit + tile.first_place;
    for_each(team, tile.rows, [=](int place) { place_hit[place] = -1; });
    for_each(team, labelled.count,
             [=](int pixel) { place_hit[labelled.order[pixel]] = cluster_hit[labelled.labels[pixel]]; });
  }
};

}  // namespace

void find_clusters(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Detector& detector,
                   const Pixels& pixels, int largest_tile, const View<int*>& hit_counts) {
  kernel.launch_on_segments<TileSpace>(exec, hit_counts.extent_int(0) - 1, largest_tile, pixels.module.extent_int(0),
                                       LabelTile{batch, detector, pixels, hit_counts});
}

}  // namespace kreco::pixels
