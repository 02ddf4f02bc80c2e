#pragma once

// The conditions tables, a struct for each row. docs/ecal.md explains the columns.

#include <array>
#include <cstdint>
#include <vector>

#include "kreco/ecal/parameters.hpp"

namespace kreco::ecal {

inline constexpr int covariance_length = shape_length * (shape_length + 1) / 2;
inline constexpr std::array correlation_columns{"gain12", "gain6", "gain1"};

struct Channel {
  std::uint32_t channel = 0;
  int region = 0;
  std::array<float, range_count> pedestal{};
  std::array<float, range_count> noise{};
  float gain12_over_gain6 = 2.0f;
  float gain6_over_gain1 = 6.0f;
  std::int64_t shape_id = 0;
  std::int64_t covariance_id = 0;
  std::int64_t correlation_id = 0;
  float intercalibration = 1.0f;
  float laser_ratio = 1.0f;
  float laser_alpha = 1.55f;
  float time_offset = 0.0f;
  int masked = 0;
};

struct PulseShape {
  std::int64_t id = 0;
  std::vector<float> shape = std::vector<float>(shape_length);
  int peak = shape_peak;
  int steps = 1;  ///< entries to a sample

  // The whole samples that the shape covers: those before its peak, and all.
  [[nodiscard]] int lead() const { return peak / steps; }
  [[nodiscard]] int length() const { return lead() + 1 + (static_cast<int>(shape.size()) - 1 - peak) / steps; }

  /// This many samples after the peak.
  [[nodiscard]] float at(int samples) const {
    return samples >= -lead() && samples < length() - lead() ? shape[peak + steps * samples] : 0.0f;
  }
};

struct PulseCovariance {
  std::int64_t id = 0;
  /// The upper triangle over the shape's whole samples, row by row.
  std::vector<float> cov = std::vector<float>(covariance_length);
};

struct NoiseCorrelation {
  std::int64_t id = 0;
  /// By distance in samples, from 0. Greater distances are uncorrelated.
  std::array<std::vector<float>, range_count> by_range{
      std::vector<float>(sample_count), std::vector<float>(sample_count), std::vector<float>(sample_count)};
};

struct TimeBias {
  int region = 0;
  float amplitude = 0.0f;
  float shift = 0.0f;
};

struct Conditions {
  std::vector<Channel> channels;
  std::vector<PulseShape> pulse_shapes;
  std::vector<PulseCovariance> pulse_covariances;
  std::vector<NoiseCorrelation> noise_correlations;
  std::vector<TimeBias> time_bias;
  bool has_covariances = true;   ///< if not, the shapes are exact, and `covariance_id` is not read
  bool has_correlations = true;  ///< if not, the noise is white, and `correlation_id` is not read
};

/// Throws a RowError for the first bad value among those that a run with these parameters uses.
void check(const Conditions& conditions, const Parameters& parameters);

/// The correction for the crystal's loss of transparency.
double laser_factor(const Channel& channel, const Parameters& parameters);

/// From amplitude to energy, with every correction.
double gev_per_adc(const Channel& channel, const Parameters& parameters);

}  // namespace kreco::ecal
