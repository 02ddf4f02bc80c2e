// Items are pixels, so that the rates of all cases compare.

#include "kreco/pixels/finder.hpp"
#include "kreco/tests/reference/pixels_input.hpp"

#include "full_batch.hpp"
#include "measure.hpp"

namespace kreco::bench {
namespace {

using reference::PixelSample;
using simulation::PixelPhase;

/// A host takes one event at a time, as the app does on one thread.
void measure_hit_finder(benchmark::State& state, const PixelSample& sample, const pixels::Parameters& parameters = {}) {
  const auto events = full_batch(sample.events, rows_of(sample.events));
  std::vector<pixels::Pixels> batches;
  if (Exec().concurrency() == 1) {
    for (const reference::PixelRows& event : events)
      batches.push_back(reference::to_device(std::vector<reference::PixelRows>{event}));
  } else {
    batches.push_back(reference::to_device(events));
  }
  pixels::Finder finder(parameters, sample.conditions);
  const Exec exec;
  measure(state, rows_of(events), [&] {
    for (const pixels::Pixels& batch : batches) finder.run(exec, batch);
    exec.fence();
  });
}

void pixels(benchmark::State& state, const simulation::TrackSettings& collisions, int events) {
  measure_hit_finder(state, reference::simulate_fired_pixels(collisions, events));
}

void pixels_centroid(benchmark::State& state) {
  measure_hit_finder(state, reference::simulate_fired_pixels({}, 4), {.estimator = pixels::Estimator::centroid});
}

void pixels_shuffled(benchmark::State& state) {
  PixelSample sample = reference::simulate_fired_pixels({}, 4);
  simulation::Random random(1, 1);
  for (reference::PixelRows& event : sample.events) std::ranges::shuffle(event, random.engine());
  measure_hit_finder(state, sample);
}

/// A gain for each half column, as CMS has: 1.5 million.
void pixels_all_gains(benchmark::State& state) {
  PixelSample sample = reference::simulate_fired_pixels({}, 4);
  sample.conditions.gains.clear();
  for (const pixels::Module& module : sample.conditions.modules) {
    for (int cell = 0; cell < 2 * 416; ++cell) {
      sample.conditions.gains.push_back({module.module, cell / 2, cell % 2, module.gain, module.pedestal});
    }
  }
  measure_hit_finder(state, sample);
}

void pixels_lit_module(benchmark::State& state) {
  PixelSample sample = reference::simulate_fired_pixels({}, 0);
  sample.events.push_back(reference::light_module(0, 160, 416, [](int, int) { return true; }));
  measure_hit_finder(state, sample);
}

void pixels_reference(benchmark::State& state) {
  const PixelSample sample = reference::simulate_fired_pixels({}, 1);
  const reference::PlainHitFinder finder({}, sample.conditions);
  measure(state, sample.events[0].size(), [&] {
    reference::PlainHits found = finder.run(sample.events[0]);
    benchmark::DoNotOptimize(found);
  });
}

BENCHMARK_CAPTURE(pixels, phase1_pileup50, {}, 4)->Apply(timed);
BENCHMARK_CAPTURE(pixels, phase2_pileup200, {.detector = PixelPhase::phase2, .pileup = 200}, 1)->Apply(timed);
BENCHMARK_CAPTURE(pixels, heavy_ion, {.heavy_ion = true}, 1)->Apply(timed);
BENCHMARK(pixels_centroid)->Apply(timed);
BENCHMARK(pixels_shuffled)->Apply(timed);
BENCHMARK(pixels_all_gains)->Apply(timed);
BENCHMARK(pixels_lit_module)->Apply(timed);
BENCHMARK(pixels_reference)->Apply(timed);

}  // namespace
}  // namespace kreco::bench
