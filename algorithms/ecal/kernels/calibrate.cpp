// From a frame's state, fit and time to its rechit: the amplitude, the energy, the time in ns and the flags.

#include "kreco/ecal/kernels/steps.hpp"

namespace kreco::ecal {
namespace {

struct TimeCuts {
  float constant_term;
  float noise_term;
  float early_sigmas;
  float late_sigmas;
  float threshold;
};

/// Constants near the largest float can overflow, and every value written must be finite.
KRECO_INLINE float clamp_to_finite(float value) {
  constexpr float largest = Kokkos::Experimental::finite_max_v<float>;
  return min(max(value, -largest), largest);
}

struct Calibrate {
  Batch batch;
  TimeBiasTable time_bias;
  Array<TimeCuts, 2> cuts;  ///< by region
  float saturated_amplitude;
  float sample_period;
  int triggered;  ///< its entry of `bx_amplitude`
  bool by_ratio;
  bool has_cms_frames;
  int reach;  ///< the samples on either side of `peak_sample` on which the triggered pulse may peak

  KRECO_INLINE void operator()(int row) const {
    const RecHits& hits = batch.rechits;
    const Frame& frame = batch.frame(row);
    const Crystal& crystal = batch.crystal(row);
    if (frame.state != State::fit) {
      for (int p = 0; p < hits.bx_amplitude.extent_int(1); ++p) hits.bx_amplitude(row, p) = 0.0f;
      hits.bx_amplitude(row, triggered) = clamp_to_finite(amplitude_without_fit(row, frame, crystal));
      hits.chi2(row) = 0.0f;
    }
    const float amplitude = hits.bx_amplitude(row, triggered);

    float time = crystal.time_offset;
    float time_error = -1.0f;
    bool out_of_time = false;
    const TimeCuts& cut = cuts[crystal.region];
    if (frame.time_grade != no_work) {
      const float error = hits.time_error(row);
      time = fma(sample_period, hits.time(row), time);
      time_error = select(error >= 0.0f, sqrt(square(sample_period * error) + square(cut.constant_term)), -1.0f);
    }
    if (by_ratio && frame.has_pulse()) {
      out_of_time = is_out_of_time(cut, time, amplitude, crystal.levels[level::noise(0)]);
      time += bias(crystal.region, amplitude);
    }

    hits.channel(row) = batch.digis.channel(hits.frame(row));
    hits.amplitude(row) = amplitude;
    hits.energy(row) = clamp_to_finite(amplitude * crystal.gev_per_adc);
    hits.time(row) = clamp_to_finite(time);
    hits.time_error(row) = clamp_to_finite(time_error);
    hits.flags(row) = flags_of(frame, crystal, out_of_time);
  }

  [[nodiscard]] KRECO_INLINE float amplitude_without_fit(int row, const Frame& frame, const Crystal& crystal) const {
    if (frame.state == State::failed) return 0.0f;
    const Readout& digis = batch.digis;
    const int source = batch.rechits.frame(row);
    const float signal = digis.signal(crystal, source, digis.peak_sample);
    if (frame.state == State::peak_sample) return signal / crystal.peak_height;
    if (!has_cms_frames) return saturated_waveform_amplitude(source, crystal);
    int first_saturated = 0;
    while (!digis.is_saturated(source, first_saturated)) ++first_saturated;
    return first_saturated == digis.peak_sample ? saturated_amplitude : signal;
  }

  /// A frame may also be saturated by an undershoot or by another crossing, which leave the pulse's top in view.
  [[nodiscard]] KRECO_INLINE float saturated_waveform_amplitude(int source, const Crystal& crystal) const {
    const Readout& digis = batch.digis;
    const int end = min(digis.peak_sample + reach + 1, digis.samples);
    float top = -infinity;
    for (int i = max(digis.peak_sample - reach, 0); i < end; ++i) {
      const float count = digis.count(source, i);
      const bool is_at_limit = digis.polarity > 0.0f ? count >= digis.highest : count <= digis.lowest;
      if (is_at_limit || digis.gain_id(source, i) == 0) return saturated_amplitude;
      top = max(top, digis.signal(crystal, source, i));
    }
    return top;
  }

  KRECO_INLINE static bool is_out_of_time(const TimeCuts& cut, float time, float amplitude, float noise) {
    if (!(amplitude > cut.threshold * noise)) return false;
    const float sigma = sqrt(square(cut.noise_term * noise / amplitude) + square(cut.constant_term));
    return time < -cut.early_sigmas * sigma || time > cut.late_sigmas * sigma;
  }

  [[nodiscard]] KRECO_INLINE float bias(int region, float amplitude) const {
    const auto& points = time_bias.points;
    int below = region == 0 ? 0 : time_bias.first_endcap_point;
    int above = (region == 0 ? time_bias.first_endcap_point : points.extent_int(0)) - 1;
    if (above < below) return 0.0f;
    if (amplitude <= points(below).amplitude) return points(below).shift;
    if (amplitude >= points(above).amplitude) return points(above).shift;
    while (above - below > 1) {
      const int middle = (below + above) / 2;
      const bool is_lower = points(middle).amplitude <= amplitude;
      below = select(is_lower, middle, below);
      above = select(is_lower, above, middle);
    }
    const float fraction = (amplitude - points(below).amplitude) / (points(above).amplitude - points(below).amplitude);
    return fma(fraction, points(above).shift - points(below).shift, points(below).shift);
  }

  KRECO_INLINE static std::uint32_t flags_of(const Frame& frame, const Crystal& crystal, bool out_of_time) {
    std::uint32_t flags = 0;
    if (frame.state == State::failed) flags |= flag::poor_reconstruction;
    if (frame.state == State::saturated) flags |= flag::saturated;
    if (out_of_time) flags |= flag::out_of_time;
    if (flags == 0) flags = flag::good;
    if (crystal.poor_calibration) flags |= flag::poor_calibration;
    if (frame.gain_ids == all_gain_12) return flags;
    const int low_bits = frame.gain_ids & all_gain_12;
    const int high_bits = frame.gain_ids >> 1 & all_gain_12;
    if ((high_bits & ~low_bits) != 0) flags |= flag::gain_6;
    if ((high_bits & low_bits) != 0) flags |= flag::gain_1;
    return flags;
  }
};

TimeCuts cuts_of(const Parameters& parameters, int number) {
  const RegionParameters& region = parameters.region(number);
  return {parameters.constant_term(number), region.time_noise_term, region.out_of_time_sigmas[0],
          region.out_of_time_sigmas[1], region.out_of_time_threshold};
}

}  // namespace

void calibrate(const Exec& exec, const Parameters& parameters, const TimeBiasTable& time_bias, const Batch& batch) {
  const FrontEnd& front_end = parameters.front_end;
  const Calibrate kernel{batch,
                         time_bias,
                         {cuts_of(parameters, 0), cuts_of(parameters, 1)},
                         parameters.saturated_amplitude,
                         front_end.sample_period,
                         -front_end.first_crossing(),
                         parameters.chosen_time_method() == TimeMethod::ratio,
                         front_end.has_cms_frames(),
                         front_end.bunch_samples == 0 ? front_end.samples : front_end.bunch_samples / 2};
  Kokkos::parallel_for("kreco::ecal::calibrate", Range(exec, 0, batch.size()), kernel);
}

}  // namespace kreco::ecal
