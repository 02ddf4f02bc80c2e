#include "kreco/ecal/parameters.hpp"

#include <algorithm>
#include <numeric>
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
  require_at_least(section + "time_constant_term", region.time_constant_term.value_or(0.0f), 0.0f);
  require_at_least(section + "time_noise_term", region.time_noise_term, 0.0f);
  for (const float sigmas : region.out_of_time_sigmas) require_at_least(section + "out_of_time_sigmas", sigmas, 0.0f);
  require_at_least(section + "out_of_time_threshold", region.out_of_time_threshold, 0.0f);
  check_limits(section + "laser_limits", region.laser_limits);
}

void check_crossings(const std::vector<int>& crossings) {
  const std::string key = "ecal.active_bx";
  std::set<int> seen;
  for (const int crossing : crossings) {
    if (!seen.insert(crossing).second) throw ParameterError(key, "repeats crossing " + std::to_string(crossing));
  }
  if (!seen.empty() && !seen.contains(0)) throw ParameterError(key, "must hold crossing 0");
}

void check_sampling(const FrontEnd& front_end) {
  require_positive("ecal.sample_period", front_end.sample_period);
  require_at_least("ecal.peak_sample", front_end.peak_sample, 0);
  require_at_least("ecal.bunch_samples", front_end.bunch_samples, 0);
  if (front_end.polarity != 1 && front_end.polarity != -1) {
    throw ParameterError("ecal.polarity", "must be 1 or -1, not " + std::to_string(front_end.polarity));
  }
  if (!front_end.adc_limits) return;
  const auto [lowest, highest] = *front_end.adc_limits;
  for (const float limit : {lowest, highest}) require_finite("ecal.adc_limits", limit);
  if (lowest >= highest) throw ParameterError("ecal.adc_limits", "must give the lower limit first");
}

}  // namespace

TimeMethod Parameters::chosen_time_method() const {
  if (time_method != TimeMethod::automatic) return time_method;
  return front_end.has_cms_frames() ? TimeMethod::ratio : TimeMethod::template_fit;
}

std::vector<int> Parameters::active_crossings() const {
  std::vector<int> crossings = active_bx;
  if (crossings.empty()) {
    crossings.resize(front_end.crossings());
    std::iota(crossings.begin(), crossings.end(), front_end.first_crossing());
  }
  std::ranges::sort(crossings);
  return crossings;
}

float Parameters::constant_term(int region_number) const {
  const float of_cms = region_number == 0 ? 0.6f : 1.0f;
  return region(region_number).time_constant_term.value_or(chosen_time_method() == TimeMethod::ratio ? of_cms : 0.0f);
}

bool Parameters::uses_peak_sample(int region_number) const {
  // The peak sample answers a slew limit of CMS's amplifier, and holds only for a beam that is locked to the clock.
  return region(region_number).gain_switch_max_sample.value_or(region_number == 0 && front_end.has_cms_frames());
}

void check(const Parameters& parameters) {
  check_keys(parameters);
  const FrontEnd& front_end = parameters.front_end;
  const std::string samples = std::to_string(front_end.samples);
  if (front_end.samples < fewest_samples || front_end.samples > most_samples) {
    throw InputError("digis, column adc: a frame must have from 3 to 64 samples, not " + samples);
  }
  if (front_end.peak_sample >= front_end.samples) {
    throw ParameterError("ecal.peak_sample", "must be below the frame's " + samples + " samples, not " +
                                                 std::to_string(front_end.peak_sample));
  }
  for (const int crossing : parameters.active_bx) {
    if (crossing >= front_end.first_crossing() && crossing <= front_end.last_crossing()) continue;
    throw ParameterError("ecal.active_bx", "must hold crossings from " + std::to_string(front_end.first_crossing()) +
                                               " to " + std::to_string(front_end.last_crossing()) + ", not " +
                                               std::to_string(crossing));
  }
  if (parameters.time_method == TimeMethod::ratio && !front_end.has_cms_frames()) {
    throw ParameterError("ecal.time_method",
                         "cannot be ratio, whose constants hold only for CMS's frames: 10 samples of 25 ns with column "
                         "gain, positive, peaking on sample 5, and no adc_limits. Use template");
  }
}

void check_keys(const Parameters& parameters) {
  check_sampling(parameters.front_end);
  check_crossings(parameters.active_bx);
  require_at_least("ecal.max_iterations", parameters.max_iterations, 1);
  require_at_least("ecal.chi2_tolerance", parameters.chi2_tolerance, 0.0f);
  require_at_least("ecal.saturated_amplitude", parameters.saturated_amplitude, 0.0f);
  check_region("ecal.barrel.", parameters.barrel);
  check_region("ecal.endcap.", parameters.endcap);
}

}  // namespace kreco::ecal
