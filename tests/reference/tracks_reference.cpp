#include "kreco/tests/reference/tracks_reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "kreco/tests/reference/helix_reference.hpp"

namespace kreco::reference {
namespace helix {
namespace {

double bending(const tracks::Parameters& parameters) { return tracks::bending_per_tesla * parameters.field; }

std::vector<Hit> hits_to_fit(const tracks::Parameters& parameters, std::span<const simulation::PixelHit> links,
                             std::span<const tracks::Module> modules) {
  const std::size_t count = std::min<std::size_t>(links.size(), parameters.fit_n_as_4 ? 4 : 8);
  std::vector<Hit> hits;
  const auto link = [&](std::size_t i) { return count < 8 ? i : (2 * i * (links.size() - 1) + 7) / 14; };
  for (std::size_t i = 0; i < count; ++i) {
    const simulation::PixelHit& hit = links[link(i)];
    const auto& [xx, xy, xz, yy, yz, zz] = hit.cov;
    const auto& [x0, y0, z0] = parameters.beam_spot;
    hits.push_back({Vector2d(hit.x, hit.y) - Vector2d(x0, y0), double{hit.z} - z0,
                    Matrix3d{{xx, xy, xz}, {xy, yy, yz}, {xz, yz, zz}}});
    if (modules.empty() || i + 1 == count) continue;
    const auto& [id, u, v, material] = modules[hit.module];
    const std::size_t skipped = link(i + 1) - link(i) - 1 + (i > 0 ? link(i) - link(i - 1) - 1 : 0);
    hits.back().normal = Vector3d(u[0], u[1], u[2]).cross(Vector3d(v[0], v[1], v[2])).normalized();
    hits.back().material = material.value_or(0) * (1 + static_cast<double>(skipped) / 2);
  }
  return hits;
}

bool is_usable(const Hit& hit) {
  return hit.p.allFinite() && std::isfinite(hit.z) && hit.covariance.allFinite() &&
         hit.covariance.diagonal().minCoeff() >= 0 && hit.covariance.trace() > 0;
}

std::optional<Prefit> make_prefit(const tracks::Parameters& parameters, const std::vector<Hit>& hits) {
  constexpr double least_step = 1e-4;
  std::size_t middle = hits.size() / 2;
  const Vector2d midway = (hits.front().p + hits.back().p) / 2;
  if (parameters.method == tracks::Method::broken_line && hits.size() > 3 &&
      (hits[middle].p - midway).norm() >= (hits[middle - 1].p - midway).norm()) {
    --middle;
  }
  const Vector2d a = hits[middle].p - hits[0].p;
  const Vector2d c = hits.back().p - hits[0].p;
  if (std::min({a.norm(), c.norm(), (c - a).norm()}) < least_step) return std::nullopt;
  const double k = -2 * cross(a, c) / (a.norm() * c.norm() * (c - a).norm());
  const Vector2d direction = c.squaredNorm() * a - a.squaredNorm() * c;
  const Circle circle = Circle{std::atan2(direction.y(), direction.x()), 0, k}.moved(hits[0].p);

  std::vector<Passage> passages{circle.pass(hits[0].p)};
  for (const Hit& hit : std::span(hits).subspan(1)) {
    const double step = circle.pass(hit.p).arc - passages.back().arc;
    if (std::abs(step) < least_step || -std::abs(k) * step > std::numbers::pi / 2) return std::nullopt;
    passages.push_back(circle.pass(hit.p));
  }
  if (passages.back().arc <= passages[0].arc) return std::nullopt;
  const double t = (hits.back().z - hits[0].z) / (passages.back().arc - passages[0].arc);
  return Prefit{parameters, hits, k, passages, t, std::hypot(1, t)};
}

Line turn_back(const Prefit& prefit, const Line& line) {
  const double t = prefit.t;
  const double g = prefit.g;
  const double f = 1 - line.slope * t;
  const Matrix2d jacobian{{g * g / (f * f), 0}, {g * line.intercept * t / (f * f), g / f}};
  return {(t + line.slope) / f, g * line.intercept / f, jacobian * line.covariance * jacobian.transpose()};
}

/// A kink where a track from the beam line crosses the pipe, moved to the perigee.
void add_beam_pipe(const Prefit& prefit, Eigen::Matrix<double, 5, 5>& covariance) {
  const double radius = prefit.parameters.beam_pipe_radius;
  if (prefit.hits[0].p.norm() <= radius) return;
  const double half_turn = std::asin(std::clamp(prefit.k * radius / 2, -1.0, 1.0));
  const double kink = prefit.scattering_in(prefit.parameters.beam_pipe_material, std::cos(half_turn) / prefit.g);
  Circle there{0, 0, prefit.k};
  there.covariance(0, 0) = kink;
  covariance.topLeftCorner<3, 3>() +=
      there.moved(radius * Vector2d(std::cos(half_turn), std::sin(half_turn))).covariance;
  const Vector2d by_dip = prefit.g * Vector2d(1, -radius);
  covariance.bottomRightCorner<2, 2>() += kink * by_dip * by_dip.transpose();
}

bool has_quality(const tracks::Parameters& parameters, const tracks::Region& region, const FittedHelix& fit) {
  const auto& [phi, d0, q_over_pt, cot_theta, z0] = fit.parameters;
  const auto& [c0, c1, c2, c3] = parameters.chi2_coefficients;
  const double pt = 1 / std::max(std::abs(q_over_pt), 1e-6);
  const double x = std::min<double>(pt, parameters.chi2_pt_max);
  return fit.chi2_ndof < parameters.chi2_scale * (c0 + c1 * x + c2 * x * x + c3 * x * x * x) && pt > region.pt_min &&
         std::abs(d0) < region.d0_max && std::abs(z0) < region.z0_max;
}

FittedHelix finish(const Prefit& prefit, const Fit& fit) {
  const tracks::Parameters& parameters = prefit.parameters;
  const Line line = turn_back(prefit, fit.line);
  const Eigen::DiagonalMatrix<double, 3> to_momentum(1, 1, 1 / bending(parameters));
  Eigen::Matrix<double, 5, 5> covariance = Eigen::Matrix<double, 5, 5>::Zero();
  covariance.topLeftCorner<3, 3>() = to_momentum * fit.circle.covariance * to_momentum;
  covariance.bottomRightCorner<2, 2>() = line.covariance;
  if (prefit.by_module) add_beam_pipe(prefit, covariance);
  if (!covariance.allFinite() || covariance.diagonal().minCoeff() <= 0) return {tracks::no_result};

  FittedHelix result{
      .parameters = {fit.circle.phi, fit.circle.d, fit.circle.k / bending(parameters), line.slope, line.intercept},
      .chi2_ndof = std::max(fit.chi2, 0.0) / (2 * prefit.size() - 5)};
  for (int row = 0, entry = 0; row < 5; ++row) {
    for (int column = row; column < 5; ++column) result.cov[entry++] = covariance(row, column);
  }
  result.quality = has_quality(parameters, prefit.size() == 3 ? parameters.triplet : parameters.quadruplet, result);
  return result;
}

}  // namespace

double Hit::variance_along(const Vector3d& direction) const {
  return std::max(direction.dot(covariance * direction), 1e-14);
}

Passage Circle::pass(const Vector2d& point) const {
  const double a = point.dot(tangent());
  const double b = point.dot(right()) - d;
  const Vector2d outward = k * point - (1 + k * d) * right();
  const double radii = outward.norm();
  return {a,
          b,
          radii,
          outward / radii,
          (k * (a * a + b * b) - 2 * b) / (1 + radii),
          std::abs(k) < 1e-12 ? a : std::atan2(k * a, 1 - k * b) / k};
}

Circle Circle::moved(const Vector2d& origin) const {
  const double a = origin.dot(tangent());
  const double c = origin.dot(right()) + d;
  const Vector2d inward = k * origin + (1 + k * d) * right();
  const double w = inward.norm();
  const double new_d = (2 * c + k * (a * a + c * c)) / (1 + w);
  const Matrix3d jacobian{{(1 + k * d) * (1 + k * c) / (w * w), -k * k * a / (w * w), a / (w * w)},
                          {(1 + k * d) * a / w, (1 + k * c) / w, (a * a + c * c - new_d * new_d) / (2 * w)},
                          {0, 0, 1}};
  return {std::atan2(inward.x(), -inward.y()), new_d, k, jacobian * covariance * jacobian.transpose()};
}

double Prefit::scattering(double path) const {
  const double energy =
      parameters.method == tracks::Method::riemann ? parameters.scattering_riemann : parameters.scattering_broken_line;
  const double pt = std::min<double>(parameters.scattering_pt_max, std::abs(bending(parameters) / k));
  const double x = std::max(std::abs(path) / parameters.radiation_length, 1e-12);
  return std::pow(energy / pt, 2) * x * std::pow(1 + parameters.scattering_log * std::log(x), 2);
}

double Prefit::scattering_in(double material, double cos_incidence) const {
  const double p = g * std::min<double>(parameters.scattering_pt_max, std::abs(bending(parameters) / k));
  const double beta = p / std::hypot(p, parameters.mass);
  const double x = std::max(material / std::max(std::abs(cos_incidence), 0.05), 1e-12);
  return std::pow(g * 0.0136 * std::sqrt(x) * (1 + parameters.scattering_log * std::log(x)) / (beta * p), 2);
}

double Prefit::scattering_at(int hit) const {
  const Vector2d& left = passages[hit].normal;
  return scattering_in(hits[hit].material, hits[hit].normal.dot(Vector3d(left.y(), -left.x(), t) / g));
}

double Prefit::variance_across_line(int hit, const Vector2d& normal, double radii) const {
  return hits[hit].variance_along(Vector3d(-t * normal.y() / radii, t * normal.x() / radii, 1) / g);
}

}  // namespace helix

FittedHelix fit_track(const tracks::Parameters& parameters, std::span<const simulation::PixelHit> hits,
                      std::span<const tracks::Module> modules) {
  if (hits.size() < 3) return {tracks::too_few_hits};
  const std::vector<helix::Hit> fitted = helix::hits_to_fit(parameters, hits, modules);
  if (!std::ranges::all_of(fitted, helix::is_usable)) return {tracks::bad_hit};
  std::optional<helix::Prefit> prefit = helix::make_prefit(parameters, fitted);
  if (!prefit) return {tracks::degenerate};
  prefit->by_module = !prefit->as_cms() && !modules.empty() && modules[0].material;
  const auto fit = parameters.method == tracks::Method::riemann ? helix::fit_riemann : helix::fit_broken_line;
  return helix::finish(*prefit, fit(*prefit));
}

}  // namespace kreco::reference
