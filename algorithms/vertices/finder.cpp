#include "kreco/vertices/finder.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "kreco/core/errors.hpp"
#include "kreco/core/teams/column_checks.hpp"
#include "kreco/core/teams/segments.hpp"
#include "kreco/vertices/kernels/steps.hpp"

namespace kreco::vertices {
namespace {

void check_columns(const Tracks& tracks) {
  const std::size_t rows = tracks.z0.size();
  if (!have_rows(rows, tracks.track, tracks.z0_error, tracks.pt) ||
      !have_rows_if_given(rows, tracks.n_hits, tracks.quality)) {
    throw InputError("tracks: the columns differ in their number of rows");
  }
}

void check_columns(const Vertices& vertices, int rows, int tracks) {
  if (!have_rows(rows, vertices.z, vertices.z_error, vertices.chi2, vertices.ndof, vertices.n_tracks,
                 vertices.sum_pt2) ||
      !have_rows(tracks, vertices.track_vertex)) {
    throw InputError("vertices: track_vertex must have " + std::to_string(tracks) + " rows, and every other column " +
                     std::to_string(rows));
  }
}

}  // namespace

struct Finder::Workspace {
  Parameters parameters;
  TeamKernel cluster;
  TeamKernel split;
  TeamKernel rank;

  Buffer<float> member_z{"kreco::vertices::member_z"};
  Buffer<float> member_weight{"kreco::vertices::member_weight"};
  Buffer<float> member_pt2{"kreco::vertices::member_pt2"};
  Buffer<int> member_row{"kreco::vertices::member_row"};
  Buffer<Cluster> clusters{"kreco::vertices::clusters"};
  Buffer<ClusterList> cluster_lists{"kreco::vertices::cluster_lists"};
  Buffer<SplitCandidate> candidates{"kreco::vertices::candidates"};
  Buffer<Tally> tallies{"kreco::vertices::tallies"};

  Buffer<int> offsets{"kreco::vertices::offsets"};
  Buffer<float> z{"kreco::vertices::z"};
  Buffer<float> z_error{"kreco::vertices::z_error"};
  Buffer<float> chi2{"kreco::vertices::chi2"};
  Buffer<int> ndof{"kreco::vertices::ndof"};
  Buffer<int> n_tracks{"kreco::vertices::n_tracks"};
  Buffer<float> sum_pt2{"kreco::vertices::sum_pt2"};
  Buffer<int> track_vertex{"kreco::vertices::track_vertex"};

  Workspace(const Parameters& given, const LaunchSettings& launch)
      : parameters(given),
        cluster("vertices", "cluster", launch, 256),
        split("vertices", "split", launch, 64),
        rank("vertices", "rank", launch, 128) {}

  Batch take_batch(const Exec& exec, const Tracks& tracks) {
    const std::size_t rows = tracks.z0.size();
    const std::size_t padded = rows + sum_overrun;
    Tally* const tally = tallies.take(exec, 1).data();
    Kokkos::deep_copy(exec, View<int*>(&tally->cluster_slots, sizeof(Tally) / sizeof(int)), 0);
    return {parameters,
            tracks,
            {member_z.take(exec, padded).data(), member_weight.take(exec, padded).data(),
             member_pt2.take(exec, padded).data(), member_row.take(exec, padded).data()},
            clusters.take(exec, rows).data(),
            cluster_lists.take(exec, tracks.events.size()).data(),
            candidates.take(exec, rows / 2).data(),  // a candidate has at least two tracks
            tally};
  }

  Vertices take_vertices(const Exec& exec, int count, std::size_t tracks) {
    return {{},
            z.take(exec, count),
            z_error.take(exec, count),
            chi2.take(exec, count),
            ndof.take(exec, count),
            n_tracks.take(exec, count),
            sum_pt2.take(exec, count),
            track_vertex.take(exec, tracks)};
  }
};

Finder::Finder(const Parameters& parameters, const LaunchSettings& launch) {
  check(parameters);
  workspace_ = std::make_unique<Workspace>(parameters, launch);
}

Finder::~Finder() = default;
Finder::Finder(Finder&&) noexcept = default;
Finder& Finder::operator=(Finder&&) noexcept = default;

Vertices Finder::run(const Exec& exec, const Tracks& tracks) {
  return run(exec, tracks, [&](int count) { return workspace_->take_vertices(exec, count, tracks.z0.size()); });
}

Vertices Finder::run(const Exec& exec, const Tracks& tracks, const std::function<Vertices(int)>& place) {
  const Kokkos::Profiling::ScopedRegion region("kreco::vertices");
  Workspace& work = *workspace_;
  check_columns(tracks);
  const int largest_event = largest_segment(exec, "kreco::vertices::largest_event", tracks.events, tracks.z0.size());

  const Batch batch = work.take_batch(exec, tracks);
  if (work.parameters.clusterizer == Clusterizer::mixture) {
    fit_mixture(exec, work.cluster, batch, largest_event);
  } else {
    cluster(exec, work.cluster, batch, largest_event);
    if (work.parameters.split) split(exec, work.split, batch);
  }
  const View<int*> offsets = work.offsets.take(exec, tracks.events.size());
  const VertexCount count = count_vertices(exec, batch, offsets);
  Vertices vertices = place(count.total);
  check_columns(vertices, count.total, batch.rows());
  vertices.events = offsets;
  rank(exec, work.rank, batch, count.most_clusters, vertices);
  return vertices;
}

std::vector<KernelReport> Finder::kernels() const {
  return {workspace_->cluster.report(), workspace_->split.report(), workspace_->rank.report()};
}

}  // namespace kreco::vertices
