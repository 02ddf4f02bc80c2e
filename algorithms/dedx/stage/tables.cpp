#include "kreco/dedx/stage/tables.hpp"

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/io/parts.hpp"
#include "kreco/core/io/records.hpp"
#include "kreco/dedx/stage/polynomial_tables.hpp"

namespace kreco::dedx {
namespace {

using io::Type;

auto pads_layout() {
  return io::RecordLayout<Pad>("pads")
      .column("sector", &Pad::sector)
      .column("row", &Pad::row)
      .column("pad", &Pad::pad)
      .optional("gain", &Pad::gain)
      .optional("residual_gain", &Pad::residual_gain)
      .optional("threshold", &Pad::threshold);
}

auto stack_corrections_layout() {
  return io::RecordLayout<StackCorrection>("stack_corrections")
      .column("sector", &StackCorrection::sector)
      .column("stack", &StackCorrection::stack)
      .column("tot", &StackCorrection::tot)
      .column("max", &StackCorrection::max);
}

void read_topology(const io::DatasetReader& dataset, Conditions& conditions) {
  const std::string location = dataset.location("polynomials");
  io::require_conditions(dataset, "polynomials", ", or set dedx.topology to path_length or none");
  Catalogue catalogue = read_polynomials<double>(dataset, topology_count - 1);
  for (std::uint32_t id = 0; id < topology_count; ++id) {
    const auto place = catalogue.find(id);
    if (!place) {
      throw InputError(location + ": polynomial " + std::to_string(id) +
                       " is missing, and `topology: polynomial` needs ids 0 to 19");
    }
    polynomials::Definition& definition = catalogue.definitions[*place];
    if (definition.shape.dim != topology_dim) {
      throw RowError(location, catalogue.rows[*place], "dim", "must be 5 for `topology: polynomial`");
    }
    if (definition.grid.empty()) {
      conditions.topology_single_error = std::max(conditions.topology_single_error, catalogue.single_errors[*place]);
    }
    conditions.topology.push_back(std::move(definition));
  }
}

}  // namespace

Settings read_settings(io::Config& config) {
  Settings settings;
  Parameters& parameters = settings.parameters;
  config.read("dedx.mode", settings.mode, {"tracks", "evaluate", "fit"});
  config.read("dedx.topology", parameters.topology, {"polynomial", "path_length", "none"});
  config.read("dedx.apply_gain", parameters.apply_gain);
  config.read("dedx.truncate_low", parameters.truncate_low);
  config.read("dedx.truncate_high", parameters.truncate_high);
  config.read("dedx.use_sub_threshold", parameters.use_sub_threshold);
  config.read("dedx.default_threshold", parameters.default_threshold);
  config.read("dedx.gain_max", parameters.gain_max);
  config.read("dedx.residual_gain_min", parameters.residual_gain_min);
  config.read("dedx.residual_gain_max", parameters.residual_gain_max);
  config.read("dedx.precision", settings.precision, {"auto", "single", "double"});
  config.read("dedx.degree", settings.degree);
  config.read("dedx.interaction_only", settings.interaction_only);
  check(parameters);
  require_within("dedx.degree", settings.degree, 0, polynomials::largest_degree);
  return settings;
}

io::Schema clusters_schema() {
  return {"clusters",
          {io::event_field(),
           {"track", Type::uint32},
           {"sector", Type::int32},
           {"row", Type::int32},
           {"pad", Type::float32},
           {"q_tot", Type::float32},
           {"q_max", Type::float32},
           {"snp", Type::float32},
           {"tgl", Type::float32},
           {"z", Type::float32},
           {"rel_time", Type::float32, 1, 0},
           {"sub_threshold", Type::int32, 1, 0}},
          {"track", "row"}};
}

io::Schema dedx_schema() {
  return {"dedx",
          {io::event_field(),
           {"track", Type::uint32},
           {"dedx_tot", Type::float32},
           {"dedx_max", Type::float32},
           {"stack_tot", Type::float32, stack_count},
           {"stack_max", Type::float32, stack_count},
           {"n_clusters", Type::int32, stack_count},
           {"n_sub_threshold", Type::int32, stack_count},
           {"n_rejected", Type::int32}}};
}

Conditions read_conditions(const io::DatasetReader& dataset, const Parameters& parameters) {
  Conditions conditions;
  if (io::has_optional_table(dataset, "pads")) {
    io::Schema schema = pads_layout().schema();
    std::ranges::find(schema.fields, "threshold", &io::Field::name)->fallback = parameters.default_threshold;
    conditions.pads.reserve(sector_count * pads_per_sector);
    io::for_each_part(dataset, schema, [&, layout = pads_layout()](const io::Table& part, std::size_t /*first_row*/) {
      layout.append_records(part, 0, part.rows(), conditions.pads);
    });
  }
  if (io::has_optional_table(dataset, "stack_corrections")) {
    const auto layout = stack_corrections_layout();
    conditions.stack_corrections = io::read_records(dataset, layout);
  }
  if (parameters.topology == Topology::polynomial) read_topology(dataset, conditions);
  return conditions;
}

std::vector<io::Table> conditions_tables(const Conditions& conditions) {
  Catalogue catalogue;
  for (const polynomials::Definition& definition : conditions.topology) catalogue.add(catalogue.ids.size(), definition);
  std::vector<io::Table> tables = polynomial_tables(catalogue);
  tables.push_back(pads_layout().to_table(conditions.pads));
  tables.push_back(stack_corrections_layout().to_table(conditions.stack_corrections));
  return tables;
}

}  // namespace kreco::dedx
