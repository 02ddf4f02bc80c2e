#include "kreco/ecal/parameters.hpp"

#include <set>
#include <string>

#include "kreco/core/errors.hpp"

namespace kreco::ecal {
namespace {

void check_limits(const std::string& key, const std::array<float, 2>& limits) {
  for (const float limit : limits) require_at_least(key, limit, 0.0f);
  if (limits[0] > limits[1]) throw ParameterError(key, "must give the lower limit first");
}

void check_region(const std::string& section, const RegionParameters& region) {
  require_positive(section + "adc_to_gev", region.adc_to_gev);
  require_at_least(section + "pedestal_uncertainty", region.pedestal_uncertainty, 0.0f);
  require_positive(section + "alpha", region.alpha);
  require_positive(section + "beta", region.beta);
  for (const float coefficient : region.time_polynomial) require_finite(section + "time_polynomial", coefficient);
  check_limits(section + "ratio_limits", region.ratio_limits);
  require_finite(section + "time_offset", region.time_offset);
  require_at_least(section + "time_constant_term", region.time_constant_term, 0.0f);
  require_at_least(section + "time_noise_term", region.time_noise_term, 0.0f);
  for (const float sigmas : region.out_of_time_sigmas) require_at_least(section + "out_of_time_sigmas", sigmas, 0.0f);
  require_at_least(section + "out_of_time_threshold", region.out_of_time_threshold, 0.0f);
  check_limits(section + "laser_limits", region.laser_limits);
}

void check_crossings(const std::vector<int>& crossings) {
  const std::string key = "ecal.active_bx";
  std::set<int> seen;
  for (const int crossing : crossings) {
    const std::string number = std::to_string(crossing);
    if (crossing < -in_time || crossing >= pulse_count - in_time) {
      throw ParameterError(key, "must hold crossings from -5 to 4, not " + number);
    }
    if (!seen.insert(crossing).second) throw ParameterError(key, "repeats crossing " + number);
  }
  if (!seen.contains(0)) throw ParameterError(key, "must hold crossing 0");
}

}  // namespace

void check(const Parameters& parameters) {
  check_crossings(parameters.active_bx);
  require_at_least("ecal.max_iterations", parameters.max_iterations, 1);
  require_at_least("ecal.chi2_tolerance", parameters.chi2_tolerance, 0.0f);
  require_at_least("ecal.saturated_amplitude", parameters.saturated_amplitude, 0.0f);
  check_region("ecal.barrel.", parameters.barrel);
  check_region("ecal.endcap.", parameters.endcap);
}

}  // namespace kreco::ecal
