#pragma once

// The clusterer's steps, in order, and what they hand each other.

#include "kreco/clusters/data.hpp"
#include "kreco/clusters/kernels/detector.hpp"
#include "kreco/clusters/kernels/model.hpp"
#include "kreco/core/teams/team_kernel.hpp"

namespace kreco::clusters {

/// A hit of a topo cluster that has a seed. A topo cluster's members are adjacent: its seeds, and then the others,
/// each in the order of their cells.
struct Member {
  Point position;
  float energy;
  float time;
  float threshold;
  float scaled_energy;  ///< over its `log_weight_scale`
  int cluster;          ///< for a seed, its place in Batch::clusters
};

/// A topo cluster whose energy must be split among its seeds by iteration.
struct Topo {
  int begin;  ///< its first member
  int seeds;
  int others;
  int first_unit;  ///< its place in the workspace, should it not fit in scratch

  /// Scratch comes in units of one pack of seeds and this many packs of other hits.
  static constexpr int hit_packs_per_unit = 8;

  [[nodiscard]] KRECO_INLINE int units() const {
    return max(divide_up(seeds, lane_count), divide_up(others, hit_packs_per_unit * lane_count));
  }
};

struct Cluster {
  int seed;  ///< a member
  int topo_channel;
  int n_hits;
  bool is_split;  ///< if not, it is the `n_hits` members from its seed on, and the fields below are not needed

  Neighbours neighbours;  ///< the seed's, numbered among the topo cluster's other hits; then -1
  Point centre;           ///< of the shower that gave the last fractions, from the topo cluster's first seed
  float height;           ///< of that shower
  Point offset;           ///< of the final position, from the seed
  int number;             ///< in the output
  int first_row;          ///< of its fractions
};

/// Totals of a batch, which the teams of connect() add to.
struct Tally {
  int topos;
  int units;
  int most_units;  ///< of one topo cluster
  int bad_hits;
  int rows_from_first_bad;  ///< counted from the batch's end, so that 0 can mean none
};

/// The parameters that kernels read.
struct Rules {
  Profile profile;
  int seed_neighbours;
  int topo_neighbours;
  int position_neighbours;
  int max_iterations;
  float stop_tolerance;
  float min_fraction;
};

/// An event has at most as many members and clusters as rows, so all three begin at its offset in the input.
struct Batch {
  Rules rules;
  bool has_times;
  Member* members;
  int* member_channel;  ///< readable for a pack beyond its end
  float* member_total;  ///< the sum of a split hit's weights; infinite if it is in no cluster
  Cluster* clusters;    ///< by rising channel of the seed
  Topo* topos;
  Tally* tally;
};

/// The fractions of the split clusters, not yet sorted by channel. Each array has room for a pack beyond its end.
struct FractionLists {
  int* member;
  int* channel;
  float* fraction;

  /// The lists of one cluster.
  [[nodiscard]] KRECO_INLINE FractionLists of(const Cluster& cluster) const {
    const std::size_t first = cluster.first_row + std::size_t{lane_count} * cluster.number;
    return {member + first, channel + first, fraction + first};
  }
};

/// finish() ranks a list of up to this many fractions by counting. list_fractions() sorts the longer ones.
inline constexpr int longest_unsorted = 256;

/// Selects each event's hits, finds its seeds and topo clusters, and lists those whose energy must be split.
void connect(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Detector& detector, const RecHits& hits,
             int largest_event, const View<int*>& cluster_counts);

class Assignment;

/// Iterates each listed topo cluster, and gives its clusters their positions and numbers of hits.
void split_energy(const Exec& exec, TeamKernel& kernel, Assignment& assignment, const Batch& batch);

/// Fills each output cluster's place in Batch::clusters and the offsets of its fractions, and returns their total.
int count_fractions(const Exec& exec, const Batch& batch, const Offsets& hit_events, const Offsets& cluster_events,
                    const View<int*>& places, const View<int*>& offsets);

void list_fractions(const Exec& exec, TeamKernel& kernel, Assignment& assignment, const Batch& batch,
                    const FractionLists& lists);

/// Writes every cluster and its fractions.
void finish(const Exec& exec, const Batch& batch, const View<int*>& places, const FractionLists& lists,
            const Clusters& clusters);

}  // namespace kreco::clusters
