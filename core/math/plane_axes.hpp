#pragma once

// The two axes of a sensor, as global vectors. For the host.

#include <array>
#include <cmath>

namespace kreco {

using Axis3 = std::array<float, 3>;

/// How far an axis may be from unit length, and two axes from parallel. Those that were printed with two digits pass.
inline constexpr float axis_tolerance = 0.02f;

inline float length_of(const Axis3& axis) { return std::hypot(axis[0], axis[1], axis[2]); }

inline Axis3 cross_product(const Axis3& u, const Axis3& v) {
  return {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
}

inline bool is_unit(const Axis3& axis) { return std::abs(length_of(axis) - 1.0f) <= axis_tolerance; }

/// For unit vectors.
inline bool are_parallel(const Axis3& u, const Axis3& v) { return length_of(cross_product(u, v)) <= axis_tolerance; }

/// About the column `v`.
inline constexpr const char* parallel_axes_complaint =
    "it is parallel to u, but the two axes must span the module's plane";

}  // namespace kreco
