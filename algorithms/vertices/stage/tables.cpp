#include "kreco/vertices/stage/tables.hpp"

namespace kreco::vertices {

using io::Type;

io::Schema tracks_schema() {
  return {"tracks",
          {io::event_field(),
           {"track", Type::int32},
           {"z0", Type::float32},
           {"z0_error", Type::float32},
           {"pt", Type::float32},
           {"n_hits", Type::int32, 1, passes_any_cut},
           {"quality", Type::int32, 1, passes_any_cut}},
          {"track"}};
}

io::Schema vertices_schema() {
  return {"vertices",
          {io::event_field(),
           {"vertex", Type::int32},
           {"z", Type::float32},
           {"z_error", Type::float32},
           {"chi2", Type::float32},
           {"ndof", Type::int32},
           {"n_tracks", Type::int32},
           {"sum_pt2", Type::float32}}};
}

io::Schema track_vertex_schema() {
  return {"track_vertex", {io::event_field(), {"track", Type::int32}, {"vertex", Type::int32}}};
}

Parameters read_parameters(io::Config& config) {
  Parameters parameters;
  config.read("vertices.min_hits", parameters.min_hits);
  config.read("vertices.min_quality", parameters.min_quality);
  config.read("vertices.pt_min", parameters.pt_min);
  config.read("vertices.pt_max", parameters.pt_max);
  config.read("vertices.clusterizer", parameters.clusterizer, {"density", "dbscan", "iterative", "mixture"});
  config.read("vertices.eps", parameters.eps);
  config.read("vertices.min_neighbours", parameters.min_neighbours);
  config.read("vertices.core_error_max", parameters.core_error_max);
  config.read("vertices.pair_chi2_max", parameters.pair_chi2_max);
  config.read("vertices.first_fit_chi2_max", parameters.first_fit_chi2_max);
  config.read("vertices.split", parameters.split);
  config.read("vertices.split_min_ndof", parameters.split_min_ndof);
  config.read("vertices.split_chi2_per_ndof", parameters.split_chi2_per_ndof);
  config.read("vertices.split_max_rounds", parameters.split_max_rounds);
  config.read("vertices.split_min_separation", parameters.split_min_separation);
  config.read("vertices.final_fit_chi2_max", parameters.final_fit_chi2_max);
  config.read("vertices.min_tracks", parameters.min_tracks);
  config.read("vertices.error_scale_floor", parameters.error_scale_floor);
  config.read("vertices.mixture_error_max", parameters.mixture_error_max);
  config.read("vertices.mixture_reach", parameters.mixture_reach);
  config.read("vertices.mixture_merge_odds", parameters.mixture_merge_odds);
  config.read("vertices.mixture_drop_odds", parameters.mixture_drop_odds);
  config.read("vertices.mixture_share_min", parameters.mixture_share_min);
  check(parameters);
  return parameters;
}

}  // namespace kreco::vertices
