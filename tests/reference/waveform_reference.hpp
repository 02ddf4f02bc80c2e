#pragma once

// The multifit of any front end: made-up frames, and their fit in double precision.

#include <vector>

#include "kreco/ecal/conditions.hpp"

namespace kreco::reference {

struct Waveform {
  std::vector<float> adc;
  std::vector<std::uint8_t> gain;  ///< empty without gains
  std::uint32_t channel = 0;       ///< its row of the conditions
  double amplitude = 0;            ///< the truth, as is the next
  double time = 0;
};

struct WaveformModel {
  ecal::FrontEnd front_end;
  double rise = 2.5;       ///< samples
  double occupancy = 0.4;  ///< of each crossing but the triggered one
  double jitter = 0;       ///< samples, to both sides
  bool has_covariances = false;
};

/// CR-RC^3 pulses in correlated noise, on channels that differ in all their conditions.
struct WaveformSample {
  ecal::Parameters parameters;
  ecal::Conditions conditions;
  std::vector<Waveform> frames;

  WaveformSample(const WaveformModel& model, int count, std::uint64_t seed);
};

struct WaveformFit {
  std::vector<double> bx_amplitude;
  double chi2 = 0;
  double time = 0;  ///< without offsets
  double time_error = 0;
};

/// Of a frame that is neither saturated nor failed. With `frees_time` it scans chi2 for its lowest minimum.
WaveformFit fit_waveform(const WaveformSample& sample, const Waveform& frame, bool frees_time);

}  // namespace kreco::reference
