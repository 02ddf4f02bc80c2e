#pragma once

// An event's tracks in order along the beam line, and the cuts on pairs of them.

#include "kreco/core/teams/compact_columns.hpp"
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
  static constexpr int margin = 4 * lane_count;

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
    using Kept = KeptColumn<float>;
    resize(team, compact_columns(
                     team, all.size, place, [=](int first) { return keep(load(column + first)); }, Kept{all.z, z},
                     Kept{all.variance, variance}, Kept{all.neighbours, neighbours}));
  }
};

/// The cuts on a pair of tracks. Each operation rounds as written, so every back end finds the same pairs.
struct PairCuts {
  float eps;
  float beyond_eps;  ///< the next float
  float eps2;        ///< its square, or 0 if that is near the ends of the range of floats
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
  /// The same in fewer steps, unless `eps2` is 0: the squares of different floats round to different floats.
  [[nodiscard]] KRECO_INLINE Mask close_by_squares(Floats distance, Floats variance, Floats other_variance) const {
    return distance * distance <= min(chi2_max * (variance + other_variance), eps2);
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

/// The first of some rising values, from `place` on, to fail a test that the low ones pass. They end as a line does.
template <class IsLow>
KRECO_INLINE int skip_low(const float* z, int place, const IsLow& is_low) {
  for (int low = TrackLine::margin; low == TrackLine::margin; place += low) {
    low = 0;
    KRECO_UNROLL
    for (int first = 0; first < TrackLine::margin; first += lane_count)
      low += count_lanes(is_low(load(z + place + first)));
  }
  return place;
}

/// window_within for each of `count` centres, which do not fall. The values are padded as a line is.
template <class CentreOf>
KRECO_INLINE void find_windows(const Team& team, const float* z, int size, int count, const CentreOf& centre_of,
                               float reach, Window* windows) {
  if (!is_solo(team)) {
    for_each(team, count, [&](int k) { windows[k] = window_within(z, size, centre_of(k), reach); });
    return;
  }
  Window window{0, 0};
  for (int k = 0; k < count; ++k) {
    const float centre = centre_of(k);
    window.begin = skip_low(z, window.begin, [=](Floats others) { return centre - others > reach; });
    window.end = skip_low(z, window.end, [=](Floats others) { return others - centre <= reach; });
    windows[k] = window;
  }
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

}  // namespace kreco::vertices
