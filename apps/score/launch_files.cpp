#include "kreco/apps/score/launch_files.hpp"

#include <algorithm>

#include "kreco/apps/job/job.hpp"
#include "kreco/apps/tuning/tuned_file.hpp"

namespace kreco::apps {
namespace {

std::vector<std::string> chained_apps(io::Config config) {
  std::vector<std::string> apps;
  config.read("chain.apps", apps);
  return apps;
}

bool serves(const io::Path& file, const Workload& workload) {
  const std::string app = tuned_app(file);
  if (app != "chain") return app.empty() || app == workload.app;
  return workload.app == app &&
         chained_apps(ConfigSource{file, {}}.load()) == chained_apps(with_workload(workload.settings));
}

}  // namespace

LaunchSettings ChosenWorkload::launch() const {
  io::Config whole = with_workload(workload.settings, config);
  try {
    return read_job(algorithm_named(workload.app), whole, describe_machine(), {}).launch;
  } catch (const ParameterError& error) {
    throw config.locate(error);
  }
}

std::vector<ChosenWorkload> choose_workloads(const ScoreOptions& options) {
  for (const std::string& file : options.configs) {
    if (std::ranges::none_of(workloads(), [&](const Workload& workload) { return serves(file, workload); })) {
      throw InputError(file + ": this was tuned for a chain that is not among the workloads (see docs/score.md)");
    }
  }
  for (const std::string& assignment : options.assignments) {
    if (!assignment.starts_with("launch.")) {
      throw InputError("--set " + assignment + ": the workloads are fixed, so only keys under launch may be set");
    }
  }
  std::vector<ChosenWorkload> chosen;
  for (const Workload& workload : workloads()) {
    if (!options.workloads.empty() && std::ranges::count(options.workloads, workload.name) == 0) continue;
    io::Config config;
    for (const std::string& file : options.configs) {
      if (serves(file, workload)) config.load(file);
    }
    for (const std::string& assignment : options.assignments) config.set(assignment);
    chosen.push_back({workload, config});
  }
  return chosen;
}

}  // namespace kreco::apps
