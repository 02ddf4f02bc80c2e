#pragma once

// The finder's steps, in order, and what they hand each other.

#include "kreco/core/teams/team_kernel.hpp"
#include "kreco/vertices/data.hpp"
#include "kreco/vertices/kernels/fit.hpp"
#include "kreco/vertices/parameters.hpp"

namespace kreco::vertices {

/// A cluster whose chi2 suggests two vertices.
struct SplitCandidate {
  int event;
  int cluster;
};

/// Totals of a batch, which the teams of the first step add to.
struct Tally {
  int cluster_slots;
  int candidates;
  int largest_candidate;
};

/// An event's part of Batch::clusters.
struct ClusterList {
  int first;
  int count;
  int reported;  ///< those that have enough tracks
};

/// An event has at most as many members as rows, so its members begin at its offset in the input.
struct Batch {
  Parameters parameters;
  Tracks tracks;
  Members members;
  Cluster* clusters;
  ClusterList* cluster_lists;  ///< by event
  SplitCandidate* candidates;
  Tally* tally;

  [[nodiscard]] KRECO_INLINE int events() const { return tracks.events.extent_int(0) - 1; }
  [[nodiscard]] KRECO_INLINE int rows() const { return tracks.z0.extent_int(0); }
  [[nodiscard]] KRECO_INLINE Cluster* clusters_of(int event) const { return clusters + cluster_lists[event].first; }

  /// 1 if the cluster has enough tracks to be a vertex, else 0.
  [[nodiscard]] KRECO_INLINE int reports(const Cluster& cluster) const {
    return static_cast<int>(cluster.size >= parameters.min_tracks);
  }

  /// Orders two rows whose z is the same.
  [[nodiscard]] KRECO_INLINE bool breaks_tie(int row, int other) const {
    return tracks.track(row) == tracks.track(other) ? row < other : tracks.track(row) < tracks.track(other);
  }
};

/// Selects, sorts and clusters each event's tracks, and fits the clusters. Lists those that may split.
void cluster(const Exec& exec, TeamKernel& kernel, const Batch& batch, int largest_event);

/// The same by the `mixture` clusterizer, whose vertices need no split.
void fit_mixture(const Exec& exec, TeamKernel& kernel, const Batch& batch, int largest_event);

/// Splits the candidates that hold two vertices, and gives all of them their final fit.
void split(const Exec& exec, TeamKernel& kernel, const Batch& batch);

struct VertexCount {
  int total;
  int most_clusters;  ///< in one event
};

/// Fills the offsets of each event's vertices.
VertexCount count_vertices(const Exec& exec, const Batch& batch, const View<int*>& offsets);

/// Writes each event's vertices by rank, and each track's vertex.
void rank(const Exec& exec, TeamKernel& kernel, const Batch& batch, int most_clusters, const Vertices& vertices);

}  // namespace kreco::vertices
