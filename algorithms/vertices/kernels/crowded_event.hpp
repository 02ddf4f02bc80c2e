#pragma once

// The searches of clusterizers.hpp for an event with thousands of tracks within `eps` of each other, where a walk over
// every pair would take quadratic time. The cuts are the same, and so are the clusters.

#include "kreco/core/math/segmented_sort.hpp"
#include "kreco/vertices/kernels/pointer_jumping.hpp"
#include "kreco/vertices/kernels/search_tree.hpp"
#include "kreco/vertices/parameters.hpp"

namespace kreco::vertices {

/// Whether the searches below are the faster ones, judged by a sample of the tracks.
KRECO_INLINE bool is_crowded(const Team& team, const TrackLine& line, float eps) {
  constexpr int fewest_tracks = 8192;
  constexpr int stride = 256;
  if (line.size < fewest_tracks) return false;
  const int samples = line.size / stride;
  const std::int64_t near = sum_over(team, samples, [z = line.z, size = line.size, eps](int sample) {
    const Window window = window_within(z, size, z[sample * stride + stride / 2], eps);
    return std::int64_t{window.end - window.begin};
  });
  return static_cast<float>(near) / to_float(samples) > 48.0f * sqrt(to_float(line.size));
}

/// Arrays that are free while an event is clustered. Each has an entry for every track, and the margins that the sorts
/// need.
struct SpareArrays {
  SortSpace sort;
  int* labels;
  float* values;
  int* order;
  int* offsets;
};

struct CrowdedEvent {
  TrackLine tracks;
  TrackSubset subset;
  int* parent;
  int* subset_parent;
  SpareArrays spare;
  PairCuts cuts;

  /// Fills the tracks' `neighbours`, the subset that can lead a cluster, and both arrays of parents.
  /// Returns the size of the subset.
  KRECO_STEP int link(const Team& team, const Parameters& parameters) {
    const float largest_variance = square(parameters.core_error_max);
    if (parameters.clusterizer == Clusterizer::dbscan) {
      count_near(team, largest_variance);
    } else {
      count_close(team, largest_variance);
    }

    const bool climbs = parameters.clusterizer == Clusterizer::density;
    const float least = climbs ? 1.0f : to_float(parameters.min_neighbours);
    subset.choose(team, tracks, tracks.neighbours, [=](Floats neighbours) { return neighbours >= least; });
    // Counts are not negative, so they order as their bits do.
    if (climbs) {
      link_to_nearest(team, subset, 0, subset_parent, [](int own) { return LeastKeys{true, own, own + 1}; });
      flatten(team, subset_parent, subset.size);
      link_to_nearest(team, tracks, 0, parent, [](int own) { return LeastKeys{own == 0, 0, 1}; });
    } else {
      join_cores(team, parameters.clusterizer);
      const int core = bits_of(least);
      link_to_nearest(team, tracks, core, parent, [=](int own) { return LeastKeys{own < core, core, core}; });
    }
    return subset.size;
  }

 private:
  struct VarianceRange {
    float least;
    float most;
  };

  KRECO_INLINE void count_near(const Team& team, float largest_variance) const {
    for_each(team, tracks.size, [&](int place) {
      tracks.neighbours[place] = 0.0f;
      if (tracks.variance[place] > largest_variance) return;
      const Window window = window_within(tracks.z, tracks.size, tracks.z[place], cuts.eps);
      tracks.neighbours[place] = to_float(window.end - window.begin - 1);
    });
  }

  /// The tracks are cut into bands of similar variance, each in order of z. The tracks of a band that are close to all
  /// of a group of adjacent tracks are then one range, which bisection finds. Only the few at its ends are tested one
  /// by one. With about sqrt(n) bands, n tracks take n^1.5 steps.
  KRECO_INLINE void count_close(const Team& team, float largest_variance) {
    constexpr int group_size = 64;
    const int band_size = group_size * divide_up(static_cast<int>(8.0f * sqrt(to_float(tracks.size))), group_size);
    const int bands = divide_up(tracks.size, band_size);
    const VarianceRange* const variances = arrange_in_bands(team, band_size, bands);
    int* const counts = spare.labels;
    for_each(team, tracks.size, [&](int k) { counts[k] = -1; });  // a track meets itself
    for_each(team, divide_up(tracks.size, group_size), [&](int number) {
      const Window group{number * group_size, min((number + 1) * group_size, tracks.size)};
      const VarianceRange own = variances[group.begin / band_size];
      for (int band = 0; band < bands && own.least <= largest_variance; ++band) {
        const Window members{band * band_size, min((band + 1) * band_size, tracks.size)};
        add_close(group, members, {own.least + variances[band].least, own.most + variances[band].most}, counts);
      }
    });
    for_each(team, tracks.size, [&](int k) {
      tracks.neighbours[subset.place[k]] = where(subset.variance[k] <= largest_variance, to_float(counts[k]));
    });
  }

  /// Puts all tracks into the subset, band after band, and returns each band's range of variances.
  KRECO_INLINE const VarianceRange* arrange_in_bands(const Team& team, int band_size, int bands) {
    auto* const variances = reinterpret_cast<VarianceRange*>(spare.values);
    sort_by_value(team, tracks.variance, tracks.size, spare.sort, spare.order, [](int a, int b) { return a < b; });
    for_each(team, bands, [&](int band) {
      const int last = min((band + 1) * band_size, tracks.size) - 1;
      variances[band] = {tracks.variance[spare.order[band * band_size]], tracks.variance[spare.order[last]]};
    });
    for_each(team, tracks.size, [&](int rank) { spare.labels[spare.order[rank]] = rank / band_size; });
    group_by_label(team, spare.labels, tracks.size, bands, spare.sort, spare.offsets, subset.place);
    subset.resize(team, tracks.size);
    for_each(team, tracks.size, [&](int k) {
      subset.z[k] = tracks.z[subset.place[k]];
      subset.variance[k] = tracks.variance[subset.place[k]];
    });
    return variances;
  }

  /// Adds to each count of a group the members of a band that are close. `sums` bounds a pair's sum of variances.
  KRECO_INLINE void add_close(Window group, Window members, VarianceRange sums, int* counts) const {
    const float* const z = subset.z;
    const auto members_within = [&](float reach, float above, float below) {
      const int size = members.end - members.begin;
      return Window{
          members.begin + partition_point(size, [&](int k) { return above - z[members.begin + k] > reach; }),
          members.begin + partition_point(size, [&](int k) { return z[members.begin + k] - below <= reach; })};
    };
    // The margins leave every pair that rounding or underflow could decide to the exact test.
    const float least_reach = min(sqrt(cuts.chi2_max * sums.least) * 0.9999f, cuts.eps);
    const float most_reach = min(sqrt(cuts.chi2_max * sums.most) * 1.0001f + 1e-18f, cuts.eps);
    const Window possible = members_within(most_reach, z[group.begin], z[group.end - 1]);
    if (possible.begin == possible.end) return;
    Window sure = members_within(least_reach, z[group.end - 1], z[group.begin]);
    sure.end = max(sure.begin, sure.end);

    for (int first = group.begin; first < group.end; first += lane_count) {
      const Floats own_z = load(z + first);
      const Floats variance = load(subset.variance + first);
      Ints count = load(counts + first) + (sure.end - sure.begin);
      const auto test_each = [&](int begin, int end) {
        for (int other = begin; other < end; ++other) {
          count = increment(count, cuts.close(abs(own_z - z[other]), variance, Floats(subset.variance[other])));
        }
      };
      test_each(possible.begin, sure.begin);
      test_each(sure.end, possible.end);
      store(counts + first, count);
    }
  }

  /// What a track asks of the count of its parent, on either side.
  struct LeastKeys {
    bool wants_parent;
    int before;
    int after;
  };

  /// As find_nearest(). No track asks for a key below `least_key`.
  template <class KeysOf>
  KRECO_INLINE void link_to_nearest(const Team& team, const TrackLine& line, int least_key, int* parents,
                                    const KeysOf& keys_of) const {
    for_each(team, line.size, [&](int place) {
      const int key = bits_of(line.neighbours[place]);
      spare.labels[place] = key >= least_key ? key : SearchTree::unwanted;
    });
    const SearchTree tree(team, line, spare.labels, spare.values, spare.order);
    for_each(team, line.size, [&](int place) {
      parents[place] = place;
      const LeastKeys least = keys_of(bits_of(line.neighbours[place]));
      if (!least.wants_parent) return;
      PairCuts nearer = cuts;
      if (const int before = tree.next(place, place, -1, least.before, cuts); before != SearchTree::none) {
        parents[place] = before;
        // The next float below the distance, or a negative one: a tie goes to the track before.
        const float distance = line.z[place] - line.z[before];
        nearer.eps = distance > 0.0f ? from_bits(bits_of(distance) - 1) : -1.0f;
      }
      if (const int after = tree.next(place, place, 1, least.after, nearer); after != SearchTree::none) {
        parents[place] = after;
      }
    });
  }

  /// Connected components. Adjacent cores are joined first, which is all that `dbscan` needs and leaves few trees. In
  /// each further round a tree hooks onto the lowest root among its members' close cores.
  KRECO_INLINE void join_cores(const Team& team, Clusterizer clusterizer) const {
    int* const root = subset_parent;
    int* const hook = spare.offsets;
    for_each(team, subset.size, [&](int core) {
      const float distance = subset.z[core] - subset.z[core - 1];
      const bool is_joined = clusterizer == Clusterizer::dbscan
                                 ? cuts.near(distance)
                                 : cuts.close(distance, subset.variance[core], subset.variance[core - 1]);
      hook[core] = is_joined ? core - 1 : core;
    });
    do {
      flatten(team, hook, subset.size);
      for_each(team, subset.size, [&](int core) { root[core] = hook[core]; });
    } while (clusterizer == Clusterizer::iterative && hook_lower_roots(team, root, hook));
  }

  /// Tells whether any tree has found one.
  KRECO_INLINE bool hook_lower_roots(const Team& team, const int* root, int* hook) const {
    for_each(team, subset.size, [&](int core) { spare.labels[core] = -root[core]; });
    const SearchTree tree(team, subset, spare.labels, spare.values, spare.order);
    return for_each_any(team, subset.size, [&](int core) {
      int lowest = root[core];
      for (int step = -1; step <= 1; step += 2) {
        for (int other = core; (other = tree.next(core, other, step, 1 - lowest, cuts)) != SearchTree::none;) {
          lowest = root[other];
        }
      }
      if (lowest == root[core]) return false;
      lower_to(team, hook[root[core]], lowest);
      return true;
    });
  }
};

}  // namespace kreco::vertices
