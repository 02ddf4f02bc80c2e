#pragma once

// The helix through three of the hits. Both methods fit the small correction to it, which single precision can hold.

#include "kreco/tracks/kernels/hit_pack.hpp"
#include "kreco/tracks/kernels/settings.hpp"

namespace kreco::tracks {

/// A slope dz/ds.
struct Dip {
  Floats cot_theta;
  Floats per_sin_theta;
  Floats sin_theta;
};

template <int N>
struct Prefit {
  Vec direction;  ///< at the first hit
  Floats k;
  Dip dip;
  Floats scattering_angle2;  ///< in one radiation length
  Column<N> arc;
  Array<Vec, N> normal;
  Column<N> radii;
  Column<N> power;  ///< of the hit about the circle, times k / 2: nearly its distance to the left
  Mask degenerate;
  Column<N - 1> module_kinks;  ///< their variances, if the settings are `by_module`

  /// Highland's formula: the variance that so many radiation lengths add to the direction in the xy plane.
  [[nodiscard]] KRECO_INLINE Floats scattering_in(const Settings& settings, Floats thickness) const {
    constexpr float thinnest = 1e-12f;
    thickness = max(thickness, thinnest);
    return scattering_angle2 * thickness * square(fma(settings.scattering_log, rough_log(thickness), 1.0f));
  }

  /// The same for a path through the uniform medium.
  [[nodiscard]] KRECO_INLINE Floats scattering(const Settings& settings, Floats path) const {
    return scattering_in(settings, abs(path) * settings.per_radiation_length);
  }
};

/// Points closer than this, in cm, give no direction.
inline constexpr float least_step = 1e-4f;

/// The circle through the first hit, the last, and one between them.
struct ThreeHitCircle {
  Vec direction;  ///< at the first hit
  Circle circle;
  Mask degenerate;
};

/// `middle` and `last` are offsets from the first hit.
KRECO_INLINE ThreeHitCircle circle_through(Vec first, Vec middle, Vec last) {
  const Vec onward = last - middle;
  const Floats per_sides = 1.0f / sqrt(norm2(middle) * norm2(last) * norm2(onward));
  const Floats k = 2.0f * cross(onward, middle) * per_sides;
  // |last|^2 middle - |middle|^2 last, without the cancellation where the two are close.
  const Vec direction = per_sides * (dot(onward, middle + last) * middle - norm2(middle) * onward);
  return {direction, Move({direction, 0.0f, k}, first).circle(),
          min(norm2(middle), min(norm2(last), norm2(onward))) < square(least_step)};
}

template <int N>
KRECO_STEP Prefit<N> prefit(const Settings& settings, const HitPack<N>& hits, const ThreeHitCircle& through) {
  constexpr float quarter_turn = std::numbers::pi_v<float> / 2;
  const Circle circle = through.circle;
  Prefit<N> fit;
  fit.direction = through.direction;
  fit.k = circle.k;
  fit.degenerate = through.degenerate;
  KRECO_UNROLL
  for (int hit = 0; hit < N; ++hit) {
    const Passage passage = pass(circle, hits.position(hit));
    fit.arc[hit] = passage.arc;
    fit.normal[hit] = passage.normal;
    fit.radii[hit] = passage.radii;
    fit.power[hit] = fma(0.5f * fit.k, norm2(hits.offset[hit]), cross(fit.direction, hits.offset[hit]));
    if (hit == 0) continue;
    const Floats step_back = fit.arc[hit - 1] - passage.arc;
    fit.degenerate = fit.degenerate || abs(step_back) < least_step || abs(fit.k) * step_back > quarter_turn;
  }
  fit.degenerate = fit.degenerate || fit.arc[N - 1] <= fit.arc[0];

  if (any(fit.k == 0.0f)) [[unlikely]] {
    // Hits exactly on a straight pre-fit must not be bent by the rounding of its direction.
    KRECO_UNROLL
    for (int hit = 1; hit < N; ++hit) {
      fit.power[hit] = where(!(fit.k == 0.0f && cross(hits.offset[N - 1], hits.offset[hit]) == 0.0f), fit.power[hit]);
    }
  }

  const Floats cot_theta = hits.rise[N - 1] / (fit.arc[N - 1] - fit.arc[0]);
  const Floats per_sin_theta = sqrt(fma(cot_theta, cot_theta, 1.0f));
  fit.dip = {cot_theta, per_sin_theta, 1.0f / per_sin_theta};
  const Floats per_pt = max(abs(fit.k * settings.q_over_pt_per_k), settings.scattering_q_over_pt_min);
  fit.scattering_angle2 = square(settings.scattering_energy * per_pt);
  if (settings.by_module) {
    const Floats mass_over_p = settings.mass * per_pt * fit.dip.sin_theta;
    fit.scattering_angle2 = fit.scattering_angle2 * fma(mass_over_p, mass_over_p, 1.0f);  // 1 / beta^2
  }
  return fit;
}

}  // namespace kreco::tracks
