#include "kreco/clusters/stage/tables.hpp"

#include "kreco/core/io/columns.hpp"
#include "kreco/core/io/conditions.hpp"
#include "kreco/core/io/records.hpp"

namespace kreco::clusters {
namespace {

using io::Type;

/// All columns but `neighbours`, whose width varies.
auto cells_layout(const std::string& table, const Conditions& conditions) {
  auto layout = io::RecordLayout<Channel>(table)
                    .column("channel", &Channel::channel)
                    .optional("layer", &Channel::layer)
                    .optional("depth", &Channel::depth)
                    .column("x", &Channel::x)
                    .column("y", &Channel::y)
                    .column("z", &Channel::z);
  if (conditions.has_thresholds) layout.column("threshold", &Channel::threshold);
  if (conditions.has_seed_thresholds) layout.column("seed_threshold", &Channel::seed_threshold);
  return layout;
}

/// A table wider than ours may have its corners anywhere after the sides.
void take_neighbours(std::span<const std::int64_t> given, Channel& cell, const std::string& location, std::size_t row) {
  std::copy_n(given.begin(), std::min(given.size(), cell.neighbours.size()), cell.neighbours.begin());
  for (std::size_t slot = neighbour_count; slot < given.size(); ++slot) {
    if (given[slot] == no_neighbour) continue;
    auto* const vacant = std::find(cell.neighbours.begin() + side_count, cell.neighbours.end(), no_neighbour);
    if (vacant == cell.neighbours.end()) {
      throw RowError(location, row, "neighbours_" + std::to_string(slot),
                     "channel " + std::to_string(cell.channel) + " has more than four neighbours at its corners");
    }
    *vacant = given[slot];
  }
}

Conditions read_channels(const io::DatasetReader& dataset, const std::string& table, int slots) {
  const io::Schema all = cells_layout(table, {{}, true, true}).schema();
  Conditions conditions{{},
                        io::has_optional_column(dataset, all, "threshold"),
                        io::has_optional_column(dataset, all, "seed_threshold"),
                        slots == hexagon_sides};
  const auto layout = cells_layout(table, conditions);
  io::Schema schema = layout.schema();
  if (slots > 0) schema.fields.push_back({"neighbours", Type::int64, slots});
  const io::Table rows = dataset.read_all(schema);
  conditions.channels = layout.to_records(rows);
  if (slots == 0) return conditions;
  const std::string location = dataset.location(table);
  const auto neighbours = rows.column<std::int64_t>("neighbours");
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    take_neighbours(neighbours.subspan(row * slots, slots), conditions.channels[row], location, row);
  }
  return conditions;
}

void read_layer(io::Config& config, const std::string& section, LayerParameters& layer) {
  config.read(section + "threshold", layer.threshold);
  config.read(section + "seed_threshold", layer.seed_threshold);
  config.read(section + "seed_pt", layer.seed_pt);
  config.read(section + "log_weight_scale", layer.log_weight_scale);
}

}  // namespace

Timing timing_of(const io::DatasetReader& input) {
  const io::Schema all = rechits_schema(Timing::time_and_error);
  if (!io::has_optional_column(input, all, "time")) return Timing::none;
  return io::has_optional_column(input, all, "time_error") ? Timing::time_and_error : Timing::time;
}

io::Schema rechits_schema(Timing timing) {
  // A wide channel makes any number, even a negative one, a hit that `bad_hits` decides on.
  io::Schema schema{"rechits", {io::event_field(), {"channel", Type::int64}, {"energy", Type::float32}}, {"channel"}};
  if (timing != Timing::none) schema.fields.push_back({"time", Type::float32});
  if (timing == Timing::time_and_error) schema.fields.push_back({"time_error", Type::float32});
  return schema;
}

io::Schema clusters_schema(Timing timing) {
  io::Schema schema{"clusters",
                    {io::event_field(),
                     {"cluster", Type::int32},
                     {"seed_channel", Type::int32},
                     {"topo", Type::int32},
                     {"energy", Type::float32},
                     {"x", Type::float32},
                     {"y", Type::float32},
                     {"z", Type::float32},
                     {"eta", Type::float32},
                     {"phi", Type::float32},
                     {"n_hits", Type::int32}}};
  if (timing != Timing::none) schema.fields.push_back({"time", Type::float32});
  return schema;
}

io::Schema fractions_schema() {
  return {"fractions",
          {io::event_field(), {"cluster", Type::int32}, {"channel", Type::int32}, {"fraction", Type::float32}}};
}

Preset read_preset(io::Config& config) {
  Preset preset = Preset::hcal;
  config.read("clusters.preset", preset, {"hcal", "ecal"});
  return preset;
}

Parameters read_parameters(io::Config& config) {
  Parameters parameters = defaults_of(read_preset(config));
  read_layer(config, "clusters.barrel.", parameters.barrel);
  read_layer(config, "clusters.endcap.", parameters.endcap);
  config.read("clusters.seed_neighbours", parameters.seed_neighbours);
  config.read("clusters.topo_neighbours", parameters.topo_neighbours);
  config.read("clusters.position_neighbours", parameters.position_neighbours);
  config.read("clusters.shower_sigma", parameters.shower_sigma);
  config.read("clusters.max_iterations", parameters.max_iterations);
  config.read("clusters.stop_tolerance", parameters.stop_tolerance);
  config.read("clusters.min_fraction", parameters.min_fraction);
  config.read("clusters.min_weight", parameters.min_weight);
  config.read("clusters.bad_hits", parameters.bad_hits, {"error", "skip"});
  check(parameters);
  return parameters;
}

Conditions read_conditions(const io::DatasetReader& dataset) {
  io::require_conditions(dataset, "channels");
  const int slots = io::array_width(dataset, "channels", "neighbours");
  if (slots == 0) {
    throw InputError(dataset.location("channels") +
                     ": column neighbours_0 is missing. kreco derive clusters finds the neighbours from x, y and z");
  }
  return read_channels(dataset, "channels", slots);
}

Conditions read_cells(const io::DatasetReader& dataset, const std::string& table) {
  return read_channels(dataset, table, 0);
}

io::Table channels_table(const Conditions& conditions) {
  const io::Table cells = cells_layout("channels", conditions).to_table(conditions.channels);
  const int slots = conditions.is_hexagonal ? hexagon_sides : neighbour_count;
  io::Table table = io::with_more_columns(cells, {{"neighbours", Type::int64, slots}});
  auto next = table.column<std::int64_t>("neighbours").begin();
  for (const Channel& cell : conditions.channels) next = std::copy_n(cell.neighbours.begin(), slots, next);
  return table;
}

}  // namespace kreco::clusters
