// One team takes an event from its rows to topo clusters and their seeds (CMS, JINST 12 (2017) P10003).

#include "kreco/clusters/kernels/event_hits.hpp"
#include "kreco/core/math/lane_bits.hpp"
#include "kreco/core/math/segmented_sort.hpp"
#include "kreco/core/teams/union_find.hpp"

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
        lowest_channel(arena.take<int>(hits, lane_count)),
        parent_(arena.take<int>(hits)),
        sort_(arena, hits) {}

  KRECO_INLINE void find(const Team& team, const EventHits& hits, int topo_neighbours) {
    join_neighbours(team, hits, topo_neighbours);
    int* const root = group;
    int* const has_seed = sort_.first;
    int* const seeded_roots = sort_.second;
    int* const topo_of_root = parent_;
    for_each_hit(team, hits.count, [&](int hit) {
      root[hit] = UnionFind(parent_).root(hit);
      has_seed[hit] = 0;
    });
    for_each_hit(team, hits.seed_count, [&](int seed) { store_relaxed(has_seed + root[hits.seeds[seed]], 1); });
    count = compact_hits(team, hits.count, seeded_roots, [&](int hit) { return has_seed[hit] != 0; });
    for_each_hit(team, hits.count, [&](int hit) { topo_of_root[hit] = count; });
    for_each_hit(team, count, [&](int topo) { topo_of_root[seeded_roots[topo]] = topo; });
    for_each_hit(team, hits.count, [&](int hit) {
      group[hit] = min(2 * topo_of_root[root[hit]] + static_cast<int>(!hits.is_seed[hit]), 2 * count);
      if (hit == 0) group[EventHits::none] = 2 * count;
    });
    group_by_label(team, group, hits.count, 2 * count, sort_, offsets, order);
  }

  [[nodiscard]] KRECO_INLINE int members() const { return offsets[2 * count]; }
  [[nodiscard]] KRECO_INLINE int size_of(int one_group) const { return offsets[one_group + 1] - offsets[one_group]; }

 private:
  /// The lowest of label(hit) over a hit and its neighbours. As an unsigned number, `none` is above every hit.
  template <class Label>
  KRECO_INLINE static int lowest_around(const EventHits& hits, int hit, int topo_neighbours, const Label& label) {
    auto lowest = static_cast<unsigned>(label(hit));
    const auto include = [&](int first_slot) {
      for (int slot = first_slot; slot < first_slot + side_count; ++slot) {
        const auto other = static_cast<unsigned>(label(hits.neighbours[hit][slot]));
        lowest = other < lowest ? other : lowest;
      }
    };
    include(0);
    if (topo_neighbours > side_count) include(side_count);
    return static_cast<int>(lowest);
  }

  /// Hooking every hit onto its lowest neighbour leaves few trees, so only the links between those need a union.
  KRECO_INLINE void join_neighbours(const Team& team, const EventHits& hits, int topo_neighbours) const {
    const UnionFind forest(parent_);
    int* const ancestor = group;
    int* const borders = order;
    for_each_hit(team, hits.count, [=, &hits, parent = parent_](int hit) {
      parent[hit] = lowest_around(hits, hit, topo_neighbours, [](int other) { return other; });
      if (hit == 0) ancestor[EventHits::none] = EventHits::none;
    });
    for_each_hit(team, hits.count, [&](int hit) { ancestor[hit] = forest.climb(hit); });
    int* const lowest = lowest_channel;
    for_each_hit(team, hits.count, [=, &hits](int hit) {
      lowest[hit] = lowest_around(hits, hit, topo_neighbours, [=](int other) { return ancestor[other]; });
    });
    const int border_count = compact_packs(team, hits.count, borders,
                                           [=](int first) { return load(lowest + first) < load(ancestor + first); });
    for_each_hit(team, border_count, [&](int k) {
      const int own = ancestor[borders[k]];
      unsigned lower = 0;
      for (int slot = 0; slot < topo_neighbours; ++slot) {
        const int other = ancestor[hits.neighbours[borders[k]][slot]];
        lower |= static_cast<unsigned>(static_cast<unsigned>(other) < static_cast<unsigned>(own)) << slot;
      }
      for_each_bit(lower, [&](int slot) { forest.unite(own, ancestor[hits.neighbours[borders[k]][slot]]); });
    });
    for_each_hit(team, hits.count, [&](int hit) { static_cast<void>(forest.climb(hit)); });
  }

  int* parent_;
  SortSpace sort_;
};

struct EventSpace {
  EventHits hits;
  TopoGroups topos;
  int* place;      ///< of a hit among the event's members
  bool* is_split;  ///< by topo cluster

  KRECO_INLINE EventSpace(Arena& arena, int rows)
      : hits(arena, rows), topos(arena, rows), place(arena.take<int>(rows, 1)), is_split(arena.take<bool>(rows)) {}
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
    for_each_hit(team, space.topos.count,
                 [&](int topo) { space.is_split[topo] = list_if_split(space.topos, topo, begin); });

    const EventHits& hits = space.hits;
    const auto channel_rank = [&](int seed) { return detector.cells(hits.cell[hits.seeds[seed]]).channel_rank; };
    const int clusters = cells.assign(team, hits.seed_count, channel_rank);
    for_each_hit(team, clusters, [&](int seed) {
      start_cluster(space, hits.seeds[seed], begin, begin + cells.place(channel_rank(seed)));
    });
    Kokkos::single(Kokkos::PerTeam(team), [&] { cluster_counts(event) = clusters; });
  }

  KRECO_INLINE void write_members(const Team& team, const EventSpace& space, int begin) const {
    const TopoGroups& topos = space.topos;
    for_each_hit(team, topos.count,
                 [&](int topo) { topos.lowest_channel[topo] = Kokkos::Experimental::finite_max_v<int>; });
    for_each_hit(team, topos.members(), [&](int place) {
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

  /// There is nothing to split if all hits are seeds, or if a lone seed is sure to take them all.
  [[nodiscard]] KRECO_INLINE bool list_if_split(const TopoGroups& topos, int number, int begin) const {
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
    cluster.is_split = space.is_split[topo];
    batch.members[cluster.seed].cluster = number;
    if (!cluster.is_split) return;
    int count = 0;
    for (int slot = 0; slot < batch.rules.position_neighbours; ++slot) {
      const int neighbour = space.hits.neighbours[hit][slot];
      cluster.neighbours[count] = space.place[neighbour];
      count += static_cast<int>(topos.group[neighbour] == others);
    }
    for (int k = 0; k < neighbour_count; ++k)
      cluster.neighbours[k] = k < count ? cluster.neighbours[k] - topos.offsets[others] : -1;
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
