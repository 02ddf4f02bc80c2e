#include "kreco/tests/reference/helix_reference.hpp"

namespace kreco::reference::helix {
namespace {

struct BrokenLine {
  Vector unknowns;  ///< the offsets at the hits, and then the change of curvature if that is free
  Matrix covariance;
  double chi2;
};

/// Minimises the squares of the hits' residuals and of the kinks.
BrokenLine solve_broken_line(const Vector& x, const Vector& measured, const Vector& variance,
                             const Vector& kink_variance, bool curved) {
  const Eigen::Index n = x.size();
  Matrix design = Matrix::Identity(2 * n - 2, curved ? n + 1 : n);
  design.bottomRows(n - 2).setZero();
  for (int i = 1; i < n - 1; ++i) {
    const double before = x[i] - x[i - 1];
    const double after = x[i + 1] - x[i];
    design(n + i - 1, i - 1) = 1 / before;
    design(n + i - 1, i) = -1 / before - 1 / after;
    design(n + i - 1, i + 1) = 1 / after;
    if (curved) design(n + i - 1, n) = (before + after) / 2;
  }
  Vector target = Vector::Zero(2 * n - 2);
  target.head(n) = measured;
  Vector weight(2 * n - 2);
  weight << variance.cwiseInverse(), kink_variance.cwiseInverse();

  const Matrix weighted = design.transpose() * weight.asDiagonal();
  const Matrix covariance = Matrix(weighted.lazyProduct(design)).inverse();
  const Vector unknowns = covariance.lazyProduct(Vector(weighted.lazyProduct(target)));
  const Vector residual = design.lazyProduct(unknowns) - target;
  return {unknowns, covariance, residual.cwiseAbs2().dot(weight)};
}

Circle circle_from(const Prefit& prefit, const BrokenLine& fit, double entry_kink) {
  const auto fitted_point = [&](int i) -> Vector2d {
    return prefit.hits[i].p + (fit.unknowns[i] - prefit.passages[i].distance) * prefit.passages[i].normal;
  };
  const Vector2d& e0 = prefit.passages[0].normal;
  const Vector2d& e1 = prefit.passages[1].normal;
  const Vector2d c = fitted_point(1) - fitted_point(0);
  const double c2 = c.squaredNorm();
  const double k = prefit.k + fit.unknowns[prefit.size()];
  const double sagging_k = prefit.as_cms() ? prefit.k : k;
  const double w = std::sqrt(1 - sagging_k * sagging_k * c2 / 4);
  const Matrix3d jacobian = prefit.as_cms() ? Matrix3d{{cross(c, e0) / c2, cross(c, e1) / c2, 0},
                                                       {prefit.k * c.dot(e0) / w, prefit.k * c.dot(e1) / w, 0},
                                                       {0, 0, 1}}
                                            : Matrix3d{{-cross(c, e0) / c2, cross(c, e1) / c2, 0},
                                                       {-1 / (2 * w), -1 / (2 * w), -c2 / (4 * w * (1 + w))},
                                                       {0, 0, 1}};
  const std::array wanted{0, 1, prefit.size()};
  const Matrix3d covariance = fit.covariance(wanted, wanted);

  Circle circle{std::atan2(c.y(), c.x()), -sagging_k * c2 / (4 * (1 + w)), k,
                jacobian * covariance * jacobian.transpose()};
  circle = circle.moved(c / 2);
  circle.covariance(0, 0) += entry_kink;
  return circle.moved(fitted_point(0));
}

Line line_from(const BrokenLine& fit, const Vector& x, double entry_kink) {
  const double step = x[1] - x[0];
  const double slope = (fit.unknowns[1] - fit.unknowns[0]) / step;
  const Matrix2d to_slope{{-1 / step, 1 / step}, {1, 0}};
  Matrix2d covariance = to_slope * fit.covariance.topLeftCorner<2, 2>() * to_slope.transpose();
  covariance(0, 0) += entry_kink;
  const Matrix2d to_origin{{1, 0}, {-x[0], 1}};
  return {slope, fit.unknowns[0] - slope * x[0], to_origin * covariance * to_origin.transpose()};
}

}  // namespace

Fit fit_broken_line(const Prefit& prefit) {
  const int n = prefit.size();
  Vector arc(n);
  Vector distance(n);
  Vector circle_variance(n);
  Vector path(n);
  Vector height(n);
  Vector line_variance(n);
  for (int i = 0; i < n; ++i) {
    const Passage& passage = prefit.passages[i];
    arc[i] = passage.arc;
    distance[i] = passage.distance;
    circle_variance[i] = prefit.hits[i].variance_along({passage.normal.x(), passage.normal.y(), 0});
    path[i] = prefit.in_line_frame(passage.arc, prefit.hits[i].z).x();
    height[i] = prefit.in_line_frame(passage.arc, prefit.hits[i].z).y();
    line_variance[i] = prefit.variance_across_line(i, passage.normal, 1);
  }
  Vector scattering(n - 1);
  for (int i = 0; i < n - 1; ++i) scattering[i] = prefit.scattering(path[i + 1] - path[i]);
  Vector kinks = scattering.head(n - 2) + scattering.tail(n - 2);
  if (prefit.by_module) {
    for (int i = 0; i < n - 1; ++i) scattering[i] = prefit.scattering_at(i);
    kinks = scattering.tail(n - 2);
  }
  const double g2 = prefit.g * prefit.g;

  const BrokenLine circle = solve_broken_line(arc, distance, circle_variance, kinks, true);
  const BrokenLine line = solve_broken_line(path, height, line_variance, kinks / g2, false);
  return {circle_from(prefit, circle, scattering[0]), line_from(line, path, scattering[0] / g2),
          circle.chi2 + line.chi2};
}

}  // namespace kreco::reference::helix
