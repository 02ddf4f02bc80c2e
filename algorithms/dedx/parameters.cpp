#include "kreco/dedx/parameters.hpp"

#include "kreco/core/errors.hpp"

namespace kreco::dedx {

void check(const Parameters& parameters) {
  require_within("dedx.truncate_high", parameters.truncate_high, 1, 128);
  require_within("dedx.truncate_low", parameters.truncate_low, 0, parameters.truncate_high - 1);
  require_finite("dedx.default_threshold", parameters.default_threshold);
  require_positive("dedx.gain_max", parameters.gain_max);
  require_positive("dedx.residual_gain_max", parameters.residual_gain_max);
  require_within("dedx.residual_gain_min", parameters.residual_gain_min, 0, parameters.residual_gain_max);
}

}  // namespace kreco::dedx
