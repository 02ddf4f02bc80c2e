#pragma once

// What the references of the two track fits have in common.

#include <vector>

#include <Eigen/Dense>

#include "kreco/tracks/parameters.hpp"

namespace kreco::reference::helix {

using Eigen::Matrix2d;
using Eigen::Matrix3d;
using Eigen::Vector2d;
using Eigen::Vector3d;

// In fixed storage for two rows a hit. One type for all numbers of hits keeps the compile time short.
inline constexpr int most_rows = 2 * tracks::most_fitted_hits;
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor, most_rows, most_rows>;
using Vector = Eigen::Matrix<double, Eigen::Dynamic, 1, Eigen::ColMajor, most_rows, 1>;

inline double cross(const Vector2d& a, const Vector2d& b) { return a.x() * b.y() - a.y() * b.x(); }

struct Hit {
  Vector2d p;
  double z;
  Matrix3d covariance;
  Vector3d normal = Vector3d::Zero();  ///< of its module
  double material = 0;

  [[nodiscard]] double variance_along(const Vector3d& direction) const;
};

/// Where a circle passes a point.
struct Passage {
  double along;   ///< the point's place along the direction at the perigee
  double across;  ///< and to its right
  double radii;
  Vector2d normal;
  double distance;
  double arc;
};

struct Circle {
  double phi = 0;
  double d = 0;
  double k = 0;
  Matrix3d covariance = Matrix3d::Zero();

  [[nodiscard]] Vector2d tangent() const { return {std::cos(phi), std::sin(phi)}; }
  [[nodiscard]] Vector2d right() const { return {std::sin(phi), -std::cos(phi)}; }
  [[nodiscard]] Passage pass(const Vector2d& point) const;
  /// In coordinates where the old origin lies at `origin`.
  [[nodiscard]] Circle moved(const Vector2d& origin) const;
};

struct Line {
  double slope;
  double intercept;
  Matrix2d covariance;
};

struct Prefit {
  tracks::Parameters parameters;
  std::vector<Hit> hits;
  double k;
  std::vector<Passage> passages;
  double t;  ///< cot theta
  double g;  ///< 1 / sin theta
  bool by_module = false;

  [[nodiscard]] int size() const { return static_cast<int>(hits.size()); }
  [[nodiscard]] bool as_cms() const { return parameters.formulas == tracks::Formulas::cms; }
  // The variance of a kink in the xy plane: from a path in the uniform medium, from a sheet, and from a hit's module.
  [[nodiscard]] double scattering(double path) const;
  [[nodiscard]] double scattering_in(double material, double cos_incidence) const;
  [[nodiscard]] double scattering_at(int hit) const;
  [[nodiscard]] Vector2d in_line_frame(double arc, double z) const { return Vector2d(arc + t * z, z - t * arc) / g; }
  [[nodiscard]] double variance_across_line(int hit, const Vector2d& normal, double radii) const;
};

struct Fit {
  Circle circle;
  Line line;  ///< in the turned frame
  double chi2;
};

Fit fit_broken_line(const Prefit& prefit);
Fit fit_riemann(const Prefit& prefit);

}  // namespace kreco::reference::helix
