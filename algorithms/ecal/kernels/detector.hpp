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
  float peak_height = 0.0f;
  bool masked = false;
  bool poor_calibration = false;
  bool uses_peak_sample = false;  ///< after a gain switch

  [[nodiscard]] KRECO_INLINE float factor(int range) const { return range == 0 ? 1.0f : levels[level::factor(range)]; }
};

/// The whole samples of a pulse that the tables hold for every shape: those before the peak, and all.
struct Window {
  int lead;
  int length;

  [[nodiscard]] KRECO_INLINE constexpr int covariance_count() const { return length * (length + 1) / 2; }
  /// Entry (i, j), i <= j, of an upper triangle stored row by row.
  [[nodiscard]] KRECO_INLINE constexpr int covariance_index(int i, int j) const {
    return i * length - i * (i + 1) / 2 + j;
  }
};

/// Rows are padded for LaneRows.
KRECO_INLINE constexpr int padded(int count) { return divide_up(count, 4) * 4; }

struct Detector {
  IdIndex channels;  ///< to rows of `crystals`
  View<const Crystal*> crystals;
  View<const float*> shapes;
  View<const float*> covariances;
  View<const float*> correlations;  ///< a row for each id and range
  int shape_stride;
  int covariance_stride;
  int correlation_stride;
  bool has_compiled_fit;  ///< CMS's frames, crossings and window, and no template

  [[nodiscard]] KRECO_INLINE const float* shape(const Crystal& crystal) const {
    return &shapes(std::int64_t{crystal.shape} * shape_stride);
  }
  [[nodiscard]] KRECO_INLINE const float* covariance(const Crystal& crystal) const {
    return &covariances(std::int64_t{crystal.covariance} * covariance_stride);
  }
  [[nodiscard]] KRECO_INLINE const float* correlation(const Crystal& crystal, int range) const {
    return &correlations((std::int64_t{crystal.correlation} * range_count + range) * correlation_stride);
  }
};

/// A shape with all its entries, which has `margin` zeros at both ends.
struct FineShape {
  static constexpr int margin = 4;

  std::int64_t peak;  ///< its place among the values
  int steps;
  int before;  ///< entries, as is the next
  int after;
};

/// What the fit of any frame needs beside the Detector.
struct AnyFit {
  Window window;
  bool has_covariances;
  // For the template alone.
  View<const FineShape*> fine_shapes;
  View<const float*> fine_values;
};

/// The barrel's points, then the endcap's.
struct TimeBiasTable {
  View<const TimeBias*> points;
  int first_endcap_point;
};

// Each takes conditions that have passed check().
Detector make_detector(const Conditions& conditions, const Parameters& parameters);
AnyFit plan_any_fit(const Conditions& conditions, const Parameters& parameters);
TimeBiasTable make_time_bias_table(const Conditions& conditions);

}  // namespace kreco::ecal
