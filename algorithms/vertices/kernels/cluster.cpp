// CMS's clusterizers, and the first fit of their clusters.

#include <cmath>

#include "kreco/vertices/kernels/cluster_event.hpp"
#include "kreco/vertices/kernels/clusterizers.hpp"

namespace kreco::vertices {
namespace {

struct ByNeighbours {
  using Grouper = Forest;
  using Bounds = Kokkos::LaunchBounds<512>;

  PairCuts cuts;

  KRECO_INLINE int label(const Team& team, const Batch& batch, EventSpace<Forest>& space, int* labels) const {
    const SpareArrays spare{space.sort, labels, space.selected_z, space.order, space.offsets};
    return space.grouper.label_tracks(team, batch.parameters, cuts, spare, labels);
  }

  template <class Worker>
  static KRECO_INLINE Cluster finish(const Worker& worker, const Batch& batch, const Forest& /*forest*/, int event,
                                     int number, int begin, int size) {
    const Parameters& cut = batch.parameters;
    Cluster cluster = fit(worker, batch.members, begin, size, cut.first_fit_chi2_max);
    if (cut.split) {
      if (cluster.ndof() >= cut.split_min_ndof && cluster.chi2 >= cut.split_chi2_per_ndof * to_float(cluster.ndof())) {
        if (!worker.leads()) return cluster;
        // Candidates are independent, so the order of this list does not matter.
        batch.candidates[Kokkos::atomic_fetch_add(&batch.tally->candidates, 1)] = {event, number};
        Kokkos::atomic_max(&batch.tally->largest_candidate, cluster.size);
      } else if (cluster.size < size || cut.final_fit_chi2_max < cut.first_fit_chi2_max) {
        cluster = fit(worker, batch.members, begin, cluster.size, cut.final_fit_chi2_max);
      }
    }
    return cluster;
  }
};

}  // namespace

void cluster(const Exec& exec, TeamKernel& kernel, const Batch& batch, int largest_event) {
  const Parameters& parameters = batch.parameters;
  const float eps = parameters.eps;
  const float eps2 = where(eps > 1e-18f && eps < 1e18f, square(eps));
  const PairCuts cuts{eps, std::nextafter(eps, infinity), eps2, parameters.pair_chi2_max};
  cluster_events(exec, kernel, batch, largest_event, ByNeighbours{cuts});
}

}  // namespace kreco::vertices
