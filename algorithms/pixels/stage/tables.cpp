#include "kreco/pixels/stage/tables.hpp"

#include <algorithm>

#include "kreco/core/io/conditions.hpp"

namespace kreco::pixels {
namespace {

using io::Type;

constexpr std::array required_of_sensors{"sensor", "rows", "columns", "pitch_u", "pitch_v", "thickness"};

/// Calls visit(column, member) for each column of `sensors`. A RecordLayout would not do: some defaults depend on other
/// columns, and the errors have any width.
template <class Visit>
void for_each_column(Sensor& sensor, const Visit& visit) {
  const auto visit_axis = [&](SensorAxis& axis, const std::string& pixels, const std::string& suffix) {
    visit(pixels, axis.pixels);
    visit("pitch" + suffix, axis.pitch);
    visit("chip_" + pixels, axis.chip_pixels);
    visit("border" + suffix, axis.border);
    visit("outer" + suffix, axis.outer);
    visit("error" + suffix, axis.errors);
    visit("edge_error" + suffix, axis.edge_error);
    visit("big_error" + suffix, axis.big_error);
  };
  visit("sensor", sensor.sensor);
  visit_axis(sensor.u, "rows", "_u");
  visit_axis(sensor.v, "columns", "_v");
  visit("thickness", sensor.thickness);
  visit("gain_rows", sensor.gain_rows);
  visit("kink", sensor.kink);
  visit("kink_slope", sensor.kink_slope);
  visit("charge_scale", sensor.charge_scale);
  visit("charge_offset", sensor.charge_offset);
  visit("pixel_charge_min", sensor.pixel_charge_min);
  visit("cluster_charge_min", sensor.cluster_charge_min);
}

/// A member as a row's entries in its column. One that is empty first takes `width` of them.
template <class T>
std::span<T> entries_of(T& member, int /*width*/) {
  return {&member, 1};
}

std::span<int> entries_of(std::optional<int>& member, int /*width*/) {
  return {member ? &*member : &member.emplace(), 1};
}

std::span<float> entries_of(std::vector<float>& member, int width) {
  if (member.empty()) member.resize(width);
  return member;
}

io::Schema schema_for(Sensor sample) {
  io::Schema schema{"sensors", {}};
  for_each_column(sample, [&](const std::string& name, auto& member) {
    const std::span entries = entries_of(member, 1);
    schema.fields.push_back(
        {name, io::type_of<typename decltype(entries)::value_type>(), static_cast<int>(entries.size())});
  });
  return schema;
}

/// Calls copy(a member's entries, those of its cell) for each cell that the table has.
template <class Copy>
void for_each_cell(std::vector<Sensor>& sensors, io::Table& table, const Copy& copy) {
  for (std::size_t row = 0; row < sensors.size(); ++row) {
    for_each_column(sensors[row], [&](const std::string& name, auto& member) {
      const io::Field* const field = table.schema().find(name);
      if (field == nullptr) return;
      const std::span entries = entries_of(member, field->width);
      copy(entries,
           table.column<typename decltype(entries)::value_type>(name).subspan(row * field->width, field->width));
    });
  }
}

std::vector<Sensor> read_sensors(const io::DatasetReader& dataset) {
  const io::Schema known = sensors_schema();
  io::Schema given{known.name, {}};
  for (io::Field field : known.fields) {
    const bool is_required = std::ranges::count(required_of_sensors, field.name) > 0;
    if (!is_required && !io::has_optional_column(dataset, known, field.name)) continue;
    if (field.name.starts_with("error_")) field.width = dataset.width_of(known.name, field.name);
    given.fields.push_back(field);
  }
  io::Table table = dataset.read_all(given);
  std::vector<Sensor> sensors(table.rows());
  for_each_cell(sensors, table, [](auto member, auto cell) { std::ranges::copy(cell, member.begin()); });
  return sensors;
}

io::Schema pixel_schema(const char* table, const char* last_column) {
  io::Schema schema{table, {io::event_field(), {"module", Type::int32}, {"row", Type::int32}, {"column", Type::int32}}};
  if (last_column != nullptr) schema.fields.push_back({last_column, Type::int32});
  return schema;
}

}  // namespace

io::Schema pixels_schema(bool has_adc) {
  io::Schema schema = pixel_schema("pixels", has_adc ? "adc" : nullptr);
  schema.unique = {"module", "row", "column"};
  return schema;
}

io::Schema pixel_hit_schema() { return pixel_schema("pixel_hit", "hit"); }

io::RecordLayout<Gain> gains_layout() {
  return io::RecordLayout<Gain>("gains")
      .column("module", &Gain::module)
      .column("column", &Gain::column)
      .optional("block", &Gain::block)
      .column("gain", &Gain::gain)
      .column("pedestal", &Gain::pedestal);
}

io::Schema sensors_schema() { return schema_for({}); }

io::Table sensors_table(std::vector<Sensor> sensors) {
  io::Table table(schema_for(sensors.at(0)));
  table.resize(sensors.size());
  for_each_cell(sensors, table, [](auto member, auto cell) { std::ranges::copy(member, cell.begin()); });
  return table;
}

Conditions read_conditions(const io::DatasetReader& dataset) {
  io::require_conditions(dataset, "modules");
  io::require_conditions(dataset, "sensors");
  Conditions conditions{read_sensors(dataset), io::read_records(dataset, modules_layout())};
  if (io::has_optional_table(dataset, "gains")) conditions.gains = io::read_records(dataset, gains_layout());
  return conditions;
}

Parameters read_parameters(io::Config& config) {
  Parameters parameters;
  config.read("pixels.estimator", parameters.estimator, {"generic", "centroid"});
  config.read("pixels.origin", parameters.origin);
  config.read("pixels.duplicates", parameters.duplicates, {"sum", "drop"});
  config.read("pixels.bad_pixels", parameters.bad_pixels, {"refuse", "drop"});
  config.read("pixels.links", parameters.links);
  check(parameters);
  return parameters;
}

}  // namespace kreco::pixels
