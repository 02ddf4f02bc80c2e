#include "kreco/apps/cli/json_text.hpp"
#include "kreco/apps/job/account.hpp"
#include "kreco/apps/study/machine_record.hpp"

namespace kreco::apps {

std::string report_of(const Account& account, bool with_record) {
  const Totals& totals = account.done.totals;
  const Machine& machine = account.machine;
  Json report{{"app", account.app},
              {"version", version()},
              {"events", totals.events},
              {"items", totals.items()},
              {"batches", totals.batches},
              {"compute_seconds", totals.compute_seconds},
              {"copy_seconds", totals.copy_seconds},
              {"kernel_seconds", totals.compute_seconds - totals.copy_seconds},
              {"total_seconds", account.seconds},
              {"backend", machine.backend},
              {"device", machine.device},
              {"threads", machine.threads},
              {"vector_width", machine.vector_width},
              {"ranks", account.ranks},
              {"parts", account.done.parts},
              {"resumed_parts", account.done.resumed_parts},
              {"counts", Json::object()},
              {"kernels", Json::object()}};
  const Chain& chain = account.chain;
  for (const KernelReport& kernel : account.kernels) {
    report["kernels"][kernel.name] = {{"team_size", kernel.team_size},
                                      {"vector_length", kernel.vector_length},
                                      {"scratch_level", kernel.scratch_level}};
  }
  for (std::size_t link = 0; link < chain.links().size(); ++link) {
    const std::string& app = chain.links()[link].app;
    Json counts = Json::object();
    for (const Count& count : account.done.counts[link]) {
      if (!count.name.empty()) report["counts"][chain.qualified(app, count.name)] = counts[count.name] = count.rows;
    }
    if (!chain.names_apps()) continue;
    report["apps"][app] = {
        {"compute_seconds", totals.apps[link].compute_seconds}, {"items", totals.apps[link].items}, {"counts", counts}};
  }
  if (with_record) report.update(machine_record());
  for (const StepTime& step : account.steps) report["steps"][step.name] = step.seconds;
  return json_text(report);
}

}  // namespace kreco::apps
