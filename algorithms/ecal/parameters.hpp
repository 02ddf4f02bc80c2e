#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace kreco::ecal {

// CMS's frame.
inline constexpr int sample_count = 10;  ///< in a frame, 25 ns apart
inline constexpr int pulse_count = 10;   ///< pulse p belongs to bunch crossing p - 5
inline constexpr int in_time = 5;        ///< the triggered crossing's pulse, and the sample on which it peaks
inline constexpr int shape_length = 12;
inline constexpr int shape_peak = 2;
inline constexpr int range_count = 3;  ///< gains 12, 6 and 1
inline constexpr int largest_adc = 4095;
inline constexpr int largest_gain_id = 3;
inline constexpr float sample_spacing = 25.0f;  ///< ns

// Any other.
inline constexpr int fewest_samples = 3;
inline constexpr int most_samples = 64;
inline constexpr int longest_shape = 4096;

/// The team kernels, as `launch:` names them.
inline constexpr std::array kernel_names{"minimize", "time"};

/// The bits of a rechit's `flags`, numbered as in CMS.
namespace flag {
inline constexpr std::uint32_t good = 1U << 0;
inline constexpr std::uint32_t poor_reconstruction = 1U << 1;
inline constexpr std::uint32_t out_of_time = 1U << 2;
inline constexpr std::uint32_t poor_calibration = 1U << 5;
inline constexpr std::uint32_t saturated = 1U << 6;
inline constexpr std::uint32_t gain_6 = 1U << 16;
inline constexpr std::uint32_t gain_1 = 1U << 17;
}  // namespace flag

enum class TimeMethod : std::uint8_t { ratio, none, template_fit, automatic };
enum class UnknownChannels : std::uint8_t { error, skip };

/// How a pulse is sampled. The defaults are CMS's.
struct FrontEnd {
  int samples = sample_count;
  bool has_gains = true;
  float sample_period = sample_spacing;
  int peak_sample = in_time;
  int bunch_samples = 1;  ///< 0 for a beam without pile-up
  int polarity = 1;
  std::optional<std::array<float, 2>> adc_limits{};

  /// Such frames come as Digis::adc, and all others as Digis::waveform.
  [[nodiscard]] bool has_cms_frames() const {
    return samples == sample_count && has_gains && sample_period == sample_spacing && peak_sample == in_time &&
           polarity == 1 && !adc_limits;
  }

  // The crossings that peak inside the frame.
  [[nodiscard]] int first_crossing() const { return bunch_samples == 0 ? 0 : -(peak_sample / bunch_samples); }
  [[nodiscard]] int last_crossing() const {
    return bunch_samples == 0 ? 0 : (samples - 1 - peak_sample) / bunch_samples;
  }
  [[nodiscard]] int crossings() const { return last_crossing() - first_crossing() + 1; }
};

struct RegionParameters {
  float adc_to_gev;
  std::optional<bool> gain_switch_max_sample;  ///< see Parameters::uses_peak_sample
  float pedestal_uncertainty;
  float alpha;
  float beta;
  std::array<float, 8> time_polynomial;
  std::array<float, 2> ratio_limits;
  float time_offset;
  std::optional<float> time_constant_term;  ///< see Parameters::constant_term
  float time_noise_term;
  std::array<float, 2> out_of_time_sigmas;
  float out_of_time_threshold;
  std::array<float, 2> laser_limits;
};

/// The `ecal:` section, which docs/ecal.md explains. The defaults are those of CMSSW 14.2.
struct Parameters {
  std::vector<int> active_bx{};  ///< empty for all that peak inside the frame
  int max_iterations = 50;
  float chi2_tolerance = 0.001f;
  float saturated_amplitude = 49140.0f;
  TimeMethod time_method = TimeMethod::automatic;
  bool laser_correction = true;
  UnknownChannels unknown_channels = UnknownChannels::error;

  RegionParameters barrel{
      .adc_to_gev = 0.035f,
      .gain_switch_max_sample = {},
      .pedestal_uncertainty = 0.0f,
      .alpha = 1.138f,
      .beta = 1.652f,
      .time_polynomial = {-2.015452f, 3.130702f, -12.3473f, 41.88921f, -82.83944f, 91.01147f, -50.35761f, 11.05621f},
      .ratio_limits = {0.2f, 1.4f},
      .time_offset = 0.0f,
      .time_constant_term = {},
      .time_noise_term = 28.5f,
      .out_of_time_sigmas = {5.0f, 5.0f},
      .out_of_time_threshold = 10.0f,
      .laser_limits = {0.5f, 3.0f},
  };
  RegionParameters endcap{
      .adc_to_gev = 0.060f,
      .gain_switch_max_sample = {},
      .pedestal_uncertainty = 0.0f,
      .alpha = 1.890f,
      .beta = 1.400f,
      .time_polynomial = {-2.390548f, 3.553628f, -17.62341f, 67.67538f, -133.213f, 140.7432f, -75.41106f, 16.20277f},
      .ratio_limits = {0.2f, 1.4f},
      .time_offset = 0.0f,
      .time_constant_term = {},
      .time_noise_term = 31.8f,
      .out_of_time_sigmas = {1000.0f, 1000.0f},
      .out_of_time_threshold = 10.0f,
      .laser_limits = {0.5f, 8.0f},
  };

  FrontEnd front_end{};

  /// Region 0 is the barrel and 1 the endcap.
  [[nodiscard]] const RegionParameters& region(int number) const { return number == 0 ? barrel : endcap; }

  // The values in force, where the defaults depend on the front end.
  [[nodiscard]] TimeMethod chosen_time_method() const;
  [[nodiscard]] std::vector<int> active_crossings() const;  ///< rising
  /// The region's `time_constant_term`. Without one, the ratio method takes CMS's, and the template none.
  [[nodiscard]] float constant_term(int region_number) const;
  /// The region's `gain_switch_max_sample`. Without one, it holds only in the barrel, and only for CMS's frames.
  [[nodiscard]] bool uses_peak_sample(int region_number) const;
};

/// Throws a ParameterError for the first bad value.
void check(const Parameters& parameters);

/// The part of check() that holds whatever `samples` and `has_gains` turn out to be.
void check_keys(const Parameters& parameters);

}  // namespace kreco::ecal
