// One team takes an event from its rows to topo clusters and their seeds.

#include "kreco/clusters/bits.hpp"
#include "kreco/clusters/event_hits.hpp"
#include "kreco/clusters/union_find.hpp"
#include "kreco/core/segmented_sort.hpp"

namespace kreco::clusters {
namespace {

/// An event's hits, grouped: group 2t holds the seeds of topo cluster t, and group 2t + 1 its other hits.
class TopoGroups {
 public:
  int count = 0;  ///< of the topo clusters that have a seed
  int* group;     ///< by hit; 2 `count` for a hit in none of them
  int* offsets;   ///< by group, into `order`
  int* order;
  int* lowest_channel;  ///< by topo cluster

  KRECO_INLINE TopoGroups(Arena& arena, int hits)
      : group(arena.take<int>(hits, lane_count)),
        offsets(arena.take<int>(2 * hits + 2)),
        order(arena.take<int>(hits, lane_count)),
        lowest_channel(arena.take<int>(hits + 1)),
        parent_(arena.take<int>(hits)),
        sort_(arena, hits) {}

  KRECO_INLINE void find(const Team& team, const EventHits& hits, int topo_neighbours) {
    join_neighbours(team, hits, topo_neighbours);
    int* const root = group;
    int* const has_seed = sort_.first;
    int* const seeded_roots = sort_.second;
    int* const topo_of_root = parent_;
    for_each(team, hits.count, [&](int hit) {
      root[hit] = UnionFind(parent_).root(hit);
      has_seed[hit] = 0;
    });
    // The others write to a spare entry, which saves a branch.
    for_each(team, hits.count,
             [&](int hit) { Kokkos::atomic_store(has_seed + (hits.is_seed[hit] ? root[hit] : hits.count), 1); });
    count = compact(team, hits.count, seeded_roots, [&](int hit) { return has_seed[hit] != 0; });
    for_each(team, hits.count, [&](int hit) { topo_of_root[hit] = count; });
    for_each(team, count, [&](int topo) { topo_of_root[seeded_roots[topo]] = topo; });
    for_each(team, hits.count, [&](int hit) {
      group[hit] = min(2 * topo_of_root[root[hit]] + static_cast<int>(!hits.is_seed[hit]), 2 * count);
      if (hit == 0) group[EventHits::none] = 2 * count;
    });
    group_by_label(team, group, hits.count, 2 * count, sort_, offsets, order);
  }

  [[nodiscard]] KRECO_INLINE int members() const { return offsets[2 * count]; }
  [[nodiscard]] KRECO_INLINE int size_of(int one_group) const { return offsets[one_group + 1] - offsets[one_group]; }

 private:
  KRECO_INLINE void join_neighbours(const Team& team, const EventHits& hits, int topo_neighbours) const {
    // As an unsigned number, `none` is above every hit.
    const auto neighbour = [&](int hit, int slot) {
      return static_cast<unsigned>(slot < topo_neighbours ? hits.neighbours[hit][slot] : EventHits::none);
    };
    for_each(team, hits.count, [&](int hit) {
      auto lowest = static_cast<unsigned>(hit);
      for (int slot = 0; slot < neighbour_count; ++slot) lowest = Kokkos::min(lowest, neighbour(hit, slot));
      parent_[hit] = static_cast<int>(lowest);
    });
    // Links are two-way, so each is left to its higher end.
    for_each(team, hits.count, [&](int hit) {
      unsigned lower = 0;
      for (int slot = 0; slot < neighbour_count; ++slot) {
        lower |= static_cast<unsigned>(neighbour(hit, slot) < static_cast<unsigned>(hit)) << slot;
      }
      for_each_bit(lower, [&](int slot) { UnionFind(parent_).unite(hit, hits.neighbours[hit][slot]); });
    });
  }

  int* parent_;
  SortSpace sort_;
};

struct EventSpace {
  EventHits hits;
  TopoGroups topos;
  int* place;       ///< of a hit among the event's members
  int* seeds;       ///< their hits
  bool* is_shared;  ///< by topo cluster

  KRECO_INLINE EventSpace(Arena& arena, int rows)
      : hits(arena, rows),
        topos(arena, rows),
        place(arena.take<int>(rows)),
        seeds(arena.take<int>(rows)),
        is_shared(arena.take<bool>(rows)) {}
};

struct ConnectEvent {
  Batch batch;
  Detector detector;
  RecHits rechits;
  View<int*> cluster_counts;

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const int event = team.league_rank();
    const int begin = rechits.events(event);
    auto space = memory.carve<EventSpace>(begin, rechits.events(event + 1) - begin);
    Arena fixed(memory.fixed);
    const CellSet cells(fixed, detector.cells.extent_int(0));

    space.hits.select(team, detector, rechits, cells, *batch.tally);
    space.hits.link_and_seed(team, detector, rechits, cells, batch.rules.seed_neighbours);
    space.topos.find(team, space.hits, batch.rules.topo_neighbours);
    write_members(team, space, begin);
    for_each(team, space.topos.count,
             [&](int topo) { space.is_shared[topo] = list_if_shared(space.topos, topo, begin); });

    const int seeds = compact(team, space.hits.count, space.seeds, [&](int hit) { return space.hits.is_seed[hit]; });
    const auto channel_rank = [&](int seed) { return detector.cells(space.hits.cell[space.seeds[seed]]).channel_rank; };
    const int clusters = cells.assign(team, seeds, channel_rank);
    for_each(team, seeds, [&](int seed) {
      start_cluster(space, space.seeds[seed], begin, begin + cells.place(channel_rank(seed)));
    });
    Kokkos::single(Kokkos::PerTeam(team), [&] { cluster_counts(event) = clusters; });
  }

  KRECO_INLINE void write_members(const Team& team, const EventSpace& space, int begin) const {
    const TopoGroups& topos = space.topos;
    for_each(team, topos.count,
             [&](int topo) { topos.lowest_channel[topo] = Kokkos::Experimental::finite_max_v<int>; });
    for_each(team, topos.members(), [&](int place) {
      const int hit = topos.order[place];
      const int row = space.hits.row[hit];
      const Cell& cell = detector.cells(space.hits.cell[hit]);
      const float energy = rechits.energy(row);
      space.place[hit] = place;
      batch.members[begin + place] = {
          cell.position, energy, time_of(rechits, row), cell.threshold, energy / cell.log_weight_scale, 0};
      batch.member_channel[begin + place] = cell.channel;
      lower_to(team, topos.lowest_channel[topos.group[hit] / 2], cell.channel);
    });
  }

  /// There is nothing to share if all hits are seeds, or if a lone seed is sure to take them all.
  [[nodiscard]] KRECO_INLINE bool list_if_shared(const TopoGroups& topos, int number, int begin) const {
    Topo topo{begin + topos.offsets[2 * number], topos.size_of(2 * number), topos.size_of(2 * number + 1), 0};
    if (topo.others == 0 || (topo.seeds == 1 && topo.others < longest_unsorted && is_covered(topo))) return false;
    topo.first_unit = Kokkos::atomic_fetch_add(&batch.tally->units, topo.units());
    Kokkos::atomic_max(&batch.tally->most_units, topo.units());
    batch.topos[Kokkos::atomic_fetch_add(&batch.tally->topos, 1)] = topo;
    return true;
  }

  [[nodiscard]] KRECO_INLINE bool is_covered(const Topo& topo) const {
    const Member* const seed = batch.members + topo.begin;
    float radius2 = 0.0f;
    float threshold = 0.0f;
    for (const Member* other = seed + 1; other <= seed + topo.others; ++other) {
      radius2 = max(radius2, (other->position - seed->position).norm2());
      threshold = max(threshold, other->threshold);
    }
    return batch.rules.profile.covers(seed->energy, threshold, radius2);
  }

  KRECO_INLINE void start_cluster(const EventSpace& space, int hit, int begin, int number) const {
    const TopoGroups& topos = space.topos;
    const int topo = topos.group[hit] / 2;
    const int others = 2 * topo + 1;
    Cluster& cluster = batch.clusters[number];
    cluster.seed = begin + space.place[hit];
    cluster.topo_channel = topos.lowest_channel[topo];
    cluster.n_hits = 1 + topos.size_of(others);
    cluster.is_shared = space.is_shared[topo];
    batch.members[cluster.seed].cluster = number;
    if (!cluster.is_shared) return;
    for (int slot = 0; slot < batch.rules.position_neighbours; ++slot) {
      const int neighbour = space.hits.neighbours[hit][slot];
      cluster.neighbours[slot] = topos.group[neighbour] == others ? space.place[neighbour] - topos.offsets[others] : -1;
    }
  }
};

}  // namespace

void connect(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Detector& detector, const RecHits& hits,
             int largest_event, const View<int*>& cluster_counts) {
  kernel.launch_on_segments<EventSpace>(exec, hits.events.extent_int(0) - 1, largest_event, hits.channel.extent_int(0),
                                        ConnectEvent{batch, detector, hits, cluster_counts},
                                        Arena::measure<CellSet>(detector.cells.extent_int(0)));
}

}  // namespace kreco::clusters
