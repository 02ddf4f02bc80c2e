#pragma once

// Scattering where the material is: in the modules that have the hits, and in the beam pipe.

#include "kreco/tracks/kernels/line.hpp"

namespace kreco::tracks {

/// A grazing track leaves a layer before it has crossed more than this allows.
inline constexpr float least_incidence = 0.05f;

/// How many modules' material a fitted hit stands for: its own, and half of those that the fit skips on either side.
template <int N>
KRECO_INLINE float modules_at(int hit, int links) {
  const int before = hit == 0 ? -1 : link_of<N>(hit - 1, links);
  return 0.5f * to_float(link_of<N>(hit + 1, links) - before);
}

/// The variance of the kink in the xy plane at each hit but the last, for the tracks in these rows of the result.
template <int N>
KRECO_STEP Column<N - 1> kinks_in_modules(const Settings& settings, const FitBatch& batch, const PerLane<int>& tracks,
                                          const Prefit<N>& start) {
  PerLane<const int*> links;
  for (int lane = 0; lane < lane_count; ++lane) links[lane] = batch.hit_rows + batch.bins.first_links[tracks[lane]];
  const auto count = [&](int lane) { return batch.tracks.n_hits(tracks[lane]); };
  return tabulate<N - 1>([&](int hit) {
    const LaneRows<4> sheet([&](int lane) {
      return batch.sheets[batch.frame_of_hit[links[lane][link_of<N>(hit, count(lane))]]].values.data();
    });
    const Floats across = fma(start.dip.cot_theta, sheet[2], cross({sheet[0], sheet[1]}, start.normal[hit]));
    const Floats material =
        N < most_fitted_hits ? sheet[3] : sheet[3] * gather([&](int lane) { return modules_at<N>(hit, count(lane)); });
    return start.scattering_in(settings, material / max(start.dip.sin_theta * abs(across), least_incidence));
  });
}

/// A kink before the first hit changes no fitted value, and adds to the errors. The track is taken to start at the
/// beam.
template <int N>
KRECO_INLINE void add_beam_pipe(const Settings& settings, Vec first_hit, const Prefit<N>& start,
                                CircleCovariance& circle, LineFit& line) {
  const float radius = settings.beam_pipe_radius;
  const Floats sin2_half_turn = min(square(0.5f * radius * start.k), 1.0f);
  const Floats cos_half_turn = sqrt(1.0f - sin2_half_turn);
  const Floats thickness = settings.beam_pipe_material / max(start.dip.sin_theta * cos_half_turn, least_incidence);
  const Floats kink = where(norm2(first_hit) > square(radius), start.scattering_in(settings, thickness));
  circle.add_source(kink, Slide{fnma(2.0f, sin2_half_turn, 1.0f), radius * cos_half_turn});

  const Floats of_cot = square(start.dip.per_sin_theta) * kink;
  line.cot_cot += of_cot;
  line.cot_z0 = fnma(of_cot, radius, line.cot_z0);
  line.z0_z0 = fma(of_cot, square(radius), line.z0_z0);
}

}  // namespace kreco::tracks
