// Items are frames.

#include "kreco/ecal/reconstructor.hpp"
#include "kreco/tests/reference/device_input.hpp"
#include "kreco/tests/reference/ecal_reference.hpp"
#include "kreco/tests/reference/waveform_input.hpp"

#include "full_batch.hpp"
#include "measure.hpp"

namespace kreco::bench {
namespace {

using simulation::EcalRegions;
using simulation::EcalSettings;

constexpr EcalSettings barrel{.pileup = 60, .regions = EcalRegions::barrel, .readout_fraction = 0.25f};
constexpr EcalSettings endcap{.pileup = 200, .regions = EcalRegions::endcap, .readout_fraction = 1};

constexpr reference::WaveformModel eight_samples{.front_end = {8, false, 25, 3, 1}, .rise = 1.5};
constexpr reference::WaveformModel sixteen_samples{.front_end = {16, false, 6.25f, 6, 4}};
constexpr reference::WaveformModel test_beam{.front_end = {32, false, 4, 12, 0, -1}, .rise = 3, .jitter = 1};

/// Real conditions have a shape and a covariance for each crystal, which do not stay in cache.
ecal::Conditions with_own_pulses(ecal::Conditions conditions, int leading_zeros) {
  for (int zero = 0; zero < leading_zeros; ++zero) {
    for (const int region : {0, 1}) {
      std::vector<float>& shape = conditions.pulse_shapes[region].shape;
      shape.insert(shape.begin(), 0.0f);
      std::vector<float>& cov = conditions.pulse_covariances[region].cov;
      cov.insert(cov.begin(), shape.size(), 0.0f);
    }
  }
  for (ecal::Channel& channel : conditions.channels) {
    channel.shape_id = channel.covariance_id = 2 + channel.channel;
    conditions.pulse_shapes.push_back(
        {channel.shape_id, conditions.pulse_shapes[channel.region].shape, ecal::shape_peak + leading_zeros});
    conditions.pulse_covariances.push_back({channel.shape_id, conditions.pulse_covariances[channel.region].cov});
  }
  return conditions;
}

void time_run(benchmark::State& state, ecal::Reconstructor reconstructor, const ecal::Digis& digis) {
  const Exec exec;
  measure(state, digis.channel.size(), [&] {
    reconstructor.run(exec, digis);
    exec.fence();
  });
}

void time_frames(benchmark::State& state, const EcalSettings& settings, ecal::TimeMethod time_method,
                 int leading_zeros) {
  const simulation::EcalSimulator simulator(settings, {}, 1);
  // About 45,000 frames, as in the app's batches for two threads.
  std::vector<simulation::SimulatedFrame> frames;
  for (int event = 0; event < 3; ++event) std::ranges::copy(simulator.frames(event), std::back_inserter(frames));
  const ecal::Digis digis = reference::to_device(full_batch(frames, frames.size()));
  const ecal::Conditions conditions = with_own_pulses(simulator.conditions(), leading_zeros);
  time_run(state, ecal::Reconstructor({.time_method = time_method}, conditions), digis);
}

void ecal(benchmark::State& state, const EcalSettings& settings, ecal::TimeMethod time_method) {
  time_frames(state, settings, time_method, 0);
}

/// CMS's frames through the fit of run-time size, to set beside `ecal/*_no_time`. A shape that begins a sample earlier
/// does not fit the compiled one.
void ecal_not_compiled(benchmark::State& state, const EcalSettings& settings) {
  time_frames(state, settings, ecal::TimeMethod::none, 1);
}

void ecal_waveforms(benchmark::State& state, const reference::WaveformModel& model, ecal::TimeMethod time_method) {
  reference::WaveformSample sample(model, 45'000, 1);
  sample.frames = full_batch(sample.frames, sample.frames.size());
  sample.parameters.time_method = time_method;
  time_run(state, ecal::Reconstructor(sample.parameters, sample.conditions), reference::to_device(sample.frames));
}

void ecal_reference(benchmark::State& state, const EcalSettings& settings) {
  const simulation::EcalSimulator simulator(settings, {}, 1);
  const ecal::Conditions& conditions = simulator.conditions();
  const ecal::Parameters parameters;
  std::vector<simulation::SimulatedFrame> frames = simulator.frames(1);
  frames.resize(2000);
  measure(state, frames.size(), [&] {
    for (const simulation::SimulatedFrame& frame : frames) {
      const ecal::Channel& channel = conditions.channels[frame.channel - conditions.channels[0].channel];
      reference::RecHit hit = reference::reconstruct(parameters, conditions, channel, frame);
      benchmark::DoNotOptimize(hit);
    }
  });
}

BENCHMARK_CAPTURE(ecal, barrel_pileup60, barrel, ecal::TimeMethod::ratio)->Apply(timed);
BENCHMARK_CAPTURE(ecal, barrel_pileup60_no_time, barrel, ecal::TimeMethod::none)->Apply(timed);
BENCHMARK_CAPTURE(ecal, endcap_pileup200, endcap, ecal::TimeMethod::ratio)->Apply(timed);
BENCHMARK_CAPTURE(ecal, endcap_pileup200_no_time, endcap, ecal::TimeMethod::none)->Apply(timed);
BENCHMARK_CAPTURE(ecal_not_compiled, barrel_pileup60, barrel)->Apply(timed);
BENCHMARK_CAPTURE(ecal_not_compiled, endcap_pileup200, endcap)->Apply(timed);
BENCHMARK_CAPTURE(ecal_waveforms, 8_samples, eight_samples, ecal::TimeMethod::none)->Apply(timed);
BENCHMARK_CAPTURE(ecal_waveforms, 16_samples, sixteen_samples, ecal::TimeMethod::none)->Apply(timed);
BENCHMARK_CAPTURE(ecal_waveforms, 16_samples_template, sixteen_samples, ecal::TimeMethod::template_fit)->Apply(timed);
BENCHMARK_CAPTURE(ecal_waveforms, 32_samples_template, test_beam, ecal::TimeMethod::template_fit)->Apply(timed);
BENCHMARK_CAPTURE(ecal_reference, barrel_pileup60, barrel)->Apply(timed);
BENCHMARK_CAPTURE(ecal_reference, endcap_pileup200, endcap)->Apply(timed);

}  // namespace
}  // namespace kreco::bench
