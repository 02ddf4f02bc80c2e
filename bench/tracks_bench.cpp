// Items are tracks, and the time includes the join of candidates to hits.

#include "kreco/tests/reference/track_input.hpp"
#include "kreco/tests/reference/tracks_reference.hpp"
#include "kreco/tracks/fitter.hpp"

#include "full_batch.hpp"
#include "measure.hpp"

namespace kreco::bench {
namespace {

using simulation::PixelPhase;
using simulation::TrackSettings;
using tracks::Method;

/// Phase-2 events with only the tracks that have at least this many hits, cut to that length.
reference::PixelEvents events_with(std::int64_t hits, int count) {
  reference::PixelEvents events = reference::simulate_pixels({.detector = PixelPhase::phase2}, count);
  for (simulation::PixelEvent& event : events) {
    std::vector<reference::TrackHits> tracks = reference::hits_by_track({event});
    std::erase_if(tracks, [&](const reference::TrackHits& track) { return std::ssize(track) < hits; });
    for (reference::TrackHits& track : tracks) track.resize(hits);
    event = reference::event_of(tracks);
  }
  return events;
}

void measure_fit(benchmark::State& state, Method method, PixelPhase detector, const reference::PixelEvents& sample) {
  std::size_t hits = 0;
  for (const simulation::PixelEvent& event : sample) hits += event.hits.size();
  const reference::PixelEvents events = full_batch(sample, hits);
  const reference::FitInput input = reference::to_device(events, false);
  tracks::Fitter fitter({.method = method}, simulation::make_pixel_detector(detector).modules);
  const Exec exec;
  measure(state, reference::hits_by_track(sample).size() * (events.size() / sample.size()), [&] {
    fitter.run(exec, input.hits, input.candidates);
    exec.fence();
  });
}

void tracks(benchmark::State& state, Method method) {
  measure_fit(state, method, PixelPhase::phase2, events_with(state.range(0), 16));
}

void track_events(benchmark::State& state, Method method, const TrackSettings& settings, int events) {
  measure_fit(state, method, settings.detector, reference::simulate_pixels(settings, events));
}

void tracks_reference(benchmark::State& state, Method method) {
  const std::vector<reference::TrackHits> tracks = reference::hits_by_track(events_with(state.range(0), 1));
  measure(state, tracks.size(), [&] {
    for (const reference::TrackHits& hits : tracks) {
      reference::FittedHelix helix = reference::fit_track({.method = method}, hits);
      benchmark::DoNotOptimize(helix);
    }
  });
}

void by_hits(benchmark::internal::Benchmark* benchmark) {
  timed(benchmark->ArgName("hits")->DenseRange(tracks::fewest_fitted_hits, tracks::most_fitted_hits));
}

constexpr TrackSettings phase1{};
constexpr TrackSettings phase2{.detector = PixelPhase::phase2, .pileup = 200};

BENCHMARK_CAPTURE(tracks, broken_line, Method::broken_line)->Apply(by_hits);
BENCHMARK_CAPTURE(tracks, riemann, Method::riemann)->Apply(by_hits);
BENCHMARK_CAPTURE(track_events, phase1_broken_line, Method::broken_line, phase1, 16)->Apply(timed);
BENCHMARK_CAPTURE(track_events, phase1_riemann, Method::riemann, phase1, 16)->Apply(timed);
BENCHMARK_CAPTURE(track_events, phase2_broken_line, Method::broken_line, phase2, 4)->Apply(timed);
BENCHMARK_CAPTURE(track_events, phase2_riemann, Method::riemann, phase2, 4)->Apply(timed);
BENCHMARK_CAPTURE(tracks_reference, broken_line, Method::broken_line)->Apply(by_hits);
BENCHMARK_CAPTURE(tracks_reference, riemann, Method::riemann)->Apply(by_hits);

}  // namespace
}  // namespace kreco::bench
