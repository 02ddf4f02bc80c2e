// Items are clusters. The `dedx` benchmarks add the calibrations one by one, on the default grids and full pad maps.

#include "kreco/core/polynomials/fit.hpp"
#include "kreco/dedx/estimator.hpp"
#include "kreco/simulation/random.hpp"
#include "kreco/tests/reference/dedx_reference.hpp"
#include "kreco/tests/reference/tpc_input.hpp"

#include "full_batch.hpp"
#include "measure.hpp"

namespace kreco::bench {
namespace {

using dedx::Topology;

const dedx::Conditions& full_conditions() {
  static const dedx::Conditions conditions = simulation::simulate_tpc_conditions({}, 1);
  return conditions;
}

void time_estimator(benchmark::State& state, dedx::Estimator estimator, const reference::TpcEvents& events) {
  const dedx::Clusters clusters = reference::to_device(full_batch(events, rows_of(events)));
  const Exec exec;
  measure(state, clusters.row.size(), [&] {
    estimator.run(exec, clusters);
    exec.fence();
  });
}

reference::TpcEvents one_tpc_event() { return reference::simulate_tpc(full_conditions(), 1, 1000); }

void dedx(benchmark::State& state, Topology topology, bool has_pads) {
  dedx::Conditions conditions = full_conditions();
  if (!has_pads) conditions = {};
  time_estimator(state, {{.topology = topology}, conditions}, one_tpc_event());
}

void dedx_shuffled_rows(benchmark::State& state) {
  reference::TpcEvents events = one_tpc_event();
  std::ranges::shuffle(events[0], simulation::Random(1, 0).engine());
  time_estimator(state, {{}, full_conditions()}, events);
}

void dedx_own_grids(benchmark::State& state) {
  dedx::Conditions conditions = full_conditions();
  conditions.topology[0].grid[0].max += 1;
  time_estimator(state, {{}, conditions}, one_tpc_event());
}

void dedx_reference(benchmark::State& state) {
  const reference::EnergyLossReference estimate({}, full_conditions());
  const reference::TpcEvents events = one_tpc_event();
  measure(state, events[0].size(), [&] {
    auto losses = estimate(events[0]);
    benchmark::DoNotOptimize(losses);
  });
}

/// Items are points: 56 terms in 32 cells.
void polynomial_fit(benchmark::State& state) {
  polynomials::Samples samples{std::vector<double>(5 * 32'000), std::vector<double>(32'000)};
  simulation::Random random(1, 0);
  for (auto* numbers : {&samples.x, &samples.y}) std::ranges::generate(*numbers, [&] { return random.uniform(0, 1); });
  polynomials::Fitter fitter;
  measure(state, samples.y.size(), [&] { fitter.fit({5, 3}, polynomials::Grid(5, {0, 1, 3}), samples); });
}

BENCHMARK_CAPTURE(dedx, uncalibrated, Topology::none, false)->Apply(timed);
BENCHMARK_CAPTURE(dedx, maps, Topology::none, true)->Apply(timed);
BENCHMARK_CAPTURE(dedx, maps_and_path_length, Topology::path_length, true)->Apply(timed);
BENCHMARK_CAPTURE(dedx, maps_and_polynomials, Topology::polynomial, true)->Apply(timed);
BENCHMARK(dedx_shuffled_rows)->Apply(timed);
BENCHMARK(dedx_own_grids)->Apply(timed);
BENCHMARK(dedx_reference)->Apply(timed);
BENCHMARK(polynomial_fit)->Apply(timed);

}  // namespace
}  // namespace kreco::bench
