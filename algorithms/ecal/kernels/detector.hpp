#pragma once

// The conditions as kernels read them: ids resolved to rows, and constant factors multiplied out.

#include <cstdint>

#include "kreco/core/teams/id_index.hpp"
#include "kreco/ecal/conditions.hpp"

namespace kreco::ecal {

/// Where a range's constants lie in Crystal::levels.
namespace level {
KRECO_INLINE constexpr int pedestal(int range) { return range; }
KRECO_INLINE constexpr int noise(int range) { return range_count + range; }
/// To gain-12 counts, for ranges 1 and 2.
KRECO_INLINE constexpr int factor(int range) { return 2 * range_count + range - 1; }
inline constexpr int count = 8;
}  // namespace level

/// A channel's constants, in one cache line. A masked channel has none.
struct alignas(64) Crystal {
  Array<float, level::count> levels{};
  int shape = 0;
  int covariance = 0;
  int correlation = 0;
  int region = 0;
  float gev_per_adc = 0.0f;
  float time_offset = 0.0f;  ///< the channel's plus the region's
  bool masked = false;
  bool poor_calibration = false;
  bool uses_peak_sample = false;  ///< after a gain switch

  [[nodiscard]] KRECO_INLINE float factor(int range) const { return range == 0 ? 1.0f : levels[level::factor(range)]; }
};

// Rows are padded for LaneRows.
inline constexpr int covariance_stride = 80;
inline constexpr int correlation_stride = 12;

struct Detector {
  IdIndex channels;  ///< to rows of `crystals`
  View<const Crystal*> crystals;
  View<const float*> shapes;
  View<const float*> covariances;
  View<const float*> correlations;  ///< a row for each id and range

  [[nodiscard]] KRECO_INLINE const float* shape(const Crystal& crystal) const {
    return &shapes(std::int64_t{crystal.shape} * shape_length);
  }
  [[nodiscard]] KRECO_INLINE const float* covariance(const Crystal& crystal) const {
    return &covariances(std::int64_t{crystal.covariance} * covariance_stride);
  }
  [[nodiscard]] KRECO_INLINE const float* correlation(const Crystal& crystal, int range) const {
    return &correlations((std::int64_t{crystal.correlation} * range_count + range) * correlation_stride);
  }
};

/// The barrel's points, then the endcap's.
struct TimeBiasTable {
  View<const TimeBias*> points;
  int first_endcap_point;
};

// Each takes conditions that have passed check().
Detector make_detector(const Conditions& conditions, const Parameters& parameters);
TimeBiasTable make_time_bias_table(const Conditions& conditions);

}  // namespace kreco::ecal
