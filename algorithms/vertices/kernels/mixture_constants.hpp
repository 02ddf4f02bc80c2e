#pragma once

// The constants of the `mixture` clusterizer that are not configurable.

namespace kreco::vertices::mixture {

inline constexpr int most_rounds = 16;
inline constexpr float tail_fraction = 0.03f;  ///< of a vertex's tracks

inline constexpr int crowd = 256;  ///< so many tracks within the fit's largest error make an event pool its tracks
inline constexpr float cells_per_error = 3.0f;  ///< pooling then loses 1 % of a track's variance
inline constexpr int largest_pool = 128;        ///< since one thread adds it up

inline constexpr float least_yield = 1.5f;    ///< a lone track is background
inline constexpr float certain_yield = 8.0f;  ///< above this and half the mean, a vertex can only be merged
inline constexpr float usual_yield = 15.0f;   ///< where vertices have more on average, a small one is less likely
inline constexpr float large_yield = 120.0f;
inline constexpr float resolved_chi2 = 16.0f;  ///< vertices whose tracks lie this far apart are not tried as one

inline constexpr float first_background = 0.07f;  ///< its fraction of the tracks before the fit
inline constexpr float quartiles_per_width = 1.42f;
inline constexpr float least_width2 = 1.0f;        ///< cm^2, so that the background cannot pose as a vertex
inline constexpr float background_inertia = 5.0f;  ///< in tracks

inline constexpr float trust_in_errors = 20.0f;  ///< in degrees of freedom
inline constexpr float least_variance_scale = 0.7f;
inline constexpr float most_variance_scale = 3.0f;

// These keep quotients and logarithms finite.
inline constexpr float least_density = 1e-15f;
inline constexpr float least_ratio = 1e-5f;

/// The first rounds have many vertices close together, which need not look far. Large ones have tracks far out.
constexpr float reach_in(int round, float mean_yield) {
  if (round < 2) return 0.25f * static_cast<float>(round + 1);
  return mean_yield > large_yield ? 3.0f : 1.0f;
}

/// Splitting a vertex whose tracks' errors are too small also gains likelihood, in proportion to its tracks. A real
/// pair must gain more.
constexpr float gain_by_misjudged_errors(float yield) {
  return yield > large_yield ? 0.2f * (yield - large_yield) : 0.0f;
}

/// From the numbers of vertices before and after a round.
constexpr bool has_settled(int round, int before, int after) { return round >= 2 && before - after <= before / 50; }

/// A hash that breaks ties between tracks of equal error. Breaking them by z would leave one seed in a long run.
constexpr unsigned lot_of(int place) { return static_cast<unsigned>(place) * 0x9e3779b9U; }

}  // namespace kreco::vertices::mixture
