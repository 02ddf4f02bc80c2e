#pragma once

// The search for each track's nearest close track of some kind.

#include "kreco/core/math/lane_bits.hpp"
#include "kreco/vertices/kernels/track_line.hpp"

namespace kreco::vertices {

/// A track searches if wants(its neighbours) is set, for one that passes accepts(its neighbours, the other's,
/// is_before). Both give a Mask. Of two at the same distance on either side, the earlier wins.
template <class Wants, class Accepts>
struct NearestTrack {
  TrackLine line;
  PairCuts cuts;
  Wants wants;
  Accepts accepts;

  /// Fills in the place of the track found, or else a track's own. `list` is temporary.
  KRECO_INLINE void find_all(const Team& team, int* found, int* list) const {
    if constexpr (lane_count == 1) {
      for_each(team, line.size,
               [&](int place) { found[place] = any(wants(line.neighbours[place])) ? search_outwards(place) : place; });
    } else {
      for_each_pack(team, line.size, [&](int first) { store(found + first, search_next_door(first)); });
      const int left =
          compact_packs(team, line.size, list, [=](int first) { return load(found + first) == unsettled; });
      for_each(team, left, [&](int k) { found[list[k]] = search_outwards(list[k]); });
    }
  }

 private:
  static constexpr int unsettled = -1;
  static constexpr int first_steps = 3;

  /// Settles most tracks of a pack by a fixed number of steps, with no branch to mispredict, and leaves the rest
  /// `unsettled`.
  [[nodiscard]] KRECO_INLINE Ints search_next_door(int first) const {
    const Floats z = load(line.z + first);
    const Floats variance = load(line.variance + first);
    const Floats own = load(line.neighbours + first);
    Floats best_before = infinity;
    Floats best_after = infinity;
    Ints steps_before = 0;
    Ints steps_after = 0;
    KRECO_UNROLL
    for (int step = first_steps; step > 0; --step) {
      const auto try_pack = [&](int other, Floats distance, bool is_before, Floats& best, Ints& steps) {
        const Mask fits = cuts.compatible(distance, variance, load(line.variance + other)) &&
                          accepts(own, load(line.neighbours + other), is_before);
        best = select(fits, distance, best);
        steps = select(fits, Ints(other - first), steps);
      };
      try_pack(first - step, z - load(line.z + first - step), true, best_before, steps_before);
      try_pack(first + step, load(line.z + first + step) - z, false, best_after, steps_after);
    }
    const Ints steps = select(best_before <= best_after, steps_before, steps_after);
    const Ints place = lane_numbers() + first;
    const Mask goes_on = may_improve(z - load(line.z + first - first_steps - 1), min(best_before, cuts.beyond_eps),
                                     load(line.z + first + first_steps + 1) - z, min(best_after, cuts.beyond_eps));
    const Ints result = select(cuts.near(min(best_before, best_after)), place + steps, place);
    return select(wants(own), select(goes_on, Ints(unsettled), result), place);
  }

  /// One track against a pack of others on either side, until none further out can be nearer.
  [[nodiscard]] KRECO_INLINE int search_outwards(int place) const {
    const float z = line.z[place];
    const Floats variance = line.variance[place];
    const Floats own = line.neighbours[place];
    // These begin at infinity.
    int before = -1;
    int after = line.size;
    float best_before = cuts.beyond_eps;
    float best_after = cuts.beyond_eps;
    for (int done = 0;; done += lane_count) {
      const auto fitting = [&](int other, Floats distance, bool is_before, float best) {
        return lane_bits(distance < best && cuts.compatible(distance, variance, load(line.variance + other)) &&
                         accepts(own, load(line.neighbours + other), is_before));
      };
      const int low = max(place - done - lane_count, -lane_count);
      const int high = min(place + done + 1, line.size);
      const unsigned lows = fitting(low, z - load(line.z + low), true, best_before);
      const unsigned highs = fitting(high, load(line.z + high) - z, false, best_after);
      before = select(lows == 0, before, low + 31 - Kokkos::Experimental::countl_zero_builtin(lows));
      after = select(highs == 0, after, high + lowest_bit(highs));
      best_before = min(z - line.z[before], cuts.beyond_eps);
      best_after = min(line.z[after] - z, cuts.beyond_eps);
      if (!any(may_improve(z - line.z[low], best_before, line.z[high + lane_count - 1] - z, best_after))) break;
    }
    return select(cuts.near(min(best_before, best_after)), select(best_before <= best_after, before, after), place);
  }

  /// Whether a track from these distances on could still win.
  [[nodiscard]] static KRECO_INLINE Mask may_improve(Floats before, Floats best_before, Floats after,
                                                     Floats best_after) {
    return (before < best_before && before <= best_after) || after < min(best_before, best_after);
  }
};

template <class Wants, class Accepts>
KRECO_INLINE void find_nearest(const Team& team, const TrackLine& line, const PairCuts& cuts, const Wants& wants,
                               const Accepts& accepts, int* found, int* list) {
  NearestTrack<Wants, Accepts>{line, cuts, wants, accepts}.find_all(team, found, list);
}

}  // namespace kreco::vertices
