#pragma once

// An event's tracks in order along the beam line, and the two searches for neighbours that all clusterizers use.
// Both give each SIMD lane a track, so that a pack of adjacent tracks walks along the line together.

#include "kreco/core/teams/scratch.hpp"
#include "kreco/core/teams/segments.hpp"
#include "kreco/core/teams/team.hpp"

namespace kreco::vertices {

struct TrackLine {
  float* z;
  float* variance;
  float* neighbours;  ///< a count, kept as a float so that one kind of mask serves every test
  int size = 0;

  /// Both ends are padded with tracks at infinity, which stop every search.
  static constexpr int margin = 2 * lane_count;

  KRECO_INLINE TrackLine(Arena& arena, int capacity)
      : z(arena.take<float>(capacity, margin)),
        variance(arena.take<float>(capacity, margin)),
        neighbours(arena.take<float>(capacity, margin)) {}

  KRECO_INLINE void resize(const Team& team, int tracks) {
    size = tracks;
    for_each(team, margin, [&](int k) {
      z[-1 - k] = -infinity;
      z[size + k] = infinity;
      variance[-1 - k] = variance[size + k] = infinity;
      neighbours[-1 - k] = neighbours[size + k] = 0.0f;
    });
  }
};

/// Some of a line's tracks, as a line of their own.
struct TrackSubset : TrackLine {
  int* place;  ///< on the whole line

  KRECO_INLINE TrackSubset(Arena& arena, int capacity)
      : TrackLine(arena, capacity), place(arena.take<int>(capacity, margin)) {}

  /// Takes the tracks whose value in one of the line's columns passes keep(Floats).
  template <class Keep>
  KRECO_INLINE void choose(const Team& team, const TrackLine& all, const float* column, Keep keep) {
    resize(team, compact_packs(team, all.size, place, [=](int first) { return keep(load(column + first)); }));
    for_each(team, size, [&](int k) {
      z[k] = all.z[place[k]];
      variance[k] = all.variance[place[k]];
      neighbours[k] = all.neighbours[place[k]];
    });
  }
};

/// The cuts on a pair of tracks. Each operation rounds as written, so every back end finds the same pairs.
struct PairCuts {
  float eps;
  float beyond_eps;  ///< the next float
  float chi2_max;

  // Real is float or Floats.
  template <class Real>
  [[nodiscard]] KRECO_INLINE auto near(Real distance) const {
    return distance <= eps;
  }
  template <class Real>
  [[nodiscard]] KRECO_INLINE auto compatible(Real distance, Real variance, Real other_variance) const {
    return distance * distance <= chi2_max * (variance + other_variance);
  }
  template <class Real>
  [[nodiscard]] KRECO_INLINE auto close(Real distance, Real variance, Real other_variance) const {
    return near(distance) && compatible(distance, variance, other_variance);
  }
};

struct Window {
  int begin;
  int end;
};

/// Those of `size` rising values that lie within reach of the centre.
KRECO_INLINE Window window_within(const float* z, int size, float centre, float reach) {
  return {partition_point(size, [&](int place) { return centre - z[place] > reach; }),
          partition_point(size, [&](int place) { return z[place] - centre <= reach; })};
}

/// The tracks from `first` to `last`, and all that are near one of them.
KRECO_INLINE Window window_around(const TrackLine& line, int first, int last, const PairCuts& cuts) {
  Window window{first, last + 1};
  while (line.z[first] - line.z[window.begin - lane_count] <= cuts.eps) window.begin -= lane_count;
  while (line.z[window.end + lane_count - 1] - line.z[last] <= cuts.eps) window.end += lane_count;
  window.begin -= count_lanes(cuts.near(line.z[first] - load(line.z + window.begin - lane_count)));
  window.end += count_lanes(cuts.near(load(line.z + window.end) - line.z[last]));
  return window;
}

/// For the wanted lanes of the pack at `first`: the place of the nearest close track that passes the test, or else the
/// track's own place. Of two at the same distance, the earlier wins. test(neighbours, is_before) gives a Mask.
template <class Test>
KRECO_INLINE Ints nearest(const TrackLine& line, int first, Mask wanted, const PairCuts& cuts, const Test& test) {
  const Floats z = load(line.z + first);
  const Floats variance = load(line.variance + first);
  Floats best_before = where(wanted, cuts.beyond_eps);
  Floats best_after = best_before;
  Ints steps_before = 0;
  Ints steps_after = 0;
  for (int step = 1;; ++step) {
    const auto try_pack = [&](int other, bool is_before, Floats& best, Ints& steps) {
      const Floats distance = is_before ? z - load(line.z + other) : load(line.z + other) - z;
      const Mask found = distance < best && cuts.compatible(distance, variance, load(line.variance + other)) &&
                         test(load(line.neighbours + other), is_before);
      best = select(found, distance, best);
      steps = select(found, Ints(step), steps);
      return distance;
    };
    const Floats before = try_pack(max(first - step, -lane_count), true, best_before, steps_before);
    const Floats after = try_pack(min(first + step, line.size), false, best_after, steps_after);
    if (!any((before < best_before && before <= best_after) || after < min(best_before, best_after))) break;
  }
  const Ints place = lane_numbers() + first;
  return select(best_before <= best_after, place - steps_before, place + steps_after);
}

}  // namespace kreco::vertices
