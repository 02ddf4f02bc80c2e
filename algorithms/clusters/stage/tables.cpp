#include "kreco/clusters/stage/tables.hpp"

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/io/records.hpp"

namespace kreco::clusters {
namespace {

using io::Type;

auto channels_layout(const Conditions& conditions) {
  auto layout = io::RecordLayout<Channel>("channels")
                    .column("channel", &Channel::channel)
                    .column("layer", &Channel::layer)
                    .column("depth", &Channel::depth)
                    .column("x", &Channel::x)
                    .column("y", &Channel::y)
                    .column("z", &Channel::z)
                    .column("neighbours", &Channel::neighbours);
  if (conditions.has_thresholds) layout.column("threshold", &Channel::threshold);
  if (conditions.has_seed_thresholds) layout.column("seed_threshold", &Channel::seed_threshold);
  return layout;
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
  const io::Schema all = channels_layout({{}, true, true}).schema();
  Conditions conditions{
      {}, io::has_optional_column(dataset, all, "threshold"), io::has_optional_column(dataset, all, "seed_threshold")};
  const auto layout = channels_layout(conditions);
  conditions.channels = io::read_records(dataset, layout);
  return conditions;
}

io::Table channels_table(const Conditions& conditions) {
  return channels_layout(conditions).to_table(conditions.channels);
}

}  // namespace kreco::clusters
