#include "kreco/dedx/stage/stage.hpp"

#include "kreco/dedx/stage/modes.hpp"
#include "kreco/dedx/stage/polynomial_tables.hpp"

namespace kreco::dedx {

std::unique_ptr<Stage> make_stage(io::Config& config) {
  const Settings settings = read_settings(config);
  if (settings.mode == Mode::evaluate) return make_evaluate_stage(settings);
  if (settings.mode == Mode::fit) return make_fit_stage(settings);
  return make_tracks_stage(settings);
}

std::vector<io::Schema> known_tables() {
  std::vector<io::Schema> tables = polynomial_schemas(true);
  tables.insert(tables.end(), {clusters_schema(), dedx_schema(), fit_cells_schema(), values_schema(io::Type::float64)});
  for (const char* x_name : {"x", "x_0"}) tables.push_back(fit_points_schema({x_name}));
  return tables;
}

}  // namespace kreco::dedx
