#pragma once

#include "kreco/vertices/kernels/track_line.hpp"

namespace kreco::vertices {

/// Finds the next close track whose key is high enough, without visiting the tracks in between.
///
/// A node holds the largest variance and the largest key of the tracks below it. Rounding is monotonic, so if those
/// fail at the distance of the node's nearest track, all its tracks fail.
class SearchTree {
 public:
  static constexpr int none = -1;
  /// The key of a track that no search wants.
  static constexpr int unwanted = Kokkos::Experimental::finite_min_v<int>;

  /// `keys` has an entry for each track of the line, and the arrays for the nodes have room for as many.
  KRECO_INLINE SearchTree(const Team& team, const TrackLine& line, const int* keys, float* node_variances,
                          int* node_keys)
      : line_(line), keys_(keys), node_variances_(node_variances), node_keys_(node_keys) {
    for (Level level = leaves(); has_parents(level); level = parents_of(level)) {
      const Level parents = parents_of(level);
      for_each(team, nodes_in(parents), [&](int parent) {
        Node most{-infinity, unwanted};
        for (int child = parent * fan_out; child < min((parent + 1) * fan_out, nodes_in(level)); ++child) {
          const Node node = node_at(level, child);
          if (node.key != unwanted) most = {max(most.variance, node.variance), max(most.key, node.key)};
        }
        node_variances[parents.first + parent] = most.variance;
        node_keys[parents.first + parent] = most.key;
      });
    }
  }

  /// The first track beyond `from` in the direction `step`, 1 or -1, that is close to `track` and has at least this
  /// key. `from` is `track`, or lies in that direction from it.
  [[nodiscard]] KRECO_INLINE int next(int track, int from, int step, int least_key, const PairCuts& cuts) const {
    const float z = line_.z[track];
    const float variance = line_.variance[track];
    const int entry = step > 0 ? 0 : fan_out - 1;  // the child that a search meets first
    Level level = leaves();
    for (int index = from + step; index >= 0 && index < nodes_in(level);) {
      const int nearest = step > 0 ? index << level.shift : (index << level.shift) + ((1 << level.shift) - 1);
      const float distance = abs(line_.z[nearest] - z);
      if (!cuts.near(distance)) break;
      const Node node = node_at(level, index);
      if (node.key >= least_key && cuts.compatible(distance, variance, node.variance)) {
        if (level.shift == 0) return index;
        level = children_of(level);
        index = index * fan_out + entry;
      } else {
        index += step;
        if (index >= 0 && index < nodes_in(level) && index % fan_out == entry && has_parents(level)) {
          level = parents_of(level);
          index /= fan_out;
        }
      }
    }
    return none;
  }

 private:
  static constexpr int fan_out_bits = 2;
  static constexpr int fan_out = 1 << fan_out_bits;

  struct Node {
    float variance;
    int key;
  };

  struct Level {
    int shift;  ///< a node covers 2^shift tracks
    int first;  ///< its place in the arrays of nodes. The leaves are not stored there, and end at 0
  };

  [[nodiscard]] KRECO_INLINE Level leaves() const { return {0, -line_.size}; }
  [[nodiscard]] KRECO_INLINE int nodes_in(Level level) const { return ((line_.size - 1) >> level.shift) + 1; }
  [[nodiscard]] KRECO_INLINE bool has_parents(Level level) const { return nodes_in(level) > fan_out; }

  [[nodiscard]] KRECO_INLINE Level parents_of(Level level) const {
    return {level.shift + fan_out_bits, level.first + nodes_in(level)};
  }

  [[nodiscard]] KRECO_INLINE Level children_of(Level level) const {
    const int shift = level.shift - fan_out_bits;
    return {shift, level.first - nodes_in({shift, 0})};
  }

  [[nodiscard]] KRECO_INLINE Node node_at(Level level, int index) const {
    if (level.shift == 0) return {line_.variance[index], keys_[index]};
    return {node_variances_[level.first + index], node_keys_[level.first + index]};
  }

  TrackLine line_;
  const int* keys_;
  const float* node_variances_;
  const int* node_keys_;
};

}  // namespace kreco::vertices
