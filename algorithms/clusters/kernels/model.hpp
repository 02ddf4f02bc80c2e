#pragma once

// The formulas: a shower's Gaussian profile, and the log-weighted position.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kreco/clusters/kernels/point.hpp"
#include "kreco/clusters/parameters.hpp"
#include "kreco/core/math/vector_math.hpp"

namespace kreco::clusters {

/// Weights here leave out the hit's threshold, which cancels in a fraction. Distances are squared, in cm^2.
class Profile {
 public:
  explicit Profile(const Parameters& parameters) {
    const double variance = std::clamp(square(static_cast<double>(parameters.shower_sigma)), 1e-30, 1e30);
    const double log_min_weight = std::log(static_cast<double>(parameters.min_weight));
    slope_ = static_cast<float>(-std::numbers::log2e / (2 * variance));
    reach_per_bit_ = -0x1p-23f / slope_;
    core_ = static_cast<float>(100 * variance);
    reach_ = static_cast<float>(std::max(100.0, 58 - 2 * log_min_weight) * variance);
    min_weight_ = parameters.min_weight;
  }

  /// Beyond this a weight is negligible even beside `min_weight`, and counts as 0.
  [[nodiscard]] KRECO_INLINE float reach() const { return reach_; }

  /// A little more than the distance at which a shower's weight falls to `floor`, which may be 0.
  [[nodiscard]] KRECO_INLINE Floats reach_above(Floats height, Floats floor) const {
    // A float's bits are its logarithm to within 0.09.
    return min(to_float(bits_of(height) - bits_of(floor) + (1 << 20)) * reach_per_bit_, reach_);
  }

  /// The weight at the centre of a shower.
  [[nodiscard]] KRECO_INLINE static Floats height(Floats energy) { return energy * headroom; }

  /// A hit whose weights sum to no more than this is in no cluster.
  [[nodiscard]] KRECO_INLINE Floats least_total(Floats threshold) const {
    return max(threshold * (min_weight_ * headroom), 1e-30f);
  }

  /// 0 unless it is above `floor`.
  [[nodiscard]] KRECO_INLINE Floats weight(Floats height, Floats distance2, Floats floor) const {
    const Floats full = height * falloff(min(distance2, reach_));
    return where(distance2 < reach_ && full > floor, full);
  }

  /// The weight, or 0 if the hit lies beyond 10 sigma and the weight is not nearly all of its total.
  [[nodiscard]] KRECO_INLINE Floats counted(Floats weight, Floats distance2, Floats total) const {
    return where(distance2 < core_ || weight > 0.9999f * total, weight);
  }

  /// The logarithm of a weight over the total, or -infinity if it is not counted. It needs no exponential.
  /// Rounding must not lift it above 0, which would give a hit with no weight in the position a little.
  [[nodiscard]] KRECO_INLINE Floats log_fraction(Floats log_height_over_total, Floats distance2) const {
    constexpr float log_nearly_all = -1.00005e-4f;
    const Floats value = fma(distance2, slope_ * std::numbers::ln2_v<float>, log_height_over_total);
    const Mask is_counted = distance2 < core_ || (distance2 < reach_ && value > log_nearly_all);
    return select(is_counted, min(value, 0.0f), Floats(-infinity));
  }

  /// Whether a lone seed takes every hit whole, if all lie within a radius of it. Its shower stays among them.
  [[nodiscard]] KRECO_INLINE bool covers(float seed_energy, float largest_threshold, float radius2) const {
    return 4 * radius2 < reach_ && seed_energy * falloff(4 * radius2) / largest_threshold > min_weight_;
  }

 private:
  /// Scales all weights, so that the smallest do not become subnormal.
  static constexpr float headroom = 0x1p40f;

  /// The Gaussian within `reach`, to 2e-7. As a power of 2 it takes two thirds of the operations of exp().
  template <class Real>
  [[nodiscard]] KRECO_INLINE Real falloff(Real distance2) const {
    const Real shifted = fma(distance2, slope_, rounder);
    const Real rest = fma(distance2, slope_, rounder - shifted);
    // NOLINTBEGIN(modernize-use-std-numbers): a minimax fit, whose linear term is near ln 2 but not equal
    const Real power =
        horner_in_pairs(rest, 0.00132647274f, 0.00967151297f, 0.0555073375f, 0.240222421f, 0.693146978f, 1.0f);
    // NOLINTEND(modernize-use-std-numbers)
    return from_bits(bits_of(power) + (bits_of(shifted) << 23));
  }

  float slope_;
  float reach_per_bit_;
  float core_;
  float reach_;
  float min_weight_;
};

/// A hit's weight in a position, from the cluster's part of its energy over its `log_weight_scale`.
template <class Real>
KRECO_INLINE Real log_weight(Real scaled_energy) {
  return where(scaled_energy > 1.0f, log(scaled_energy));
}

/// A weighted mean of offsets from a seed.
template <class Real>
class Centroid {
 public:
  KRECO_INLINE explicit Centroid(Real seed_weight) : weight_(seed_weight), moment_{0.0f, 0.0f, 0.0f} {}

  KRECO_INLINE void add(Real weight, const PointOf<Real>& offset) {
    weight_ += weight;
    moment_ = {fma(weight, offset.x, moment_.x), fma(weight, offset.y, moment_.y), fma(weight, offset.z, moment_.z)};
  }

  /// Exactly 0 if only the seed has weight, or nothing has.
  [[nodiscard]] KRECO_INLINE PointOf<Real> offset() const { return moment_ * (1.0f / max(weight_, 1e-30f)); }

 private:
  Real weight_;
  PointOf<Real> moment_;
};

/// Whether a step changes eta and phi by more than `limit`. It is linearised at its midpoint, since a difference of
/// two angles in single precision could not resolve the usual limit.
KRECO_INLINE Mask exceeds_angle(const Points& midpoint, const Points& step, float limit) {
  const auto& [x, y, z] = midpoint;
  const Floats rho2 = fma(x, x, y * y);
  const Floats r2 = fma(z, z, rho2);
  const Floats dphi_rho2 = fnma(y, step.x, x * step.y);
  const Floats deta_rho2_r = fnma(z, fma(x, step.x, y * step.y), rho2 * step.z);
  return fma(square(dphi_rho2), r2, square(deta_rho2_r)) > square(limit * rho2) * r2;
}

}  // namespace kreco::clusters
