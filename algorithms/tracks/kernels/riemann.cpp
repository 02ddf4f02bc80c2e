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

/// The derivatives of something by a hit's position and by the kink before that hit. It takes the hits from the last
/// inwards, so that neither their joint covariance nor all the derivatives are held at once.
template <int N>
class Response {
 public:
  KRECO_INLINE void step_to(int hit, const ErrorModel<N>& model, Vec by_hit) {
    by_hit_ = by_hit;
    if (hit == 0) return;
    by_track_ = fma(by_hit.x, model.sideways[hit].x, fma(by_hit.y, model.sideways[hit].y, by_track_));
    by_kink_ = fma(model.arm[hit] - model.arm[hit - 1], by_track_, by_kink_);
  }

  /// Adds this hit's part of the covariance with another.
  KRECO_INLINE void add_covariance(int hit, const HitPack<N>& hits, const ErrorModel<N>& model, const Response& other,
                                   Floats& sum) const {
    const Vec measured = hits.covariance[hit] * other.by_hit_;
    sum = fma(by_hit_.x, measured.x, fma(by_hit_.y, measured.y, sum));
    if (hit > 0) sum = fma(by_kink_, model.kink_variance[hit - 1] * other.by_kink_, sum);
  }

 private:
  Vec by_hit_;
  Floats by_track_ = 0.0f;  ///< by a sideways move of this hit and all beyond it
  Floats by_kink_ = 0.0f;
};

/// The covariance of the plane's parameters.
struct PlaneErrors {
  Floats tilt;  ///< the first mode
  Floats tilt_bend;
  Floats bend;
  Floats constant;
  Floats scale;  ///< of the paraboloid. CMS takes that for an error, though no result depends on it
};

/// The derivatives of the plane's parameters by a hit's position.
struct PlaneByHit {
  Vec tilt;
  Vec bend;
  Vec constant;
};

template <int N>
KRECO_STEP void add_error_of_scale(const HitPack<N>& hits, const ErrorModel<N>& model, const Paraboloid& paraboloid,
                                   const Array<PlaneByHit, std::size_t{N}>& by_hit, PlaneErrors& errors) {
  Response<N> spread;
  Floats variance = 0.0f;
  Floats tilt = 0.0f;
  Floats bend = 0.0f;
  Floats constant = 0.0f;
  KRECO_UNROLL
  for (int hit = N - 1; hit >= 0; --hit) {
    const Vec outward = hits.offset[hit] - paraboloid.centre;
    spread.step_to(hit, model, outward);
    spread.add_covariance(hit, hits, model, spread, variance);
    tilt += dot(by_hit[hit].tilt, outward);
    bend += dot(by_hit[hit].bend, outward);
    constant += dot(by_hit[hit].constant, outward);
  }
  const Floats scale = variance / square(to_float(N) * paraboloid.spread2);
  errors = {fma(scale, square(tilt), errors.tilt), fma(scale, tilt * bend, errors.tilt_bend),
            fma(scale, square(bend), errors.bend), fma(scale, square(constant), errors.constant), scale};
}

template <int N>
KRECO_STEP PlaneErrors propagate(bool as_cms, const HitPack<N>& hits, const ErrorModel<N>& model,
                                 const Noise<N, 0>& noise, const Paraboloid& paraboloid, const PlaneFit& fit,
                                 Floats per_total_weight) {
  const Column<N> weight = noise.weigh(ones<N>());
  const auto weigh_planes = [&](const auto& weigh) {
    const auto at_hits = [&](const Plane& plane) {
      return weigh(tabulate<N>([&](int hit) { return plane(hits.offset[hit]); }));
    };
    return Array<Column<N>, 3>{at_hits(fit.best), at_hits(fit.probes[0]), at_hits(fit.probes[1])};
  };
  const auto by_row_sums = [&](const Column<N>& values) {
    return tabulate<N>([&](int hit) { return weight[hit] * values[hit]; });
  };
  const auto in_full = [&](const Column<N>& values) { return noise.weigh(values); };
  const Array<Column<N>, 3> weighted = as_cms ? weigh_planes(by_row_sums) : weigh_planes(in_full);

  Array<PlaneByHit, N> by_hit;
  Response<N> tilt;
  Response<N> bend;
  Response<N> constant;
  PlaneErrors errors{0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
  KRECO_UNROLL
  for (int hit = N - 1; hit >= 0; --hit) {
    const Vec normal = fit.best.gradient(hits.offset[hit]);
    const auto of_mode = [&](int mode) {
      return add_scaled(weighted[1 + mode][hit] * normal, weighted[0][hit],
                        fit.probes[mode].gradient(hits.offset[hit]));
    };
    by_hit[hit] = {of_mode(0), of_mode(1), per_total_weight * weight[hit] * normal};
    tilt.step_to(hit, model, by_hit[hit].tilt);
    tilt.add_covariance(hit, hits, model, tilt, errors.tilt);
    bend.step_to(hit, model, by_hit[hit].bend);
    tilt.add_covariance(hit, hits, model, bend, errors.tilt_bend);
    bend.add_covariance(hit, hits, model, bend, errors.bend);
    constant.step_to(hit, model, by_hit[hit].constant);
    constant.add_covariance(hit, hits, model, constant, errors.constant);
  }
  if (as_cms) add_error_of_scale(hits, model, paraboloid, by_hit, errors);
  return errors;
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
  auto covariance = CircleCovariance::of(tilt, add_scaled(errors.tilt * tilt, errors.tilt_bend, bend));
  covariance.add(bend, add_scaled(errors.bend * bend, errors.tilt_bend, tilt));
  covariance.add_source(errors.constant, answer(Plane{1.0f, {0.0f, 0.0f}, 0.0f}));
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
  KRECO_UNROLL
  for (int hit = 0; hit < N; ++hit) {
    const Passage passage = pass(fitted_circle.circle, hits.position(hit));
    const Floats arc_variance = fitted_circle.covariance.variance_of(arc_by_circle(fitted_circle.circle, passage));
    arc[hit] = passage.arc;
    variance[hit] = fma(square(dip.cot_theta * dip.sin_theta), arc_variance,
                        variance_across_line(hits.covariance[hit], dip, passage.per_radii * right_of(passage.normal)));
  }
  // A branch within that loop would keep a host from interleaving the hits.
  const Column<N> path =
      settings.as_cms ? tabulate<N>([&](int hit) { return sqrt(norm2({arc[hit], hits.first_z + hits.rise[hit]})); })
                      : tabulate<N>([&](int hit) { return dip.per_sin_theta * arc[hit]; });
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
