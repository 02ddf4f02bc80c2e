#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include <benchmark/benchmark.h>

#include "kreco/core/pipeline/stopwatch.hpp"

namespace kreco::bench {

/// On a shared machine a short iteration may escape the neighbours, where a whole repetition hardly does.
inline void report_best(benchmark::State& state, std::size_t items, double least_seconds) {
  state.counters["best_items_per_second"] = static_cast<double>(items) / least_seconds;
}

/// Times `body` after a run that warms it up, and reports the rate of its items.
template <class Body>
void measure(benchmark::State& state, std::size_t items, const Body& body) {
  body();
  double least_seconds = std::numeric_limits<double>::infinity();
  for ([[maybe_unused]] auto iteration : state) {
    const Stopwatch stopwatch;
    body();
    least_seconds = std::min(least_seconds, stopwatch.seconds());
  }
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(items));
  report_best(state, items, least_seconds);
}

/// The best of the repetitions too, for noisy machines.
inline void with_extremes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Unit(benchmark::kMillisecond);
  benchmark->ComputeStatistics("min", [](const std::vector<double>& values) { return std::ranges::min(values); });
  benchmark->ComputeStatistics("max", [](const std::vector<double>& values) { return std::ranges::max(values); });
}

/// Wall-clock time, since threads and devices share the work.
inline void timed(benchmark::internal::Benchmark* benchmark) { benchmark->UseRealTime()->Apply(with_extremes); }

void register_step_benchmarks();

}  // namespace kreco::bench
