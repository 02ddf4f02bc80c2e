#include "kreco/candidates/parameters.hpp"

#include "kreco/core/errors.hpp"

namespace kreco::candidates {

void check(const Parameters& parameters) {
  require_finite("candidates.field", parameters.field);
  if (parameters.field == 0.0f) throw ParameterError("candidates.field", "must not be 0: the cuts on pt depend on it");
  for (const float coordinate : parameters.beam_spot) require_finite("candidates.beam_spot", coordinate);
  require_at_least("candidates.min_hits", parameters.min_hits, 3);
  require_positive("candidates.z0_max", parameters.z0_max);
  require_at_least("candidates.doublet_pt_min", parameters.doublet_pt_min, 0.0f);
  require_at_least("candidates.triplet_pt_min", parameters.triplet_pt_min, 0.0f);
  require_positive("candidates.fishbone_cos2", parameters.fishbone_cos2);
  require_within("candidates.fishbone_cos2", parameters.fishbone_cos2, 0.0f, 1.0f);
  if (parameters.combinations_max == 0)
    throw ParameterError("candidates.combinations_max", "must be at least 1, not 0");
}

}  // namespace kreco::candidates
