#pragma once

// The three clusterizers. Each builds a forest over an event's tracks: a tree whose root is a core is a cluster.
// They are those of CMS's pixel vertex finder (Bocci et al., Front. Big Data 3 (2020) 601728).

#include "kreco/vertices/kernels/crowded_event.hpp"
#include "kreco/vertices/kernels/nearest_track.hpp"
#include "kreco/vertices/parameters.hpp"

namespace kreco::vertices {

/// One team's clustering of one event.
class Forest {
 public:
  TrackLine tracks;

  KRECO_INLINE Forest(Arena& arena, int capacity)
      : tracks(arena, capacity),
        subset_(arena, capacity),
        parent_(arena.take<int>(capacity, lane_count)),
        subset_parent_(arena.take<int>(capacity, lane_count)),
        spare_(arena.take<int>(capacity, lane_count)) {}

  /// Gives every track a cluster's number, or for noise the number of clusters, which it returns.
  KRECO_INLINE int label_tracks(const Team& team, const Parameters& parameters, const PairCuts& cuts,
                                const SpareArrays& spare, int* labels) {
    if (is_crowded(team, tracks, cuts.eps)) [[unlikely]] {
      subset_.size = CrowdedEvent{tracks, subset_, parent_, subset_parent_, spare, cuts}.link(team, parameters);
    } else {
      link(team, parameters, cuts);
    }
    // A track has searched in the subset or among all tracks, and points to itself in the other.
    for_each(team, subset_.size, [parent = parent_, place = subset_.place, root = subset_parent_](int k) {
      parent[place[k]] += place[root[k]] - place[k];
    });
    return number_trees(team, to_float(parameters.min_neighbours), labels);
  }

 private:
  KRECO_INLINE void link(const Team& team, const Parameters& parameters, const PairCuts& cuts) {
    const float core_neighbours = to_float(parameters.min_neighbours);
    count_neighbours(team, parameters, cuts);
    if (parameters.clusterizer == Clusterizer::density) {
      climb_to_peaks(team, cuts);
    } else {
      subset_.choose(team, tracks, tracks.neighbours, [=](Floats neighbours) { return neighbours >= core_neighbours; });
      if (parameters.clusterizer == Clusterizer::dbscan) {
        join_near_cores(team, cuts);
      } else {
        join_close_cores(team, cuts);
      }
      attach_to_cores(team, cuts, core_neighbours);
    }
  }

  KRECO_INLINE void count_neighbours(const Team& team, const Parameters& parameters, const PairCuts& cuts) {
    for_each(team, tracks.size, [&](int place) { tracks.neighbours[place] = 0.0f; });
    const float largest_variance = square(parameters.core_error_max);
    subset_.choose(team, tracks, tracks.variance, [=](Floats variance) { return variance <= largest_variance; });
    for_each_pack(team, subset_.size, [&](int first) {
      const int lanes = min(lane_count, subset_.size - first);
      const Window window = window_around(tracks, subset_.place[first], subset_.place[first + lanes - 1], cuts);
      const Floats z = load(subset_.z + first);
      const Floats variance = load(subset_.variance + first);
      const auto count_if = [&](const auto& test) {
        Ints count = -1;  // a track meets itself
        // A few tracks beyond the window change no count, and spare the loop a remainder.
        for (int base = window.begin; base < window.end; base += lane_count) {
          KRECO_UNROLL
          for (int k = 0; k < lane_count; ++k) {
            count = increment(count, test(z - tracks.z[base + k], Floats(tracks.variance[base + k])));
          }
        }
        return to_float(count);
      };
      Floats counts;
      if (parameters.clusterizer == Clusterizer::dbscan) {
        counts = count_if([&](Floats gap, Floats) { return cuts.near(abs(gap)); });
      } else if (cuts.eps2 > 0.0f) {
        counts = count_if([&](Floats gap, Floats other) { return cuts.close_by_squares(gap, variance, other); });
      } else {
        counts = count_if([&](Floats gap, Floats other) { return cuts.close(abs(gap), variance, other); });
      }
      store(subset_.neighbours + first, counts);
    });
    for_each(team, subset_.size, [&](int k) { tracks.neighbours[subset_.place[k]] = subset_.neighbours[k]; });
  }

  /// Density peaks (Rodriguez and Laio, Science 344 (2014) 1492): a track points to the nearest that outranks it.
  KRECO_INLINE void climb_to_peaks(const Team& team, const PairCuts& cuts) {
    // A track with neighbours can only point to another with neighbours, so the subset searches among itself.
    const auto has_neighbours = [](Floats own) { return own > 0.0f; };
    const auto outranks = [](Floats own, Floats other, bool is_before) {
      return is_before ? other >= own : other > own;
    };
    find_nearest(team, subset_, cuts, has_neighbours, outranks, subset_parent_, spare_);
    flatten(team, subset_parent_, subset_.size);

    const auto is_loner = [](Floats own) { return own == 0.0f; };
    const auto outranks_loner = [](Floats /*own*/, Floats other, bool is_before) {
      return is_before ? Mask(true) : other > 0.0f;
    };
    find_nearest(team, tracks, cuts, is_loner, outranks_loner, parent_, spare_);
  }

  KRECO_INLINE void join_near_cores(const Team& team, const PairCuts& cuts) {
    for_each_pack(team, subset_.size, [&](int first) {
      const Ints core = lane_numbers() + first;
      const Mask joined = cuts.near(load(subset_.z + first) - load(subset_.z + first - 1));
      store(subset_parent_ + first, select(joined, core - 1, core));
    });
    flatten(team, subset_parent_, subset_.size);
  }

  /// Connected components: in each round a tree hooks onto the lowest root among its members' close cores.
  KRECO_INLINE void join_close_cores(const Team& team, const PairCuts& cuts) {
    int* const root = subset_parent_;
    int* const hook = spare_;
    for_each(team, subset_.size + lane_count, [&](int core) { root[core] = hook[core] = core; });
    const auto find_lower_roots = [&](int pack) {
      const int first = pack * lane_count;
      const Window window = window_around(subset_, first, min(first + lane_count, subset_.size) - 1, cuts);
      const Floats z = load(subset_.z + first);
      const Floats variance = load(subset_.variance + first);
      Ints lowest = load(root + first);
      for (int other = window.begin; other < window.end; ++other) {
        const Mask close = cuts.close(abs(z - subset_.z[other]), variance, Floats(subset_.variance[other]));
        lowest = min(lowest, select(close, Ints(root[other]), Ints(subset_.size + lane_count)));
      }
      const PerLane<int> found = unpack(lowest);
      for (int lane = 0; lane < lane_count; ++lane) {
        if (found[lane] < root[first + lane]) Kokkos::atomic_min(hook + root[first + lane], found[lane]);
      }
      return any(lowest < load(root + first));
    };
    while (for_each_any(team, divide_up(subset_.size, lane_count), find_lower_roots)) {
      flatten(team, hook, subset_.size);
      for_each(team, subset_.size, [&](int core) { root[core] = hook[core]; });
    }
  }

  KRECO_INLINE void attach_to_cores(const Team& team, const PairCuts& cuts, float core_neighbours) {
    const auto is_no_core = [=](Floats own) { return own < core_neighbours; };
    const auto is_core = [=](Floats /*own*/, Floats other, bool /*is_before*/) { return other >= core_neighbours; };
    find_nearest(team, tracks, cuts, is_no_core, is_core, parent_, spare_);
  }

  KRECO_INLINE int number_trees(const Team& team, float core_neighbours, int* labels) {
    int* const roots = subset_parent_;
    const int clusters = compact_packs(team, tracks.size, roots, [&](int first) {
      return load(parent_ + first) == lane_numbers() + first && load(tracks.neighbours + first) >= core_neighbours;
    });
    int* const of_root = is_solo(team) ? labels : spare_;
    const int* const parent = parent_;
    for_each(team, tracks.size, [=](int place) { of_root[place] = clusters; });
    for_each(team, clusters, [=](int cluster) { of_root[roots[cluster]] = cluster; });
    if (is_solo(team)) {
      // Once the subset has its labels, every other track's parent has one too by the time that the track is reached.
      for_each(team, subset_.size, [=, place = subset_.place](int k) { labels[place[k]] = labels[parent[place[k]]]; });
      for (int place = 0, size = tracks.size; place < size; ++place) labels[place] = labels[parent[place]];
    } else {
      flatten(team, parent_, tracks.size);
      for_each(team, tracks.size, [=](int place) { labels[place] = of_root[parent[place]]; });
    }
    return clusters;
  }

  TrackSubset subset_;  ///< the tracks that count neighbours, and then those that have enough to lead
  int* parent_;
  int* subset_parent_;
  int* spare_;
};

}  // namespace kreco::vertices
