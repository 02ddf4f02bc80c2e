#include "kreco/tests/reference/helix_reference.hpp"

namespace kreco::reference::helix {
namespace {

using Lifting = Eigen::Matrix<double, 3, 2>;

Vector3d lift(const Vector2d& x) { return {x.x(), x.y(), x.squaredNorm()}; }
Lifting lift_jacobian(const Vector2d& x) { return Lifting{{1, 0}, {0, 1}, {2 * x.x(), 2 * x.y()}}; }

/// a b a^T
Matrix sandwich(const Matrix& a, const Matrix& b) { return Matrix(a.lazyProduct(b)).lazyProduct(a.transpose()); }

/// The covariance of the hits' displacements by scattering.
Matrix scattering_matrix(const Prefit& prefit, const Vector& path, const Vector& arm, bool absolute) {
  const int n = prefit.size();
  Matrix sum = Matrix::Zero(n, n);
  for (int i = 0; i < n; ++i) {
    Vector lever = Vector::Zero(n);
    for (int j = i + 1; j < n; ++j) lever[j] = absolute ? std::abs(arm[j] - arm[i]) : arm[j] - arm[i];
    const double kink =
        prefit.by_module ? prefit.scattering_at(i) : prefit.scattering(path[i] - (i > 0 ? path[i - 1] : 0));
    sum += kink * lever.lazyProduct(lever.transpose());
  }
  return sum;
}

struct Weights {
  Matrix normalised;
  double total;
  Matrix positions;  ///< the covariance of all hits' x and y
};

Weights weigh(const Prefit& prefit) {
  const int n = prefit.size();
  Vector path(n);
  Vector arm(n);
  Vector variance(n);
  Matrix sideways = Matrix::Zero(2 * n, n);
  Matrix measurement = Matrix::Zero(2 * n, 2 * n);
  for (int i = 0; i < n; ++i) {
    const Hit& hit = prefit.hits[i];
    const Vector2d& e = prefit.passages[i].normal;
    const Vector2d radial = hit.p.norm() < 1e-4 ? Vector2d(1, 0) : hit.p.normalized();
    path[i] = prefit.g * std::abs(prefit.passages[i].arc);
    arm[i] = prefit.as_cms() ? hit.p.norm() : prefit.passages[i].arc;
    sideways.block<2, 1>(2 * i, i) = prefit.as_cms() ? Vector2d(-radial.y(), radial.x()) : e;
    variance[i] =
        hit.variance_along(prefit.as_cms() ? Vector3d(radial.dot(e), -cross(radial, e), 0) : Vector3d(e.x(), e.y(), 0));
    measurement.block<2, 2>(2 * i, 2 * i) = hit.covariance.topLeftCorner<2, 2>();
  }
  const Matrix scattering = scattering_matrix(prefit, path, arm, false);
  const Matrix weights = Matrix(scattering + Matrix(variance.asDiagonal())).inverse();
  return {weights / weights.sum(), weights.sum(), sandwich(sideways, scattering) + measurement};
}

/// The plane v . lift(x) + c = 0, with x = scale (p - mean).
struct Plane {
  Vector x;       ///< all hits' x and y
  Matrix lifted;  ///< a row for each hit, from the centre
  Vector2d mean;
  double scale;
  Vector3d centre;  ///< the weighted mean of the lifted hits
  Vector3d v;
  double eigenvalue;
  Matrix3d pseudo_inverse;

  [[nodiscard]] Lifting jacobian(int hit) const { return lift_jacobian(x.segment<2>(2 * hit)); }
};

Plane fit_plane(const Prefit& prefit, const Weights& weights) {
  const int n = prefit.size();
  Plane plane{Vector(2 * n),   Matrix(n, 3), Vector2d::Zero(), 0, Vector3d::Zero(), Vector3d::Zero(), 0,
              Matrix3d::Zero()};
  for (const Hit& hit : prefit.hits) plane.mean += hit.p / n;
  for (int i = 0; i < n; ++i) plane.x.segment<2>(2 * i) = prefit.hits[i].p - plane.mean;
  plane.scale = std::sqrt(n / plane.x.squaredNorm());
  plane.x *= plane.scale;
  for (int i = 0; i < n; ++i) plane.centre += weights.normalised.row(i).sum() * lift(plane.x.segment<2>(2 * i));
  for (int i = 0; i < n; ++i) plane.lifted.row(i) = lift(plane.x.segment<2>(2 * i)) - plane.centre;

  const Eigen::SelfAdjointEigenSolver<Matrix3d> eigen(Matrix3d(sandwich(plane.lifted.transpose(), weights.normalised)));
  plane.eigenvalue = eigen.eigenvalues()[0];
  plane.v = eigen.eigenvectors().col(0);
  if (cross(prefit.hits.back().p - prefit.hits[0].p, plane.jacobian(0).transpose() * plane.v) < 0) plane.v = -plane.v;
  for (const int other : {1, 2}) {
    const Vector3d vector = eigen.eigenvectors().col(other);
    plane.pseudo_inverse += vector * vector.transpose() / (eigen.eigenvalues()[other] - plane.eigenvalue);
  }
  return plane;
}

struct PlaneErrors {
  Matrix3d normal;
  double offset;  ///< at a fixed normal
  double scale;
};

PlaneErrors errors_of(const Prefit& prefit, const Weights& weights, const Plane& plane) {
  const int n = prefit.size();
  const Vector w = weights.normalised.rowwise().sum();
  const Matrix scaled = plane.scale * plane.scale * weights.positions;
  const double scale_variance = prefit.as_cms() ? sandwich(plane.x.transpose(), scaled)(0, 0) / (n * n) : 0;
  const Matrix positions = scaled + scale_variance * plane.x.lazyProduct(plane.x.transpose());
  const Matrix m = (prefit.as_cms() ? Matrix(w.asDiagonal()) : weights.normalised).lazyProduct(plane.lifted);
  Matrix normal_by_hits(3, 2 * n);
  Matrix offset_by_hits(1, 2 * n);
  for (int j = 0; j < n; ++j) {
    const Vector3d m_j = m.row(j);
    const Vector2d gradient = plane.jacobian(j).transpose() * plane.v;
    normal_by_hits.block<3, 2>(0, 2 * j) =
        plane.pseudo_inverse * (m_j.dot(plane.v) * plane.jacobian(j) + m_j * gradient.transpose());
    offset_by_hits.block<1, 2>(0, 2 * j) = w[j] * gradient;
  }
  return {sandwich(normal_by_hits, positions), sandwich(offset_by_hits, positions)(0, 0), scale_variance};
}

Fit fit_circle(const Prefit& prefit) {
  const Weights weights = weigh(prefit);
  const Plane plane = fit_plane(prefit, weights);
  const Vector3d& v = plane.v;
  const double scale = plane.scale;
  const Vector2d origin = -scale * plane.mean;
  const double c = -v.dot(plane.centre);
  const double h = std::sqrt(v[0] * v[0] + v[1] * v[1] - 4 * c * v[2]);
  const Vector2d gradient = lift_jacobian(origin).transpose() * v / h;
  const double l0 = gradient.norm();
  const double f0 = (v.dot(lift(origin)) + c) / (h * scale);
  Circle circle{std::atan2(-gradient.x(), gradient.y()), 2 * f0 / (1 + l0), 2 * scale * v[2] / h};

  const auto change_by = [&](const Vector3d& dv, double dc) -> Vector3d {
    const double dh = (v[0] * dv[0] + v[1] * dv[1] - 2 * c * dv[2] - 2 * v[2] * dc) / h;
    const double dk = (2 * scale * dv[2] - circle.k * dh) / h;
    const double df = (dv.dot(lift(origin)) + dc) / (h * scale) - f0 * dh / h;
    const double spurious = prefit.as_cms() ? dv[2] / (2 * h * scale) : 0;
    return {cross(gradient, lift_jacobian(origin).transpose() * dv) / (h * l0 * l0),
            (df - circle.d * circle.d * dk / 2) / l0 + spurious, dk + circle.k * circle.k * spurious};
  };
  Matrix3d by_normal;
  for (int axis = 0; axis < 3; ++axis) by_normal.col(axis) = change_by(Vector3d::Unit(axis), -plane.centre[axis]);
  const Vector3d by_offset = change_by(Vector3d::Zero(), 1);
  const Vector3d by_scale(-circle.k * plane.mean.dot(circle.tangent()) / l0, circle.d - plane.mean.dot(circle.right()),
                          -circle.k);
  const PlaneErrors errors = errors_of(prefit, weights, plane);
  circle.covariance = by_normal * errors.normal * by_normal.transpose() +
                      errors.offset * by_offset * by_offset.transpose() +
                      errors.scale * by_scale * by_scale.transpose();
  return {circle, {0, 0, Matrix2d::Zero()}, std::abs(plane.eigenvalue) * weights.total / std::pow(h * scale, 2)};
}

}  // namespace

Fit fit_riemann(const Prefit& prefit) {
  const int n = prefit.size();
  const Fit in_xy = fit_circle(prefit);
  const Circle& circle = in_xy.circle;
  const double k = circle.k;
  Matrix design(2, n);
  Vector height(n);
  Vector variance(n);
  Vector path(n);
  for (int i = 0; i < n; ++i) {
    const auto [a, b, l, e, distance, s] = circle.pass(prefit.hits[i].p);
    const Vector3d arc_by_circle((k * a * a - (1 - k * b) * (b + circle.d)) / (l * l), -k * a / (l * l),
                                 std::abs(k) < 1e-7 ? 0 : (a / (l * l) - s) / k);
    const Vector2d turned = prefit.in_line_frame(s, prefit.hits[i].z);
    design.col(i) = Vector2d(turned.x(), 1);
    height[i] = turned.y();
    variance[i] = prefit.variance_across_line(i, e, l) +
                  std::pow(prefit.t / prefit.g, 2) * arc_by_circle.dot(circle.covariance * arc_by_circle);
    path[i] = prefit.as_cms() ? std::hypot(s, prefit.hits[i].z) : prefit.g * s;
  }
  const Matrix weights =
      Matrix(Matrix(variance.asDiagonal()) + scattering_matrix(prefit, path, path, true) / (prefit.g * prefit.g))
          .inverse();
  const Matrix2d covariance = Matrix2d(sandwich(design, weights)).inverse();
  const Vector2d line = covariance * Vector2d(design.lazyProduct(Vector(weights.lazyProduct(height))));
  const Vector residual = height - design.transpose().lazyProduct(line);
  return {circle, {line[0], line[1], covariance}, in_xy.chi2 + sandwich(residual.transpose(), weights)(0, 0)};
}

}  // namespace kreco::reference::helix
