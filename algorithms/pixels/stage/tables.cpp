#include "kreco/pixels/stage/tables.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/io/text.hpp"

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

/// An array's entries count from 0 with no gap, so any other would not be read.
void refuse_stray_entries(const io::DatasetReader& dataset, const std::string& table, const std::string& array) {
  const int width = dataset.width_of(table, array);
  const std::vector<std::string> columns = dataset.columns(table);
  const auto is_entry = [&](const std::string& column) {
    const std::string name = io::lower_case(column);
    return name.starts_with(array + "_") && name.find_first_not_of("0123456789", array.size() + 1) == std::string::npos;
  };
  const auto entries = std::ranges::count_if(columns, is_entry);
  const bool has_whole = std::ranges::count(columns, array, io::lower_case) > 0;
  if (entries == 0 || (entries == width && !has_whole)) return;
  throw InputError(fmt::format("{0}: give {1} as one column, or as {1}_0, {1}_1 and so on with no gap",
                               dataset.location(table), array));
}

/// A calibration in a table where it is not looked for would be lost.
void refuse_misplaced(const io::DatasetReader& dataset, const std::string& wrong, const std::string& right,
                      std::initializer_list<const char*> columns) {
  for (const char* column : columns) {
    if (dataset.width_of(wrong, column) == 0 || dataset.width_of(right, column) > 0) continue;
    throw InputError(
        fmt::format("{}: column {} is read from the table {}. Move it there", dataset.location(wrong), column, right));
  }
}

}  // namespace

bool has_adc(const io::DatasetReader& input) {
  if (io::has_optional_column(input, pixels_schema(true), "adc")) return true;
  if (!input.has("pixels")) return false;
  for (const std::string& column : input.columns("pixels")) {
    const std::string name = io::lower_case(column);
    if (!name.starts_with("adc") && name != "tot" && name != "charge" && name != "signal" && name != "amplitude")
      continue;
    throw InputError(
        fmt::format("{}: there is no column adc, but there is {}. If that is the pixels' charge, name it adc. For a "
                    "binary read-out, drop it",
                    input.location("pixels"), io::quote(column)));
  }
  return false;
}

io::Schema pixels_schema(bool with_adc) {
  io::Schema schema = pixel_schema("pixels", with_adc ? "adc" : nullptr);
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
  for (const char* array : {"error_u", "error_v"}) refuse_stray_entries(dataset, "sensors", array);
  refuse_misplaced(dataset, "sensors", "modules", {"gain", "pedestal", "lorentz_u", "lorentz_v"});
  refuse_misplaced(dataset, "modules", "sensors",
                   {"error_u", "error_v", "charge_scale", "charge_offset", "pixel_charge_min", "cluster_charge_min"});
  if (dataset.width_of("gains", "row") > 0 && dataset.width_of("gains", "block") == 0) {
    throw InputError(
        dataset.location("gains") +
        ": column row would be ignored. For a gain for each pixel, name it block, and set gain_rows to 1 in sensors");
  }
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
