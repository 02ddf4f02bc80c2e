// Two-means on a cluster whose chi2 is too large for one vertex: a team for each, with its tracks in scratch.

#include "kreco/core/teams/segments.hpp"
#include "kreco/vertices/kernels/steps.hpp"

namespace kreco::vertices {
namespace {

struct SplitSpace {
  float* residual;
  float* weight;
  SumPair<float>* block_totals;

  KRECO_INLINE SplitSpace(Arena& arena, int size)
      : residual(arena.take<float>(size, sum_overrun)),
        weight(arena.take<float>(size, sum_overrun)),
        block_totals(arena.take<SumPair<float>>(size / sum_block + 1)) {}
};

struct Half {
  float weight;
  float mean;
};

struct SplitCluster {
  Batch batch;

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const SplitCandidate candidate = batch.candidates[team.league_rank()];
    Cluster* const clusters = batch.clusters_of(candidate.event);
    const Cluster whole = clusters[candidate.cluster];
    const auto space = memory.carve<SplitSpace>(whole.begin, whole.size);
    for_each(team, whole.size, [&](int k) {
      space.residual[k] = whole.residual(batch.members.z[whole.begin + k]);
      space.weight[k] = batch.members.weight[whole.begin + k];
    });

    const int low_size = find_cut(team, space, whole.size);
    const float chi2_cut = batch.parameters.final_fit_chi2_max;
    const WholeTeam worker{team, space.block_totals};
    const Cluster low = fit(worker, batch.members, whole.begin, low_size, chi2_cut);
    const Cluster high = fit(worker, batch.members, whole.begin + low_size, whole.size - low_size, chi2_cut);
    if (!worker.leads()) return;
    ClusterList& list = batch.cluster_lists[candidate.event];
    clusters[candidate.cluster] = low;
    int more_reported = batch.reports(low) - batch.reports(whole);
    if (low_size < whole.size) {
      // Ranking orders the clusters, so the slot that a new one gets does not matter.
      clusters[Kokkos::atomic_fetch_add(&list.count, 1)] = high;
      more_reported += batch.reports(high);
    }
    Kokkos::atomic_add(&list.reported, more_reported);
  }

  /// The size of the low half, or the whole size if the cluster stays one. In sorted order a round only moves the cut.
  [[nodiscard]] KRECO_INLINE int find_cut(const Team& team, const SplitSpace& space, int size) const {
    const auto measure = [&](int begin, int end) {
      const SumPair<float> sums = fixed_sum(team, space.block_totals, begin, end, [&](int first, Mask) {
        const Floats weight = load(space.weight + first);
        return SumPair<Floats>{weight, weight * load(space.residual + first)};
      });
      return Half{sums.first, sums.second / sums.first};
    };

    int cut = partition_point(size, [&](int k) { return space.residual[k] < 0.0f; });
    for (int round = 1; cut > 0 && cut < size; ++round) {
      const Half low = measure(0, cut);
      const Half high = measure(cut, size);
      const int previous_cut = cut;
      cut = partition_point(
          size, [&](int k) { return abs(space.residual[k] - low.mean) < abs(space.residual[k] - high.mean); });
      if (cut == previous_cut || round == batch.parameters.split_max_rounds) {
        const float separation = square(low.mean - high.mean) / (1.0f / low.weight + 1.0f / high.weight);
        return cut > 0 && separation >= batch.parameters.split_min_separation ? cut : size;
      }
    }
    return size;
  }
};

}  // namespace

void split(const Exec& exec, TeamKernel& kernel, const Batch& batch) {
  const Tally tally = read_back(exec, batch.tally);
  kernel.launch_on_segments<SplitSpace>(exec, tally.candidates, tally.largest_candidate, batch.rows(),
                                        SplitCluster{batch});
}

}  // namespace kreco::vertices
