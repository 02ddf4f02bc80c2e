#include "kreco/pixels/conditions.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "kreco/core/errors.hpp"
#include "kreco/core/math/plane_axes.hpp"

namespace kreco::pixels {
namespace {

/// The checks on one row of a table.
class RowCheck {
 public:
  RowCheck(const char* table, std::size_t row) : table_(table), row_(row) {}

  [[noreturn]] void refuse(const std::string& column, const std::string& complaint) const {
    throw RowError(table_, row_, column, complaint);
  }

  void require(bool holds, const std::string& column, float value, const char* rule) const {
    if (!std::isfinite(value)) refuse(column, "must be finite, not " + to_text(value));
    if (!holds) refuse(column, std::string("must be ") + rule + ", not " + to_text(value));
  }

  void finite(const std::string& column, float value) const { require(true, column, value, ""); }

  void within(const std::string& column, int value, int least, int most) const {
    if (value >= least && value <= most) return;
    refuse(column,
           "must be from " + std::to_string(least) + " to " + std::to_string(most) + ", not " + std::to_string(value));
  }

 private:
  const char* table_;
  std::size_t row_;
};

/// `pixels` is "rows" or "columns", and `suffix` is "_u" or "_v".
void check_axis(const RowCheck& row, const SensorAxis& axis, const std::string& pixels, const std::string& suffix) {
  row.within(pixels, axis.pixels, 1, most_pixels_per_axis);
  row.require(axis.pitch > 0, "pitch" + suffix, axis.pitch, "above 0");
  if (const int chip = axis.chip_pixels.value_or(axis.pixels); chip < 1 || axis.pixels % chip != 0) {
    row.refuse("chip_" + pixels, "must be a positive divisor of the " + std::to_string(axis.pixels) + " " + pixels +
                                     ", not " + std::to_string(chip));
  }
  for (const auto& [name, width] : {std::pair{"border", axis.border}, std::pair{"outer", axis.outer}}) {
    row.require(width >= 0.25f && width <= 16, name + suffix, width, "from 0.25 to 16 pitches");
  }
  for (std::size_t size = 0; size < axis.errors.size(); ++size) {
    std::string column = "error" + suffix;
    if (axis.errors.size() > 1) column.append("_").append(std::to_string(size));
    row.require(axis.errors[size] > 0, column, axis.errors[size], "above 0");
  }
  row.require(axis.edge_error >= 0, "edge_error" + suffix, axis.edge_error, "at least 0");
  row.require(axis.big_error >= 0, "big_error" + suffix, axis.big_error, "at least 0");
}

void check_sensor(const RowCheck& row, const Sensor& sensor) {
  check_axis(row, sensor.u, "rows", "_u");
  check_axis(row, sensor.v, "columns", "_v");
  row.finite("thickness", sensor.thickness);
  row.within("gain_rows", sensor.rows_per_block(), 1, most_pixels_per_axis);
  row.within("kink", sensor.kink, 0, largest_adc + 1);
  row.finite("kink_slope", sensor.kink_slope);
  row.finite("charge_scale", sensor.charge_scale);
  row.finite("charge_offset", sensor.charge_offset);
  row.within("pixel_charge_min", sensor.pixel_charge_min, 1, largest_pixel_charge);
  if (sensor.cluster_charge_min < 0) {
    row.refuse("cluster_charge_min", "must be at least 0, not " + std::to_string(sensor.cluster_charge_min));
  }
}

void check_vector(const RowCheck& row, const std::string& name, const std::array<float, 3>& vector) {
  for (int k = 0; k < 3; ++k) row.finite(name + "_" + std::to_string(k), vector[k]);
}

void check_unit_vector(const RowCheck& row, const std::string& name, const std::array<float, 3>& vector) {
  check_vector(row, name, vector);
  if (!is_unit(vector)) row.refuse(name, "must have a length within 2 % of 1, not " + to_text(length_of(vector)));
}

void check_gain(const RowCheck& row, float gain, float pedestal) {
  row.require(gain >= 0, "gain", gain, "at least 0");
  row.finite("pedestal", pedestal);
}

void check_module(const RowCheck& row, const Module& module) {
  check_vector(row, "centre", module.centre);
  check_unit_vector(row, "u", module.u);
  check_unit_vector(row, "v", module.v);
  if (are_parallel(module.u, module.v)) row.refuse("v", parallel_axes_complaint);
  row.finite("lorentz_u", module.lorentz_u);
  row.finite("lorentz_v", module.lorentz_v);
  check_gain(row, module.gain, module.pedestal);
}

using SensorOf = std::unordered_map<int, const Sensor*>;

void check_gains(const std::vector<Gain>& gains, const SensorOf& sensor_of_module) {
  std::vector<std::pair<std::tuple<int, int, int>, std::size_t>> cells;
  cells.reserve(gains.size());
  for (const Gain& gain : gains) {
    const RowCheck row("gains", cells.size());
    const auto found = sensor_of_module.find(gain.module);
    if (found == sensor_of_module.end()) row.refuse("module", std::to_string(gain.module) + " is not in modules");
    row.within("column", gain.column, 0, found->second->v.pixels - 1);
    row.within("block", gain.block, 0, found->second->blocks() - 1);
    check_gain(row, gain.gain, gain.pedestal);
    cells.emplace_back(std::tuple{gain.module, gain.column, gain.block}, cells.size());
  }
  std::ranges::sort(cells);
  const auto twin = std::ranges::adjacent_find(cells, {}, [](const auto& cell) { return cell.first; });
  if (twin == cells.end()) return;
  const auto& [module, column, block] = twin->first;
  RowCheck("gains", std::next(twin)->second)
      .refuse("column", "column " + std::to_string(column) + ", block " + std::to_string(block) + " of module " +
                            std::to_string(module) + " is repeated");
}

}  // namespace

float SensorAxis::width(int pixel) const {
  const int chip = chip_pixels.value_or(pixels);
  float exact = pixel % chip == 0 || pixel % chip == chip - 1 ? border : 1.0f;
  if (pixel == 0 || pixel == pixels - 1) exact = outer;
  return std::round(256 * exact) / 256;
}

void check(const Conditions& conditions) {
  SensorOf sensors;
  for (const Sensor& sensor : conditions.sensors) {
    const RowCheck row("sensors", sensors.size());
    if (!sensors.emplace(sensor.sensor, &sensor).second) {
      row.refuse("sensor", std::to_string(sensor.sensor) + " is repeated");
    }
    check_sensor(row, sensor);
  }
  SensorOf sensor_of_module;
  for (const Module& module : conditions.modules) {
    const RowCheck row("modules", sensor_of_module.size());
    if (!sensors.contains(module.sensor)) row.refuse("sensor", std::to_string(module.sensor) + " is not in sensors");
    if (!sensor_of_module.emplace(module.module, sensors.at(module.sensor)).second) {
      row.refuse("module", std::to_string(module.module) + " is repeated");
    }
    check_module(row, module);
  }
  check_gains(conditions.gains, sensor_of_module);
}

}  // namespace kreco::pixels
