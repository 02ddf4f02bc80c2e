#include "kreco/vertices/kernels/mixture.hpp"

#include "kreco/vertices/kernels/cluster_event.hpp"

namespace kreco::vertices {
namespace {

struct ByMixture {
  using Grouper = Mixture;
  using Bounds = ManyRegisters;

  static KRECO_INLINE int label(const Team& team, const Batch& batch, EventSpace<Mixture>& space, int* labels) {
    return space.grouper.label_tracks(team, batch.parameters, space.sort, labels, [] {});
  }

  /// The position and its error are the mixture's, in which a track may be split among vertices.
  template <class Worker>
  static KRECO_INLINE Cluster finish(const Worker& worker, const Batch& batch, const Mixture& mixture, int /*event*/,
                                     int number, int begin, int size) {
    const Members& members = batch.members;
    const float z = mixture.z_of(number);
    const auto [chi2, sum_pt2] = worker.sum(begin, begin + size, [&](int first, Mask) {
      return SumPair<Floats>{square(load(members.z + first) - z) * load(members.weight + first),
                             load(members.pt2 + first)};
    });
    return {begin, size, z, 0.0f, mixture.certainty_of(number), chi2, sum_pt2};
  }
};

}  // namespace

void fit_mixture(const Exec& exec, TeamKernel& kernel, const Batch& batch, int largest_event) {
  cluster_events(exec, kernel, batch, largest_event, ByMixture{});
}

}  // namespace kreco::vertices
