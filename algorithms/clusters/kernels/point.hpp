#pragma once

#include "kreco/core/teams/scratch.hpp"

namespace kreco::clusters {

/// A position or a displacement, in cm; or a pack of them.
template <class Real>
struct PointOf {
  Real x;
  Real y;
  Real z;

  KRECO_INLINE friend PointOf operator+(const PointOf& a, const PointOf& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  KRECO_INLINE friend PointOf operator-(const PointOf& a, const PointOf& b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }
  KRECO_INLINE friend PointOf operator*(const PointOf& a, Real scale) {
    return {a.x * scale, a.y * scale, a.z * scale};
  }

  [[nodiscard]] KRECO_INLINE Real norm2() const { return fma(z, z, fma(y, y, x * x)); }
};

using Point = PointOf<float>;
using Points = PointOf<Floats>;

KRECO_INLINE Points in_all_lanes(const Point& point) { return {point.x, point.y, point.z}; }

KRECO_INLINE Point in_lane(const Points& points, int lane) {
  return {lane_of(points.x, lane), lane_of(points.y, lane), lane_of(points.z, lane)};
}

/// Points as three arrays, which are readable for a pack beyond their end.
struct PointArrays {
  float* x;
  float* y;
  float* z;

  KRECO_INLINE PointArrays(Arena& arena, int count)
      : x(arena.take<float>(count + lane_count)),
        y(arena.take<float>(count + lane_count)),
        z(arena.take<float>(count + lane_count)) {}

  KRECO_INLINE Point operator[](int item) const { return {x[item], y[item], z[item]}; }
  [[nodiscard]] KRECO_INLINE Points pack_at(int first) const {
    return {load(x + first), load(y + first), load(z + first)};
  }

  KRECO_INLINE void set(int item, const Point& point) const {
    x[item] = point.x;
    y[item] = point.y;
    z[item] = point.z;
  }
  KRECO_INLINE void set_pack(int first, const Points& points) const {
    store(x + first, points.x);
    store(y + first, points.y);
    store(z + first, points.z);
  }
};

}  // namespace kreco::clusters
