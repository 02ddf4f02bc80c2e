// Items are frames.

#include "kreco/ecal/reconstructor.hpp"
#include "kreco/tests/reference/device_input.hpp"
#include "kreco/tests/reference/ecal_reference.hpp"

#include "full_batch.hpp"
#include "measure.hpp"

namespace kreco::bench {
namespace {

using simulation::EcalRegions;
using simulation::EcalSettings;

constexpr EcalSettings barrel{.pileup = 60, .regions = EcalRegions::barrel, .readout_fraction = 0.25f};
constexpr EcalSettings endcap{.pileup = 200, .regions = EcalRegions::endcap, .readout_fraction = 1};

/// Real conditions have a shape and a covariance for each crystal, which do not stay in cache.
ecal::Conditions with_own_pulses(ecal::Conditions conditions) {
  for (ecal::Channel& channel : conditions.channels) {
    channel.shape_id = channel.covariance_id = 2 + channel.channel;
    conditions.pulse_shapes.push_back({channel.shape_id, conditions.pulse_shapes[channel.region].shape});
    conditions.pulse_covariances.push_back({channel.shape_id, conditions.pulse_covariances[channel.region].cov});
  }
  return conditions;
}

void ecal(benchmark::State& state, const EcalSettings& settings, ecal::TimeMethod time_method) {
  const simulation::EcalSimulator simulator(settings, {}, 1);
  // About 45,000 frames, as in the app's batches for two threads.
  std::vector<simulation::SimulatedFrame> frames;
  for (int event = 0; event < 3; ++event) std::ranges::copy(simulator.frames(event), std::back_inserter(frames));
  const ecal::Digis digis = reference::to_device(full_batch(frames, frames.size()));
  ecal::Reconstructor reconstructor({.time_method = time_method}, with_own_pulses(simulator.conditions()));
  const Exec exec;
  measure(state, digis.channel.size(), [&] {
    reconstructor.run(exec, digis);
    exec.fence();
  });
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
BENCHMARK_CAPTURE(ecal_reference, barrel_pileup60, barrel)->Apply(timed);
BENCHMARK_CAPTURE(ecal_reference, endcap_pileup200, endcap)->Apply(timed);

}  // namespace
}  // namespace kreco::bench
