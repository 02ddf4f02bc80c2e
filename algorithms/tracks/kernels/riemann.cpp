// The Riemann fit (Strandlie, Wroldsen, Fruehwirth and Lillekjendlie, Comput. Phys. Commun. 131 (2000) 95), as in CMS's
// pixel tracking (Bocci et al., Front. Big Data 3 (2020) 601728).
//
// A plane through the hits on a paraboloid gives the circle, and the line is then fitted along it.

#include "kreco/tracks/kernels/fit_kernel.hpp"
#include "kreco/tracks/kernels/riemann_plane.hpp"

namespace kreco::tracks {
namespace {

/// How the hits are measured and how scattering displaces them, in the xy plane.
template <int N>
struct ErrorModel {
  Column<N> variance;           ///< of each measurement
  Column<N - 1> kink_variance;  ///< from the hit's module, or from the path that leads to it
  Column<N> arm;                ///< a kink displaces a later hit by the difference of these...
  Array<Vec, N> sideways;       ///< ...in this direction
};

/// The variances of the kinks at hits that lie this far from the start.
template <int N>
KRECO_INLINE Column<N - 1> kinks_along(const Settings& settings, const Prefit<N>& start, const Column<N>& path) {
  if (settings.by_module) return start.module_kinks;
  return tabulate<N - 1>(
      [&](int hit) { return start.scattering(settings, hit == 0 ? path[0] : path[hit] - path[hit - 1]); });
}

template <int N>
KRECO_INLINE ErrorModel<N> model_errors(const Settings& settings, const HitPack<N>& hits, const Prefit<N>& start) {
  constexpr float on_the_beam = 1e-4f;
  ErrorModel<N> model;
  model.kink_variance = kinks_along<N>(
      settings, start, tabulate<N>([&](int hit) { return start.dip.per_sin_theta * abs(start.arc[hit]); }));
  KRECO_UNROLL
  for (int hit = 0; hit < N; ++hit) {
    Vec measured = start.normal[hit];
    model.arm[hit] = start.arc[hit];
    model.sideways[hit] = start.normal[hit];
    if (settings.as_cms) {
      const Floats radius = sqrt(norm2(hits.position(hit)));
      const Vec outward = choose(radius < on_the_beam, {1.0f, 0.0f}, 1.0f / radius * hits.position(hit));
      measured = {dot(outward, measured), cross(measured, outward)};
      model.arm[hit] = radius;
      model.sideways[hit] = left_of(outward);
    }
    model.variance[hit] = hits.covariance[hit].along(measured);
  }
  return model;
}

template <int N>
KRECO_INLINE Paraboloid paraboloid_of(const HitPack<N>& hits) {
  constexpr float per_hit = 1.0f / N;
  Vec sum = hits.offset[1];
  KRECO_UNROLL
  for (int hit = 2; hit < N; ++hit) sum = sum + hits.offset[hit];
  const Vec centre = per_hit * sum;
  Floats sum2 = norm2(centre);
  KRECO_UNROLL
  for (int hit = 1; hit < N; ++hit) sum2 += norm2(hits.offset[hit] - centre);
  return {centre, per_hit * sum2};
}

/// The derivatives of something by each hit's position, and so by each kink. The hits' joint covariance is not formed.
template <int N>
struct Response {
  Array<Vec, N> by_hit;
  Column<N - 1> by_kink;

  template <class ByHit>
  KRECO_INLINE Response(const ErrorModel<N>& model, const ByHit& at) : by_hit(tabulate<N>(at)) {
    Floats beyond = 0.0f;
    Floats moment = 0.0f;
    KRECO_UNROLL
    for (int kink = N - 2; kink >= 0; --kink) {
      beyond += dot(by_hit[kink + 1], model.sideways[kink + 1]);
      by_kink[kink] = moment = fma(model.arm[kink + 1] - model.arm[kink], beyond, moment);
    }
  }
};

template <int N>
KRECO_INLINE Floats covariance_of(const HitPack<N>& hits, const ErrorModel<N>& model, const Response<N>& a,
                                  const Response<N>& b) {
  Floats sum = dot(a.by_hit[0], hits.covariance[0] * b.by_hit[0]);
  KRECO_UNROLL
  for (int hit = 1; hit < N; ++hit) {
    const Floats scattered = model.kink_variance[hit - 1] * b.by_kink[hit - 1];
    sum += fma(a.by_kink[hit - 1], scattered, dot(a.by_hit[hit], hits.covariance[hit] * b.by_hit[hit]));
  }
  return sum;
}

/// The covariance of the plane's parameters.
struct PlaneErrors {
  Floats tilt;  ///< the first mode
  Floats tilt_bend;
  Floats bend;
  Floats constant;
  Floats scale;  ///< of the paraboloid. CMS takes that for an error, though no result depends on it
};

template <int N>
KRECO_STEP PlaneErrors propagate(bool as_cms, const HitPack<N>& hits, const ErrorModel<N>& model,
                                 const Noise<N, 0>& noise, const Paraboloid& paraboloid, const PlaneFit& fit,
                                 Floats per_total_weight) {
  const Column<N> weight = noise.weigh(ones<N>());
  const auto weighted = [&](const Plane& plane) {
    const Column<N> values = tabulate<N>([&](int hit) { return plane(hits.offset[hit]); });
    return as_cms ? tabulate<N>([&](int hit) { return weight[hit] * values[hit]; }) : noise.weigh(values);
  };
  const Column<N> residual = weighted(fit.best);
  const Array<Vec, N> normal = tabulate<N>([&](int hit) { return fit.best.gradient(hits.offset[hit]); });
  const auto response_of = [&](const Plane& probe) {
    const Column<N> reach = weighted(probe);
    return Response<N>(model, [&](int hit) {
      return add_scaled(reach[hit] * normal[hit], residual[hit], probe.gradient(hits.offset[hit]));
    });
  };
  const Response<N> tilt = response_of(fit.probes[0]);
  const Response<N> bend = response_of(fit.probes[1]);
  const Response<N> constant(model, [&](int hit) { return per_total_weight * weight[hit] * normal[hit]; });
  const auto covariance = [&](const Response<N>& a, const Response<N>& b) { return covariance_of(hits, model, a, b); };
  PlaneErrors errors{covariance(tilt, tilt), covariance(tilt, bend), covariance(bend, bend),
                     covariance(constant, constant), 0.0f};
  if (!as_cms) return errors;

  const Response<N> spread(model, [&](int hit) { return hits.offset[hit] - paraboloid.centre; });
  const auto by_scale = [&](const Response<N>& response) {
    Floats sum = dot(response.by_hit[0], spread.by_hit[0]);
    KRECO_UNROLL
    for (int hit = 1; hit < N; ++hit) sum += dot(response.by_hit[hit], spread.by_hit[hit]);
    return sum;
  };
  const Floats scale = covariance(spread, spread) / square(to_float(N) * paraboloid.spread2);
  return {
      fma(scale, square(by_scale(tilt)), errors.tilt), fma(scale, by_scale(tilt) * by_scale(bend), errors.tilt_bend),
      fma(scale, square(by_scale(bend)), errors.bend), fma(scale, square(by_scale(constant)), errors.constant), scale};
}

KRECO_STEP CircleFit to_circle(bool as_cms, Vec first_hit, const Paraboloid& paraboloid, const PlaneFit& fit,
                               const PlaneErrors& errors) {
  const PlaneCircle answer(fit.best, -1.0f * first_hit);
  const Shift spurious{0.0f, 1.0f, square(answer.circle().k)};
  const auto shift_by = [&](const Plane& mode) {
    return as_cms ? add_scaled(answer(mode), 0.5f * paraboloid.spread2 * mode.curve, spurious) : answer(mode);
  };
  const Shift tilt = shift_by(fit.modes[0]);
  const Shift bend = shift_by(fit.modes[1]);
  CircleCovariance covariance;
  covariance.add(tilt, add_scaled(errors.tilt * tilt, errors.tilt_bend, bend));
  covariance.add(bend, add_scaled(errors.bend * bend, errors.tilt_bend, tilt));
  covariance.add_source(errors.constant, answer({1.0f, {0.0f, 0.0f}, 0.0f}));
  covariance.add_source(errors.scale, answer.stretched(first_hit + paraboloid.centre));
  return {answer.circle(), covariance, fit.chi2};
}

template <int N>
KRECO_STEP CircleFit fit_circle(const Settings& settings, const HitPack<N>& hits, const Prefit<N>& start) {
  const ErrorModel<N> model = model_errors(settings, hits, start);
  const Noise<N, 0> noise(
      model.variance, [&](int kink) { return model.kink_variance[kink]; },
      [&](int kink, int hit) { return model.arm[hit] - model.arm[kink]; });
  const Orthogonal<4> columns =
      orthogonalise(noise, ones<N>(), tabulate<N>([&](int hit) { return dot(start.direction, hits.offset[hit]); }),
                    tabulate<N>([&](int hit) { return norm2(hits.offset[hit]); }), start.power);
  const Paraboloid paraboloid = paraboloid_of(hits);
  const PlaneFit plane = fit_plane(columns, start.direction, start.k, paraboloid, hits.offset[N - 1]);
  const PlaneErrors errors = propagate(settings.as_cms, hits, model, noise, paraboloid, plane, columns.variance[0]);
  return to_circle(settings.as_cms, hits.first, paraboloid, plane, errors);
}

/// The derivatives of the arc to a point by the circle's parameters.
KRECO_INLINE Shift arc_by_circle(const Circle& circle, const Passage& passage) {
  constexpr float straight = 1e-7f;
  const auto& [place, bend, radii, per_radii, normal, arc] = passage;
  const Floats distance = fma(circle.k, norm2(place), -2.0f * place.y) / (1.0f + radii);
  // (sin a - a) / a^3 to 1e-4 over half a turn. Written as that difference, it would cancel on a straight track.
  const Floats angle = circle.k * arc;
  const Floats shortfall = horner(square(angle), -1 / 39916800.0f, 1 / 362880.0f, -1 / 5040.0f, 1 / 120.0f, -1 / 6.0f);
  const Floats by_k = per_radii * arc * fma(shortfall * angle, arc, -distance);
  return {square(per_radii) * fnma(bend.x, place.y + circle.d, bend.y * place.x), -square(per_radii) * bend.y,
          where(abs(circle.k) >= straight, by_k)};
}

template <int N>
KRECO_STEP LineFit fit_line_along(const Settings& settings, const HitPack<N>& hits, const Prefit<N>& start,
                                  const CircleFit& fitted_circle) {
  const Dip& dip = start.dip;
  Column<N> arc;
  Column<N> variance;
  Column<N> path;
  KRECO_UNROLL
  for (int hit = 0; hit < N; ++hit) {
    const Passage passage = pass(fitted_circle.circle, hits.position(hit));
    const Floats arc_variance = fitted_circle.covariance.variance_of(arc_by_circle(fitted_circle.circle, passage));
    arc[hit] = passage.arc;
    variance[hit] = fma(square(dip.cot_theta * dip.sin_theta), arc_variance,
                        variance_across_line(hits.covariance[hit], dip, passage.per_radii * right_of(passage.normal)));
    path[hit] =
        settings.as_cms ? sqrt(norm2({passage.arc, hits.first_z + hits.rise[hit]})) : dip.per_sin_theta * passage.arc;
  }
  const Column<N - 1> kinks = kinks_along<N>(settings, start, path);
  const Noise<N, 0> noise(
      variance, [&](int kink) { return square(dip.sin_theta) * kinks[kink]; },
      [&](int kink, int hit) { return abs(path[hit] - path[kink]); });
  return fit_line(LinePoints<N>(hits, dip, arc), dip, noise, 0.0f);
}

struct Riemann {
  template <int N>
  static KRECO_INLINE Vec middle(const HitPack<N>& hits) {
    return hits.offset[N / 2];
  }

  template <int N>
  static KRECO_INLINE HelixFit fit(const Settings& settings, const HitPack<N>& hits, const Prefit<N>& start) {
    const CircleFit circle = fit_circle(settings, hits, start);
    return {circle, fit_line_along(settings, hits, start, circle)};
  }
};

}  // namespace

void fit_riemann(const Exec& exec, const Parameters& parameters, const FitBatch& batch) {
  fit_bins<Riemann>(exec, "kreco::tracks::riemann", parameters, batch);
}

}  // namespace kreco::tracks
