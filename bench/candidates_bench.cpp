// Items are events.

#include "kreco/candidates/finder.hpp"
#include "kreco/tests/reference/candidates_input.hpp"
#include "kreco/tracks/fitter.hpp"
#include "kreco/vertices/finder.hpp"

#include "full_batch.hpp"
#include "measure.hpp"

namespace kreco::bench {
namespace {

struct FinderLoad {
  simulation::HitSettings settings;
  candidates::Parameters parameters;
  int events;

  [[nodiscard]] candidates::Conditions conditions() const {
    return simulation::make_finder_conditions(settings.tracks.detector);
  }

  [[nodiscard]] std::vector<reference::EventHits> batch() const {
    const std::vector<reference::EventHits> sample = reference::simulate_hits(settings, events);
    return full_batch(sample, rows_of(sample));
  }
};

void candidates(benchmark::State& state, const FinderLoad& load) {
  const candidates::Hits hits = reference::to_device(load.batch());
  candidates::Finder finder(load.parameters, load.conditions());
  const Exec exec;
  measure(state, hits.events.size() - 1, [&] {
    finder.run(exec, hits);
    exec.fence();
  });
}

void hits_to_vertices(benchmark::State& state, const FinderLoad& load) {
  const candidates::Hits input = reference::to_device(load.batch());
  candidates::Finder finder(load.parameters, load.conditions());
  tracks::Fitter fitter({.cleaning = tracks::Cleaning::likelihood},
                        simulation::make_pixel_detector(load.settings.tracks.detector).modules);
  vertices::Finder vertex_finder;
  const Exec exec;
  measure(state, input.events.size() - 1, [&] {
    const candidates::Candidates found = finder.run(exec, input);
    const candidates::UsedHits& hits = found.hits;
    const candidates::Links& links = found.links;
    const tracks::Tracks fitted =
        fitter.run(exec, {hits.events, hits.hit, hits.x, hits.y, hits.z, {}, hits.module, hits.var_u, hits.var_v},
                   {links.events, links.track, links.hit, links.order, links.shared});
    vertex_finder.run(
        exec, {fitted.events, fitted.track, fitted.z0, fitted.z0_error, fitted.pt, fitted.n_hits, fitted.quality});
    exec.fence();
  });
}

void candidates_reference(benchmark::State& state, const FinderLoad& load) {
  const reference::EventHits hits = reference::simulate_hits(load.settings, 1)[0];
  const candidates::Conditions conditions = load.conditions();
  measure(state, 1,
          [&] { benchmark::DoNotOptimize(reference::find_chains(load.parameters, conditions, hits).triplets); });
}

constexpr FinderLoad phase1_hits{{}, {}, 8};
constexpr FinderLoad phase2_hits{{{.detector = simulation::PixelPhase::phase2, .pileup = 200}},
                                 {.min_hits = 4, .z0_max = 15, .doublet_pt_min = 0.85f},
                                 2};
constexpr FinderLoad heavy_ion_hits{{{.heavy_ion = true}}, {}, 1};

BENCHMARK_CAPTURE(candidates, phase1, phase1_hits)->Apply(timed);
BENCHMARK_CAPTURE(candidates, phase2, phase2_hits)->Apply(timed);
BENCHMARK_CAPTURE(candidates, heavy_ion, heavy_ion_hits)->Apply(timed);
BENCHMARK_CAPTURE(hits_to_vertices, phase1, phase1_hits)->Apply(timed);
BENCHMARK_CAPTURE(hits_to_vertices, phase2, phase2_hits)->Apply(timed);
BENCHMARK_CAPTURE(candidates_reference, phase1, phase1_hits)->Apply(timed);

}  // namespace
}  // namespace kreco::bench
