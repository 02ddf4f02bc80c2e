#include "kreco/vertices/parameters.hpp"

#include "kreco/core/errors.hpp"

namespace kreco::vertices {

void check(const Parameters& parameters) {
  require_at_least("vertices.min_hits", parameters.min_hits, 0);
  require_at_least("vertices.min_quality", parameters.min_quality, 0);
  require_at_least("vertices.pt_min", parameters.pt_min, 0.0f);
  require_positive("vertices.pt_max", parameters.pt_max);
  require_positive("vertices.eps", parameters.eps);
  require_at_least("vertices.min_neighbours", parameters.min_neighbours, 1);
  require_positive("vertices.core_error_max", parameters.core_error_max);
  require_positive("vertices.pair_chi2_max", parameters.pair_chi2_max);
  require_positive("vertices.first_fit_chi2_max", parameters.first_fit_chi2_max);
  require_at_least("vertices.split_min_ndof", parameters.split_min_ndof, 1);
  require_at_least("vertices.split_chi2_per_ndof", parameters.split_chi2_per_ndof, 0.0f);
  require_at_least("vertices.split_max_rounds", parameters.split_max_rounds, 1);
  require_at_least("vertices.split_min_separation", parameters.split_min_separation, 0.0f);
  require_positive("vertices.final_fit_chi2_max", parameters.final_fit_chi2_max);
  require_at_least("vertices.min_tracks", parameters.min_tracks, 1);
  require_at_least("vertices.error_scale_floor", parameters.error_scale_floor, 0.0f);
  require_within("vertices.mixture_error_max", parameters.mixture_error_max, least_z_error, largest_z_error);
  require_within("vertices.mixture_reach", parameters.mixture_reach, least_z_error, largest_z);
  require_finite("vertices.mixture_merge_odds", parameters.mixture_merge_odds);
  require_finite("vertices.mixture_drop_odds", parameters.mixture_drop_odds);
  require_within("vertices.mixture_share_min", parameters.mixture_share_min, 0.0f, 1.0f);
}

}  // namespace kreco::vertices
