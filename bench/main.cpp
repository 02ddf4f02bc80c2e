#include <cstdio>
#include <exception>

#include <benchmark/benchmark.h>

#include "kreco/core/machine.hpp"

#include "measure.hpp"

#ifndef KRECO_BUILD
#define KRECO_BUILD "unknown"
#endif

int main(int argc, char** argv) try {
  const kreco::Runtime runtime(kreco::take_kokkos_flags(argc, argv));
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const kreco::Machine machine = kreco::describe_machine();
  benchmark::AddCustomContext("kreco", kreco::version());
  benchmark::AddCustomContext("build", KRECO_BUILD);
  benchmark::AddCustomContext("kokkos", machine.kokkos_version);
  benchmark::AddCustomContext("backend", machine.backend);
  benchmark::AddCustomContext("device", machine.device);
  benchmark::AddCustomContext("threads", std::to_string(machine.threads));
  benchmark::AddCustomContext("vector_width", std::to_string(machine.vector_width));
  kreco::bench::register_step_benchmarks();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kreco-bench: %s\n", error.what());
  return 1;
}
