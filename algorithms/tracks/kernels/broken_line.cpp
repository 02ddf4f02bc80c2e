// The Broken Line fit (Blobel, NIM A 566 (2006) 14), as in CMS's pixel tracking (Bocci et al., Front. Big Data 3 (2020)
// 601728).
//
// Its unknowns are the track's offsets from the pre-fit at all hits, but only the first two enter the result.
// So the kinks are taken as noise, which leaves a fit of offset, slope and curvature.

#include "kreco/tracks/kernels/fit_kernel.hpp"

namespace kreco::tracks {
namespace {

/// The first two hits, and the pre-fit there.
struct Anchor {
  Vec first;
  Vec to_second;
  Vec first_normal;
  Vec second_normal;
  Floats second_distance;  ///< of the second hit, to the left of the pre-fit. The first is on it
  Floats arc;
  Floats k;
};

/// The circle through the ends of the first segment. `fit` is of that segment's offset to the left, slope and
/// curvature, as changes of the pre-fit. `entry_kink` is the variance of a kink at the first hit.
KRECO_STEP CircleFit to_perigee(bool as_cms, const Anchor& anchor, const Orthogonal<4>& fit, Floats entry_kink) {
  const auto& mix = fit.mix;
  const Vec first_move = -mix[3][0] * anchor.first_normal;
  const Floats second_offset = -fma(mix[3][1], anchor.arc, mix[3][0]);
  const Vec chord =
      add_scaled(anchor.to_second - first_move, second_offset - anchor.second_distance, anchor.second_normal);
  const Floats chord2 = norm2(chord);
  const Floats per_chord2 = 1.0f / chord2;
  const Floats k = anchor.k - mix[3][2];
  const Floats sagging_k = as_cms ? anchor.k : k;
  const Floats cos_half_turn = sqrt(fnma(0.25f * chord2, square(sagging_k), 1.0f));
  const Floats sagitta_per_k = -0.25f * chord2 / (1.0f + cos_half_turn);
  const Move to_first({sqrt(per_chord2) * chord, sagging_k * sagitta_per_k, k}, 0.5f * chord);
  const Move to_origin(to_first.circle(), anchor.first + first_move);

  // The derivatives of the circle at the middle of the chord by the offsets at its two ends, and by the curvature.
  const Floats per_cos = 1.0f / cos_half_turn;
  Vec phi_by_ends = per_chord2 * Vec{cross(chord, anchor.first_normal), cross(chord, anchor.second_normal)};
  Vec d_by_ends = anchor.k * per_cos * Vec{dot(chord, anchor.first_normal), dot(chord, anchor.second_normal)};
  Floats d_by_k = 0.0f;
  if (!as_cms) {
    phi_by_ends.x = -phi_by_ends.x;
    d_by_ends = {-0.5f * per_cos, -0.5f * per_cos};
    d_by_k = sagitta_per_k * per_cos;
  }

  // The fit's three independent sources of error. Only the last changes the curvature.
  const auto at_middle = [&](Vec ends) { return Slide{dot(phi_by_ends, ends), dot(d_by_ends, ends)}; };
  const Slide offset = at_middle({1.0f, 1.0f});
  const Slide slope = at_middle({mix[1][0], anchor.arc + mix[1][0]});
  const Slide bend = at_middle({mix[2][0], fma(mix[2][1], anchor.arc, mix[2][0])});
  const Shift curving = to_origin(to_first(Shift{bend.phi, bend.d + d_by_k, 1.0f}));
  auto covariance = CircleCovariance::of(fit.variance[2] * curving, curving);
  covariance.add_source(fit.variance[1], to_origin(to_first(slope)));
  covariance.add_source(fit.variance[0], to_origin(to_first(offset)));
  covariance.add_source(entry_kink, to_origin.of_turn());
  return {to_origin.circle(), covariance, fit.chi2[3]};
}

/// The variance of the kink at each hit but the last. In a uniform medium it comes from the steps on either side.
template <int N>
KRECO_INLINE Column<N - 1> kinks_at_hits(const Settings& settings, const Prefit<N>& start,
                                         const LinePoints<N>& points) {
  if (settings.by_module) return start.module_kinks;
  const Column<N - 1> steps = tabulate<N - 1>(
      [&](int step) { return start.scattering(settings, points.offset[step + 1].x - points.offset[step].x); });
  return tabulate<N - 1>([&](int hit) { return hit == 0 ? steps[0] : steps[hit - 1] + steps[hit]; });
}

struct BrokenLine {
  /// Of two hits in the middle, the one nearer to the middle of the chord.
  template <int N>
  static KRECO_INLINE Vec middle(const HitPack<N>& hits) {
    const Vec outer = hits.offset[N / 2];
    if constexpr (N == 3) return outer;
    const Vec inner = hits.offset[N / 2 - 1];
    const Vec midway = 0.5f * hits.offset[N - 1];
    return choose(norm2(outer - midway) < norm2(inner - midway), outer, inner);
  }

  template <int N>
  static KRECO_STEP HelixFit fit(const Settings& settings, const HitPack<N>& hits, const Prefit<N>& start) {
    const LinePoints<N> points(hits, start.dip, start.arc);
    const Column<N - 1> kinks = kinks_at_hits(settings, start, points);
    const auto kink_variance = [&](int hit) { return kinks[hit]; };

    const Floats sin2_theta = square(start.dip.sin_theta);
    const Noise<N, 1> line_noise(
        tabulate<N>([&](int hit) {
          return variance_across_line(hits.covariance[hit], start.dip, right_of(start.normal[hit]));
        }),
        [&](int hit) { return sin2_theta * kink_variance(hit); },
        [&](int kink, int hit) { return points.offset[hit].x - points.offset[kink].x; });
    const LineFit line = fit_line(points, start.dip, line_noise, sin2_theta * kinks[0]);

    const Column<N> arc = tabulate<N>([&](int hit) { return start.arc[hit] - start.arc[0]; });
    const Column<N> distance =
        tabulate<N>([&](int hit) { return start.power[hit] / fma(start.radii[hit], 0.5f, 0.5f); });
    const Column<N> sag = tabulate<N>([&](int hit) { return 0.5f * arc[hit] * (arc[1] - arc[hit]); });
    const Noise<N, 1> circle_noise(tabulate<N>([&](int hit) { return hits.covariance[hit].along(start.normal[hit]); }),
                                   kink_variance, [&](int kink, int hit) { return arc[hit] - arc[kink]; });
    const Orthogonal<4> segment = orthogonalise(circle_noise, ones<N>(), arc, sag, distance);
    const Anchor anchor{hits.first, hits.offset[1], start.normal[0], start.normal[1], distance[1], arc[1], start.k};
    return {to_perigee(settings.as_cms, anchor, segment, kinks[0]), line};
  }
};

}  // namespace

void fit_broken_line(const Exec& exec, const Parameters& parameters, const FitBatch& batch) {
  fit_bins<BrokenLine>(exec, "kreco::tracks::broken_line", parameters, batch);
}

}  // namespace kreco::tracks
