#pragma once

// The hit finder's steps, in order, and what they hand each other.

#include <cstdint>

#include "kreco/core/teams/segments.hpp"
#include "kreco/core/teams/team_kernel.hpp"
#include "kreco/pixels/data.hpp"
#include "kreco/pixels/kernels/detector.hpp"

namespace kreco::pixels {

/// Adjacent rows of the input that have one module.
struct alignas(16) Run {
  int first_row;
  int rows;
  int rank;   ///< of the module
  int place;  ///< of its first row, were the event's rows sorted by module
};

/// All pixels of a few modules of one event: the work of one team.
struct Tile {
  int first_run;
  int runs;
  int first_place;
  int rows;
  int first_cluster;
  /// In an event's first tile: where its next clusters go. One counter for all would mix the memory of a host's cores.
  int next_cluster;
};

/// Both estimators need two sums along each axis, which depend on the estimator:
/// - generic: the charge in the cluster's first strip, and that in its last;
/// - centroid: the sum of charge times (lower edge + upper edge), split at bit `centroid_split` of that factor. Its
///   high and low parts cannot overflow, whatever the cluster.
template <class T>
using Moments = Array<T, 4>;
inline constexpr int centroid_split = 14;

template <class Real, class Int>
struct alignas(16) alignas(Real) ClusterOf {
  Moments<Real> moments;
  Array<Int, 4> strips;     ///< in Detector::strips: its first and last row, and its first and last column
  Array<Int, 2> variances;  ///< in Detector::variances, along u and v
  Real charge;
  Int rank;  ///< of the module
};

using Cluster = ClusterOf<float, int>;

/// A cluster's exact sums, while pixels are being added.
struct ClusterSums {
  Array<int, 4> bounds;  ///< see BoundsCode
  Moments<std::int64_t> moments;
  std::int64_t charge;
};

/// What the teams count together.
struct Tally {
  int largest_tile;
  int rows_from_first_bad;  ///< counted from the end, so that it too starts at 0
  Counts counts;
};

/// An event has no more runs, tiles or clusters than rows, so its rows' offset serves for them too.
struct Batch {
  Estimator estimator;
  Duplicates duplicates;
  bool links;
  Run* runs;  ///< by rising rank within an event
  Tile* tiles;
  View<int*> event_tiles;  ///< offsets that number the tiles of all events without gaps
  ClusterSums* sums;       ///< at a tile's first place
  Cluster* clusters;       ///< those of a tile are adjacent, and an event's tiles come in any order
  int* place_hit;          ///< with links: a row's hit among those of its tile, or -1
  Tally* tally;

  [[nodiscard]] KRECO_INLINE int event_of(int tile) const { return segment_of(event_tiles, tile); }
  [[nodiscard]] KRECO_INLINE Tile& tile(const Offsets& events, int event, int number) const {
    return tiles[events(event) + (number - event_tiles(event))];
  }
};

/// Finds each event's runs, sorts them by module, cuts them into tiles, and counts those in Batch::event_tiles.
void make_tiles(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Detector& detector,
                const Pixels& pixels, int largest_event);

/// Calibrates each tile's pixels, joins them into clusters, and counts those that have enough charge.
void find_clusters(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Detector& detector,
                   const Pixels& pixels, int largest_tile, const View<int*>& hit_counts);

/// Gives each cluster its position and errors, and writes all of `hits`.
void locate(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Detector& detector, const Offsets& events,
            const Offsets& tile_hits, const Hits& hits);

}  // namespace kreco::pixels
