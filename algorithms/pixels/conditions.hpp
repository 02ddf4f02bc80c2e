#pragma once

// The `sensors`, `modules` and `gains` tables. docs/pixels.md explains the columns. Lengths are in cm, and charges in
// electrons.

#include <array>
#include <optional>
#include <vector>

namespace kreco::pixels {

inline constexpr int most_pixels_per_axis = 32768;
inline constexpr int largest_adc = 65535;
inline constexpr int largest_pixel_charge = 65535;

/// A sensor along u, where its pixels are `rows`, or along v, where they are `columns`.
struct SensorAxis {
  int pixels = 1;
  float pitch = 1.0f;
  std::optional<int> chip_pixels{};  ///< by default, all
  float border = 1.0f;               ///< the width of a chip's first and last pixel, in pitches
  float outer = 1.0f;                ///< the same for the sensor's first and last pixel
  std::vector<float> errors{};       ///< by cluster size, from 1. If empty, pitch / sqrt(12)
  float edge_error = 0.0f;           ///< 0 means not used
  float big_error = 0.0f;            ///< 0 means not used

  /// A pixel's width in pitches, rounded to 1/256.
  [[nodiscard]] float width(int pixel) const;
};

/// One design of sensor, with its read-out chips.
struct Sensor {
  int sensor = 0;
  SensorAxis u{};
  SensorAxis v{};
  float thickness = 0.0f;
  std::optional<int> gain_rows{};  ///< the rows in a block of `gains`. By default, all
  int kink = 65536;                ///< the ADC count from which the second slope applies
  float kink_slope = 1.0f;
  float charge_scale = 1.0f;
  float charge_offset = 0.0f;
  int pixel_charge_min = 1;
  int cluster_charge_min = 0;

  [[nodiscard]] int rows_per_block() const { return gain_rows.value_or(u.pixels); }
  [[nodiscard]] int blocks() const { return (u.pixels + rows_per_block() - 1) / rows_per_block(); }
};

struct Module {
  int module = 0;
  int sensor = 0;
  std::array<float, 3> centre{};
  std::array<float, 3> u{1.0f, 0.0f, 0.0f};
  std::array<float, 3> v{0.0f, 1.0f, 0.0f};
  float lorentz_u = 0.0f;
  float lorentz_v = 0.0f;
  float gain = 1.0f;  ///< 0 masks the pixels
  float pedestal = 0.0f;
};

/// Replaces a module's gain and pedestal in one block of one column.
struct Gain {
  int module = 0;
  int column = 0;
  int block = 0;
  float gain = 1.0f;
  float pedestal = 0.0f;
};

struct Conditions {
  std::vector<Sensor> sensors{};
  std::vector<Module> modules{};
  std::vector<Gain> gains{};
};

/// Throws a RowError for the first bad value.
void check(const Conditions& conditions);

}  // namespace kreco::pixels
