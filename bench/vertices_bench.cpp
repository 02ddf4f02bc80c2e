// Items are events.

#include "kreco/tests/reference/device_input.hpp"
#include "kreco/tests/reference/vertices_reference.hpp"
#include "kreco/vertices/finder.hpp"

#include "full_batch.hpp"
#include "measure.hpp"

namespace kreco::bench {
namespace {

using simulation::CollisionSettings;
using vertices::Clusterizer;

constexpr CollisionSettings pileup50{.pileup = 50};
constexpr CollisionSettings pileup200{.pileup = 200};
constexpr CollisionSettings heavy_ion{.heavy_ion = true};

/// Batches of about 200,000 tracks, the most that the app takes by default.
int events_for(const CollisionSettings& settings) { return !settings.heavy_ion && settings.pileup < 100 ? 150 : 40; }

void vertices(benchmark::State& state, const CollisionSettings& settings, Clusterizer clusterizer) {
  const reference::TrackEvents sample = reference::simulate_tracks(settings, events_for(settings));
  const reference::TrackEvents events = full_batch(sample, rows_of(sample));
  const vertices::Tracks tracks = reference::to_device(events);
  vertices::Finder finder({.clusterizer = clusterizer});
  const Exec exec;
  measure(state, events.size(), [&] {
    finder.run(exec, tracks);
    exec.fence();
  });
}

void heavy_ion_mixture(benchmark::State& state) {
  vertices(state, {.heavy_ion = true, .heavy_ion_tracks = static_cast<float>(state.range(0))}, Clusterizer::mixture);
}

void vertices_reference(benchmark::State& state, const CollisionSettings& settings) {
  const reference::TrackEvents events = reference::simulate_tracks(settings, 10);
  measure(state, events.size(), [&] {
    for (const auto& event : events) {
      std::vector<reference::Vertex> found = reference::find_vertices({}, event);
      benchmark::DoNotOptimize(found);
    }
  });
}

BENCHMARK_CAPTURE(vertices, pileup50_density, pileup50, Clusterizer::density)->Apply(timed);
BENCHMARK_CAPTURE(vertices, pileup200_density, pileup200, Clusterizer::density)->Apply(timed);
BENCHMARK_CAPTURE(vertices, pileup200_dbscan, pileup200, Clusterizer::dbscan)->Apply(timed);
BENCHMARK_CAPTURE(vertices, pileup200_iterative, pileup200, Clusterizer::iterative)->Apply(timed);
BENCHMARK_CAPTURE(vertices, heavy_ion_density, heavy_ion, Clusterizer::density)->Apply(timed);
BENCHMARK_CAPTURE(vertices, pileup50_mixture, pileup50, Clusterizer::mixture)->Apply(timed);
BENCHMARK_CAPTURE(vertices, pileup200_mixture, pileup200, Clusterizer::mixture)->Apply(timed);
BENCHMARK(heavy_ion_mixture)->ArgName("tracks")->Arg(500)->Arg(5000)->Arg(50'000)->Apply(timed);
BENCHMARK_CAPTURE(vertices_reference, pileup50_density, pileup50)->Apply(timed);
BENCHMARK_CAPTURE(vertices_reference, pileup200_density, pileup200)->Apply(timed);

}  // namespace
}  // namespace kreco::bench
