// Each app from columns to columns, and its main kernels within that, on simulated events in the app's own batches.
// Items are those of the app's report. Bytes are the app's input and output columns, for a kernel too.

#include <map>

#include "kreco/apps/job/step_timer.hpp"
#include "kreco/apps/tuning/sample.hpp"

#include "measure.hpp"

namespace kreco::bench {
namespace {

double seconds_in_step(const std::string& app, const std::string& step, apps::Trial& trial) {
  const apps::StepTimer timer(app);
  trial.pass();
  double seconds = 0;
  // A kernel may have a form for each size, as broken_line_4 is on a GPU.
  for (const apps::StepTime& timed_step : timer.steps()) {
    if (timed_step.name.starts_with(step)) seconds += timed_step.seconds;
  }
  return seconds;
}

/// With no step, the whole of compute.
void app_step(benchmark::State& state, const std::string& app, const std::string& step) {
  io::Config config;
  config.set("simulation.vertices.pileup=200");
  if (step == "riemann") config.set("tracks.method=riemann");
  const Machine machine = describe_machine();
  const apps::Sample sample(apps::algorithm_named(app), config,
                            {.rows = (machine.is_host ? 4 : 1) * apps::batch_size({}, machine).rows, .seconds = 2});
  apps::Trial trial(sample, {});
  io::MemoryDataset output("the output");
  trial.pass(&output);
  double least_seconds = std::numeric_limits<double>::infinity();
  for ([[maybe_unused]] auto iteration : state) {
    const double seconds = step.empty() ? trial.pass() : seconds_in_step(app, step, trial);
    if (seconds == 0) {
      state.SkipWithError("no kernel has this label");
      return;
    }
    state.SetIterationTime(seconds);
    least_seconds = std::min(least_seconds, seconds);
  }
  report_best(state, trial.items(), least_seconds);
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(trial.items()));
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(sample.tables().bytes() + output.bytes()));
}

void add_step_benchmark(const std::string& name, const std::string& app, const std::string& step) {
  // A fixed number of passes, since a short kernel would need thousands to fill the usual time.
  benchmark::RegisterBenchmark(name.c_str(), app_step, app, step)
      ->UseManualTime()
      ->Iterations(20)
      ->Apply(with_extremes);
}

}  // namespace

void register_step_benchmarks() {
  const std::map<std::string, std::vector<std::string>> main_steps{
      {"ecal", {"classify", "minimize", "time", "calibrate"}},
      {"clusters", {"connect", "share", "fractions", "finish"}},
      {"pixels", {"tile", "label", "locate"}},
      {"candidates", {"sort_hits", "triplets", "fishbone", "count_chains", "write_chains"}},
      {"tracks", {"join", "bin", "broken_line", "riemann"}},
      {"vertices", {"cluster", "split", "rank"}},
      {"dedx", {"correct", "group", "average"}}};
  for (const auto& [app, steps] : main_steps) {
    add_step_benchmark("app/" + app, app, "");
    const std::string family = "kernel/" + app + "/";
    for (const std::string& step : steps) add_step_benchmark(family + step, app, step);
  }
}

}  // namespace kreco::bench
