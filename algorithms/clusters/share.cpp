// One team shares the hits of a topo cluster among its seeds. Nobody knows how many fractions that gives until it is
// done, so a second kernel lists them, from the few numbers that the first has kept.

#include <Kokkos_NestedSort.hpp>

#include "kreco/clusters/mixture.hpp"

namespace kreco::clusters {
namespace {

struct ShareTopo {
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
  ShareLists lists;

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const Topo topo = batch.topos[team.league_rank()];
    const int first_hit = topo.begin + topo.seeds;
    auto hits = memory.carve<TopoHits>(topo.first_unit, topo.units());
    hits.load_from(team, batch, topo);
    for_each(team, topo.others, [&](int hit) { hits.totals[hit] = batch.member_total[first_hit + hit]; });
    hits.settle(team, batch.rules.min_fraction);

    for_each(team, topo.seeds, [&](int seed) {
      const Cluster& cluster = batch.clusters[batch.members[topo.begin + seed].cluster];
      Share* const shares = lists.shares + cluster.first_row;
      int* const channels = lists.channel + cluster.first_row;
      int count = 0;
      const auto append = [&](int member, float fraction) {
        shares[count] = {member, fraction};
        channels[count++] = batch.member_channel[member];
      };
      append(cluster.seed, 1.0f);
      hits.for_each_fraction(batch.rules.profile, {cluster.centre, cluster.height}, batch.rules.min_fraction,
                             [&](int hit, float fraction) { append(first_hit + hit, fraction); });
      if (count > longest_unsorted) {
        Kokkos::Experimental::sort_by_key_thread(team, as_view(channels, count), as_view(shares, count));
      }
    });
  }

  template <class T>
  KRECO_INLINE static Kokkos::View<T*, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged> as_view(T* first, int count) {
    return Kokkos::View<T*, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>(first, count);
  }
};

}  // namespace

void share(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Tally& tally) {
  kernel.launch_on_segments<Mixture>(exec, tally.topos, tally.most_units, tally.units, ShareTopo{batch});
}

void list_fractions(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Tally& tally,
                    const ShareLists& lists) {
  kernel.launch_on_segments<TopoHits>(exec, tally.topos, tally.most_units, tally.units, ListFractions{batch, lists});
}

}  // namespace kreco::clusters
