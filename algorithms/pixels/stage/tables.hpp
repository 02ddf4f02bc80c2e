#pragma once

// The hit finder's tables and YAML keys.

#include <cstdint>

#include "kreco/core/config/config.hpp"
#include "kreco/core/io/dataset.hpp"
#include "kreco/core/io/records.hpp"
#include "kreco/pixels/conditions.hpp"
#include "kreco/pixels/parameters.hpp"

namespace kreco::pixels {

struct HitRow {
  std::uint64_t event = 0;
  int hit = 0;
  float x = 0.0f;
  float y = 0.0f;
  float z = 0.0f;
  int module = 0;
  float var_u = 0.0f;
  float var_v = 0.0f;
  float charge = 0.0f;
  int size_u = 0;
  int size_v = 0;
};

/// False for a binary read-out. A charge under another name is refused.
bool has_adc(const io::DatasetReader& input);

io::Schema pixels_schema(bool with_adc);
io::Schema pixel_hit_schema();

/// `Row` is a HitRow, or derives from one.
template <class Row = HitRow>
io::RecordLayout<Row> hits_layout() {
  return io::RecordLayout<Row>("hits")
      .column("event", &HitRow::event)
      .column("hit", &HitRow::hit)
      .column("x", &HitRow::x)
      .column("y", &HitRow::y)
      .column("z", &HitRow::z)
      .column("module", &HitRow::module)
      .column("var_u", &HitRow::var_u)
      .column("var_v", &HitRow::var_v)
      .column("charge", &HitRow::charge)
      .column("size_u", &HitRow::size_u)
      .column("size_v", &HitRow::size_v);
}

/// `Row` is a Module, or derives from one.
template <class Row = Module>
io::RecordLayout<Row> modules_layout() {
  return io::RecordLayout<Row>("modules")
      .column("module", &Module::module)
      .column("sensor", &Module::sensor)
      .column("centre", &Module::centre)
      .column("u", &Module::u)
      .column("v", &Module::v)
      .template optional<float>("lorentz_u", &Module::lorentz_u)
      .template optional<float>("lorentz_v", &Module::lorentz_v)
      .template optional<float>("gain", &Module::gain)
      .template optional<float>("pedestal", &Module::pedestal);
}

io::RecordLayout<Gain> gains_layout();

/// With every optional column, and errors that are not arrays.
io::Schema sensors_schema();
/// The sensors leave no member empty, and all have as many errors.
io::Table sensors_table(std::vector<Sensor> sensors);

Conditions read_conditions(const io::DatasetReader& dataset);
Parameters read_parameters(io::Config& config);

}  // namespace kreco::pixels
