// From clusters to the output: drops the small ones, and puts the hard collision first.

#include "kreco/core/math/segmented_sort.hpp"
#include "kreco/core/teams/segments.hpp"
#include "kreco/vertices/kernels/steps.hpp"

namespace kreco::vertices {
namespace {

struct RankSpace {
  SortSpace sort;
  int* reported;
  float* keys;
  int* order;

  KRECO_INLINE RankSpace(Arena& arena, int clusters)
      : sort(arena, clusters),
        reported(arena.take<int>(clusters)),
        keys(arena.take<float>(clusters)),
        order(arena.take<int>(clusters)) {}
};

struct RankEvent {
  Batch batch;
  Vertices vertices;

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const int event = team.league_rank();
    const int begin = batch.tracks.events(event);
    const Cluster* const clusters = batch.clusters_of(event);
    const auto space = memory.carve<RankSpace>(begin, batch.cluster_lists[event].count);

    const int count = compact(team, batch.cluster_lists[event].count, space.reported,
                              [&](int number) { return batch.reports(clusters[number]) != 0; });
    const auto reported = [&](int k) -> const Cluster& { return clusters[space.reported[k]]; };
    for_each(team, count, [&](int k) { space.keys[k] = -reported(k).sum_pt2; });
    sort_by_value(team, space.keys, count, space.sort, space.order,
                  [&](int a, int b) { return is_before(reported(a).begin, reported(b).begin); });

    int* const track_vertex = vertices.track_vertex.data();
    for_each(team, batch.tracks.events(event + 1) - begin, [&](int row) { track_vertex[begin + row] = -1; });
    for_each(team, count, [&](int rank) { write_vertex(vertices.events(event) + rank, reported(space.order[rank])); });
    const int* const rows = batch.members.row;
    for_each_group(team, count, [&](int rank, int first, int step) {
      const Cluster& cluster = reported(space.order[rank]);
      const int last = cluster.end() - 1;
      // Runs of a fixed length, which repeat the last member, spare a host a mispredicted branch or two.
      for (int member = cluster.begin + first; member <= last; member += lane_count * step) {
        KRECO_UNROLL
        for (int k = 0; k < lane_count; ++k) track_vertex[rows[min(member + k * step, last)]] = rank;
      }
    });
  }

  [[nodiscard]] KRECO_INLINE bool is_before(int member, int other) const {
    const Members& members = batch.members;
    if (members.z[member] != members.z[other]) return members.z[member] < members.z[other];
    return batch.breaks_tie(members.row[member], members.row[other]);
  }

  KRECO_INLINE void write_vertex(int row, const Cluster& cluster) const {
    // Tracks that all have one z say nothing about the spread, and must not give an error of 0.
    const bool has_spread = cluster.chi2 > 0.0f && batch.members.z[cluster.begin] != batch.members.z[cluster.end() - 1];
    const bool scales_by_chi2 = has_spread && batch.parameters.clusterizer != Clusterizer::mixture;
    const float scale =
        max(scales_by_chi2 ? cluster.chi2 / to_float(cluster.ndof()) : 1.0f, batch.parameters.error_scale_floor);
    vertices.z(row) = cluster.origin + cluster.mean;
    vertices.z_error(row) = sqrt(scale / cluster.weight);
    vertices.chi2(row) = cluster.chi2;
    vertices.ndof(row) = cluster.ndof();
    vertices.n_tracks(row) = cluster.size;
    vertices.sum_pt2(row) = cluster.sum_pt2;
  }
};

}  // namespace

VertexCount count_vertices(const Exec& exec, const Batch& batch, const View<int*>& offsets) {
  int most_clusters = 0;
  Kokkos::parallel_reduce(
      "kreco::vertices::count_vertices", Range(exec, 0, batch.events()),
      KOKKOS_LAMBDA(int event, int& most) {
        offsets(event) = batch.cluster_lists[event].reported;
        most = max(most, batch.cluster_lists[event].count);
      },
      Kokkos::Max<int>(most_clusters));
  return {counts_to_offsets(exec, "kreco::vertices::offsets", offsets), max(most_clusters, 0)};
}

void rank(const Exec& exec, TeamKernel& kernel, const Batch& batch, int most_clusters, const Vertices& vertices) {
  kernel.launch_on_segments<RankSpace>(exec, batch.events(), most_clusters, batch.rows(), RankEvent{batch, vertices});
}

}  // namespace kreco::vertices
