// A crew splits the energy of a topo cluster's hits among its seeds, by the Gaussian mixture of CMS's particle flow
// (CMS, JINST 12 (2017) P10003). The number of fractions is known only afterwards, so a second kernel computes them
// again from the final showers, and lists them.

#include <Kokkos_NestedSort.hpp>

#include "kreco/clusters/kernels/assignment.hpp"
#include "kreco/clusters/kernels/mixture.hpp"
#include "kreco/core/math/lane_compress.hpp"

namespace kreco::clusters {
namespace {

struct SplitEnergy {
  using Space = Mixture;

  Batch batch;

  template <class Crew>
  KRECO_INLINE void operator()(Crew& crew, Mixture& mixture, const Topo& topo) const {
    mixture.fit(crew, batch, topo);
    mixture.save(crew, batch, topo);
  }
};

struct ListFractions {
  using Space = TopoHits;

  Batch batch;
  FractionLists lists;

  template <class Crew>
  KRECO_INLINE void operator()(Crew& crew, TopoHits& hits, const Topo& topo) const {
    const int first_hit = topo.begin + topo.seeds;
    hits.load_from(crew, batch, topo);
    crew.for_each(topo.others, [&](int hit) { hits.totals[hit] = batch.member_total[first_hit + hit]; });
    hits.settle(crew, batch.rules.min_fraction);

    crew.for_each(topo.seeds, [&](int seed) {
      const Cluster& cluster = batch.clusters[batch.members[topo.begin + seed].cluster];
      list(crew.team, cluster, hits, first_hit);
    });
  }

  KRECO_INLINE void list(const Team& team, const Cluster& cluster, const TopoHits& hits, int first_hit) const {
    const FractionLists own = lists.of(cluster);
    own.member[0] = cluster.seed;
    own.fraction[0] = 1.0f;
    int count = 1;
    const auto append = [&, least = batch.rules.min_fraction](int pack, Floats weight, Floats total) {
      const Floats fraction = weight / total;
      const unsigned kept = lane_bits(fraction > least);
      store(own.member + count, set_lanes(kept) + (first_hit + pack * lane_count));
      store(own.fraction + count, compress(fraction, kept));
      count += count_bits(kept);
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

void split_energy(const Exec& exec, TeamKernel& kernel, Assignment& assignment, const Batch& batch) {
  assignment.run(exec, kernel, SplitEnergy{batch});
}

void list_fractions(const Exec& exec, TeamKernel& kernel, Assignment& assignment, const Batch& batch,
                    const FractionLists& lists) {
  assignment.run(exec, kernel, ListFractions{batch, lists});
}

}  // namespace kreco::clusters
