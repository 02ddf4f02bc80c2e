// Items are events, except in a lit barrel, where they are hits.

#include <sys/resource.h>

#include "kreco/clusters/clusterer.hpp"
#include "kreco/tests/reference/clusters_input.hpp"
#include "kreco/tests/reference/clusters_reference.hpp"

#include "full_batch.hpp"
#include "measure.hpp"

namespace kreco::bench {
namespace {

using clusters::Preset;

void measure_clusterer(benchmark::State& state, const reference::HitSample& sample, std::size_t items) {
  const clusters::RecHits hits = reference::to_device(sample.events);
  clusters::Clusterer clusterer(sample.parameters, sample.conditions);
  const Exec exec;
  measure(state, items, [&] {
    clusterer.run(exec, hits);
    exec.fence();
  });
}

void clusters(benchmark::State& state, Preset preset, float pileup) {
  reference::HitSample sample = reference::simulate_hits(preset, {.pileup = pileup}, 20);
  sample.events = full_batch(sample.events, rows_of(sample.events));
  measure_clusterer(state, sample, sample.events.size());
}

/// The arguments are the lit rings, of 170, and the iterations.
void clusters_lit_barrel(benchmark::State& state, bool shuffle_channels) {
  reference::HitSample sample = reference::light_barrel(static_cast<int>(state.range(0)));
  // The stop limit widens with the seeds, and would end the whole barrel after one iteration and a part after more.
  sample.parameters.stop_tolerance = 0;
  sample.parameters.max_iterations = static_cast<int>(state.range(1));
  simulation::Random random(1, 1);
  if (shuffle_channels) renumber(sample, random);
  measure_clusterer(state, sample, sample.events[0].size());
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["process_peak_MB"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

void clusters_reference(benchmark::State& state, Preset preset) {
  const reference::HitSample sample = reference::simulate_hits(preset, {}, 4);
  const reference::PlainClusterer clusterer(sample.parameters, sample.conditions);
  measure(state, sample.events.size(), [&] {
    for (const reference::HitEvent& event : sample.events) {
      std::vector<reference::HitCluster> found = clusterer.run(event);
      benchmark::DoNotOptimize(found);
    }
  });
}

BENCHMARK_CAPTURE(clusters, hcal_pileup60, Preset::hcal, 60)->Apply(timed);
BENCHMARK_CAPTURE(clusters, hcal_pileup200, Preset::hcal, 200)->Apply(timed);
BENCHMARK_CAPTURE(clusters, ecal_pileup60, Preset::ecal, 60)->Apply(timed);
BENCHMARK_CAPTURE(clusters_lit_barrel, in_order, false)
    ->ArgNames({"rings", "iterations"})
    ->ArgsProduct({{17, 51, 170}, {1, 50}})
    ->Apply(timed);
BENCHMARK_CAPTURE(clusters_lit_barrel, shuffled, true)->ArgNames({"rings", "iterations"})->Args({170, 1})->Apply(timed);
BENCHMARK_CAPTURE(clusters_reference, hcal_pileup60, Preset::hcal)->Apply(timed);
BENCHMARK_CAPTURE(clusters_reference, ecal_pileup60, Preset::ecal)->Apply(timed);

}  // namespace
}  // namespace kreco::bench
