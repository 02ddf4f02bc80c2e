#include "kreco/candidates/stage/tables.hpp"

#include "kreco/core/io/conditions.hpp"

namespace kreco::candidates {

using io::Type;

io::Schema hits_schema() {
  return {"hits",
          {io::event_field(),
           {"hit", Type::int32},
           {"x", Type::float32},
           {"y", Type::float32},
           {"z", Type::float32},
           {"module", Type::int32},
           {"var_u", Type::float32},
           {"var_v", Type::float32},
           {"cov", Type::float32, 6},
           {"size_v", Type::float32}},
          {"hit"}};
}

io::Schema links_schema() {
  return {"candidates",
          {io::event_field(),
           {"track", Type::int32},
           {"hit", Type::int32},
           {"order", Type::int32},
           {"shared", Type::int32}}};
}

io::Schema skipped_events_schema() { return {"skipped_events", {io::event_field()}}; }

io::RecordLayout<Module> modules_layout() {
  return io::RecordLayout<Module>("modules").column("module", &Module::module).column("layer", &Module::layer);
}

io::RecordLayout<Layer> layers_layout() {
  return io::RecordLayout<Layer>("layers")
      .column("layer", &Layer::layer)
      .column("rz_tolerance", &Layer::rz_tolerance)
      .column("d0_max", &Layer::d0_max);
}

io::RecordLayout<LayerPair> pair_windows_layout() {
  auto layout = io::RecordLayout<LayerPair>("layer_pairs")
                    .column("inner", &LayerPair::inner)
                    .column("outer", &LayerPair::outer)
                    .optional("start", &LayerPair::start)
                    .column("phi_max", &LayerPair::phi_max);
  for (const Window& window : pair_windows) {
    layout.optional(std::string(window.name) + "_min", window.min)
        .optional(std::string(window.name) + "_max", window.max);
  }
  return layout.optional("dr_max", &LayerPair::dr_max);
}

io::RecordLayout<LayerPair> layer_pairs_layout() {
  return pair_windows_layout()
      .optional("size_min", &LayerPair::size_min)
      .optional("size_step_max", &LayerPair::size_step_max)
      .optional("size_slope", &LayerPair::size_slope)
      .optional("size_miss_max", &LayerPair::size_miss_max);
}

Conditions read_conditions(const io::DatasetReader& dataset) {
  io::require_conditions(dataset, "modules");
  for (const char* table : {"layers", "layer_pairs"}) {
    io::require_conditions(dataset, table, ". kreco derive candidates learns it from events with truth");
  }
  return {io::read_records(dataset, modules_layout()), io::read_records(dataset, layers_layout()),
          io::read_records(dataset, layer_pairs_layout())};
}

Section read_section(io::Config& config) {
  Section section;
  auto& [parameters, derive] = section;
  config.read("candidates.field", parameters.field);
  config.read("candidates.beam_spot", parameters.beam_spot);
  config.read("candidates.min_hits", parameters.min_hits);
  config.read("candidates.z0_max", parameters.z0_max);
  config.read("candidates.doublet_pt_min", parameters.doublet_pt_min);
  config.read("candidates.triplet_pt_min", parameters.triplet_pt_min);
  config.read("candidates.fishbone", parameters.fishbone);
  config.read("candidates.fishbone_cos2", parameters.fishbone_cos2);
  config.read("candidates.combinations_max", parameters.combinations_max);
  config.read("candidates.over_limit", parameters.over_limit, {"fail", "skip"});
  config.read("candidates.derive.share_min", derive.share_min);
  config.read("candidates.derive.tail", derive.tail);
  check(parameters);
  require_within("candidates.derive.share_min", derive.share_min, 0.0f, 1.0f);
  require_at_least("candidates.derive.tail", derive.tail, 0.0f);
  if (derive.tail >= 0.5f)
    throw ParameterError("candidates.derive.tail", "must be below 0.5, not " + to_text(derive.tail));
  return section;
}

}  // namespace kreco::candidates
