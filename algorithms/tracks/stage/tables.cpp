#include "kreco/tracks/stage/tables.hpp"

#include "kreco/core/errors.hpp"

namespace kreco::tracks {
namespace {

using io::Type;

void add_columns(io::Schema& schema, Type type, std::initializer_list<const char*> names) {
  for (const char* name : names) schema.fields.push_back({name, type});
}

void read_region(io::Config& config, const std::string& prefix, Region& region) {
  config.read(prefix + "pt_min", region.pt_min);
  config.read(prefix + "d0_max", region.d0_max);
  config.read(prefix + "z0_max", region.z0_max);
}

}  // namespace

io::Schema hits_schema(ErrorForm form, bool with_module) {
  io::Schema schema{"hits", {io::event_field(), {"hit", Type::int32}}, {"hit"}};
  add_columns(schema, Type::float32, {"x", "y", "z"});
  if (form == ErrorForm::global || form == ErrorForm::either) schema.fields.push_back({"cov", Type::float32, 6});
  if (with_module) add_columns(schema, Type::int32, {"module"});
  if (form == ErrorForm::local || form == ErrorForm::either) add_columns(schema, Type::float32, {"var_u", "var_v"});
  return schema;
}

io::Schema candidates_schema(bool with_shared) {
  io::Schema schema{"candidates", {io::event_field()}, {"track", "order"}};
  add_columns(schema, Type::int32, {"track", "hit", "order"});
  if (with_shared) add_columns(schema, Type::int32, {"shared"});
  return schema;
}

io::Schema tracks_schema(bool with_cleaned) {
  io::Schema schema{"tracks", {io::event_field()}};
  add_columns(schema, Type::int32, {"track", "n_hits", "status", "quality"});
  add_columns(schema, Type::float32, {"phi", "d0", "q_over_pt", "cot_theta", "z0"});
  schema.fields.push_back({"cov", Type::float32, 15});
  add_columns(schema, Type::float32, {"z0_error", "pt", "eta", "chi2_ndof"});
  if (with_cleaned) add_columns(schema, Type::int32, {"cleaned"});
  return schema;
}

io::RecordLayout<ModuleVariances> module_variances_layout() {
  return io::RecordLayout<ModuleVariances>("modules")
      .column("module", &ModuleVariances::module)
      .column("var_u", &Variances::var_u)
      .column("var_v", &Variances::var_v);
}

io::Schema modules_schema() {
  io::Schema schema = modules_layout(true).schema();
  add_columns(schema, Type::float32, {"var_u", "var_v"});
  return schema;
}

Variances read_variances(io::Config& config) {
  Variances common;
  config.read("tracks.var_u", common.var_u);
  config.read("tracks.var_v", common.var_v);
  require_at_least("tracks.var_u", common.var_u, 0.0f);
  require_at_least("tracks.var_v", common.var_v, 0.0f);
  if (common.var_u > 0 && common.var_v == 0) throw ParameterError("tracks.var_u", "needs tracks.var_v too");
  if (common.var_v > 0 && common.var_u == 0) throw ParameterError("tracks.var_v", "needs tracks.var_u too");
  return common;
}

Parameters read_parameters(io::Config& config) {
  Parameters parameters;
  config.read("tracks.method", parameters.method, {"broken_line", "riemann"});
  config.read("tracks.formulas", parameters.formulas, {"corrected", "cms"});
  config.read("tracks.field", parameters.field);
  config.read("tracks.beam_spot", parameters.beam_spot);
  config.read("tracks.fit_n_as_4", parameters.fit_n_as_4);
  config.read("tracks.radiation_length", parameters.radiation_length);
  config.read("tracks.scattering_log", parameters.scattering_log);
  config.read("tracks.scattering_riemann", parameters.scattering_riemann);
  config.read("tracks.scattering_broken_line", parameters.scattering_broken_line);
  config.read("tracks.scattering_pt_max", parameters.scattering_pt_max);
  config.read("tracks.mass", parameters.mass);
  config.read("tracks.beam_pipe_radius", parameters.beam_pipe_radius);
  config.read("tracks.beam_pipe_material", parameters.beam_pipe_material);
  config.read("tracks.chi2_scale", parameters.chi2_scale);
  config.read("tracks.chi2_pt_max", parameters.chi2_pt_max);
  config.read("tracks.chi2_coefficients", parameters.chi2_coefficients);
  read_region(config, "tracks.triplet_", parameters.triplet);
  read_region(config, "tracks.quadruplet_", parameters.quadruplet);
  config.read("tracks.cleaning", parameters.cleaning, {"auto", "none", "cms", "greedy", "likelihood"});
  config.read("tracks.cleaning_triplet_score_max", parameters.cleaning_triplet_score_max);
  config.read("tracks.cleaning_anchor_chi2_max", parameters.cleaning_anchor_chi2_max);
  config.read("tracks.cleaning_anchor_error_max", parameters.cleaning_anchor_error_max);
  check(parameters);
  return parameters;
}

}  // namespace kreco::tracks
