// One team splits the energy of a topo cluster's hits among its seeds, by the Gaussian mixture of CMS's particle flow
// (CMS, JINST 12 (2017) P10003). The number of fractions is known only afterwards, so a second kernel computes them
// again from the final showers, and lists them.

#include <Kokkos_NestedSort.hpp>

#include "kreco/clusters/kernels/mixture.hpp"

namespace kreco::clusters {
namespace {

struct SplitEnergy {
  Batch batch;

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const Topo topo = batch.topos[team.league_rank()];
    auto mixture = memory.carve<Mixture>(topo.first_unit, topo.units());
    mixture.fit(team, batch, topo);
    mixture.save(team, batch, topo);
  }
};

struct ListFractions {
  Batch batch;
  FractionLists lists;

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const Topo topo = batch.topos[team.league_rank()];
    const int first_hit = topo.begin + topo.seeds;
    auto hits = memory.carve<TopoHits>(topo.first_unit, topo.units());
    hits.load_from(team, batch, topo);
    for_each(team, topo.others, [&](int hit) { hits.totals[hit] = batch.member_total[first_hit + hit]; });
    hits.settle(team, batch.rules.min_fraction);

    for_each(team, topo.seeds, [&](int seed) {
      const Cluster& cluster = batch.clusters[batch.members[topo.begin + seed].cluster];
      list(team, cluster, hits, first_hit);
    });
  }

  KRECO_INLINE void list(const Team& team, const Cluster& cluster, const TopoHits& hits, int first_hit) const {
    const FractionLists own = lists.of(cluster);
    own.member[0] = cluster.seed;
    own.fraction[0] = 1.0f;
    int count = 1;
    const auto append = [&, least = batch.rules.min_fraction](int pack, Floats weight, Floats total) {
      const Floats fraction = weight / total;
      const Mask is_kept = fraction > least;
      const Ints lanes = set_lanes(lane_bits(is_kept));
      const PerLane<int> sources = unpack(lanes);
      store(own.member + count, lanes + (first_hit + pack * lane_count));
      store(own.fraction + count, gather([&](int lane) { return lane_of(fraction, sources[lane]); }));
      count += count_lanes(is_kept);
    };
    hits.for_each_weight(batch.rules.profile, {cluster.centre, cluster.height}, append);

    const auto find_channels = [&] {
      for (int k = 0; k < count; ++k) own.channel[k] = batch.member_channel[own.member[k]];
    };
    find_channels();
    if (count <= longest_unsorted) return;
    Kokkos::Experimental::sort_by_key_thread(team, as_view(own.channel, count), as_view(own.fraction, count));
    find_channels();
    Kokkos::Experimental::sort_by_key_thread(team, as_view(own.channel, count), as_view(own.member, count));
  }

  template <class T>
  KRECO_INLINE static Kokkos::View<T*, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged> as_view(T* first, int count) {
    return Kokkos::View<T*, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>(first, count);
  }
};

}  // namespace

void split_energy(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Tally& tally) {
  kernel.launch_on_segments<Mixture>(exec, tally.topos, tally.most_units, tally.units, SplitEnergy{batch});
}

void list_fractions(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Tally& tally,
                    const FractionLists& lists) {
  kernel.launch_on_segments<TopoHits>(exec, tally.topos, tally.most_units, tally.units, ListFractions{batch, lists});
}

}  // namespace kreco::clusters
