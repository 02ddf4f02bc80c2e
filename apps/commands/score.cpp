#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "kreco/apps/cli/progress.hpp"
#include "kreco/apps/cli/report.hpp"
#include "kreco/apps/commands/commands.hpp"
#include "kreco/apps/mpi/processors.hpp"
#include "kreco/apps/score/copies.hpp"
#include "kreco/apps/score/launch_files.hpp"
#include "kreco/apps/score/scores.hpp"
#include "kreco/apps/study/machine_record.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/output/overwrite.hpp"
#include "kreco/core/machine.hpp"

namespace kreco::apps {
namespace {

void check_score_options(const ScoreOptions& options, const std::vector<std::string>& kokkos_flags) {
  require_at_least("--seconds", static_cast<float>(options.seconds), 0.0f);
  if (const auto processors = std::ssize(allowed_processors()); options.copies > processors) {
    throw InputError(fmt::format("--copies {}: each needs a processor, and there are {}", options.copies, processors));
  }
  for (const std::string& flag : kokkos_flags) {
    if (options.copies > 1 && flag.find("device-id") != std::string::npos) {
      throw InputError(flag + ": with --copies, each copy takes the card of its own number");
    }
  }
  if (options.output.empty()) return;
  for (const std::string& file : options.configs) io::refuse_overwrite(options.output, file, "configuration");
  refuse_dataset(options.output);
  if (!options.force) require_score_or_nothing(options.output);
}

/// Over a tenth of those that the score is to fill, beside the one that asks.
bool other_programs_keep_cores_busy() { return 10 * (idle_cores() + 1) < 9 * std::ssize(allowed_processors()); }

std::vector<int> processors_of_copy(int number, int copies) {
  const std::vector<int> all = processors_by_core();
  const auto first = all.begin() + number * std::ssize(all) / copies;
  return {first, first + std::ssize(all) / copies};
}

/// The user's come last, and so win. A host ignores the choice of a card.
std::vector<std::string> flags_of_copy(int number, std::size_t processors, const std::vector<std::string>& given) {
  std::vector<std::string> flags{fmt::format("--kokkos-device-id={}", number)};
  if (!threads_were_chosen()) flags.push_back(fmt::format("--kokkos-num-threads={}", processors));
  flags.insert(flags.end(), given.begin(), given.end());
  return flags;
}

/// The entries of all workloads. Only the first copy gets and prints them.
Json run_workloads(const std::vector<ChosenWorkload>& chosen, double seconds, const Copies& copies) {
  Json entries = Json::object();
  const Scenario* simulated = nullptr;
  io::MemoryDataset input("");
  for (const ChosenWorkload& one : chosen) {
    const Workload& workload = one.workload;
    if (std::exchange(simulated, workload.scenario) != workload.scenario) input = simulate_scenario(*simulated);
    io::MemoryDataset result("the result");
    const MeasureOptions options{seconds, one.launch(), [&] { copies.gather(Json::object()); }};
    Measurement measured;
    try {
      measured = measure_workload(workload, input, options, result);
    } catch (const ParameterError& error) {
      throw one.config.locate(error);
    }
    const std::vector<Json> all = copies.gather(entry_of(workload, measured));
    if (all.empty()) continue;
    print_entry(workload.name, entries[workload.name] = joined_entry(all));
  }
  return entries;
}

/// False if a checksum differs.
bool conclude(const Json& score, const std::vector<ChosenWorkload>& chosen, const io::Path& output) {
  ReportFile(output).write_text(json_text(score));
  if (!score.at("score").is_null()) {
    fmt::print("\nScore: {:.1f} events/s, the geometric mean\n", score.at("score").get<double>());
  }
  if (!output.empty()) fmt::print("Wrote {}\n", output.string());
  std::fflush(stdout);
  bool correct = true;
  for (const ChosenWorkload& one : chosen) {
    for (const std::string& line : mismatches_of(one.workload, score.at("workloads").at(one.workload.name))) {
      fmt::print(stderr, "kreco: {}\n", line);
      correct = false;
    }
  }
  return correct;
}

}  // namespace

bool score(const ScoreOptions& options, const std::vector<std::string>& kokkos_flags) {
  check_score_options(options, kokkos_flags);
  const std::vector<ChosenWorkload> chosen = choose_workloads(options);
  const bool is_busy = other_programs_keep_cores_busy();
  bool correct = false;
  Copies::run(options.copies, [&](const Copies& copies) {
    const bool is_first = copies.number() == 0;
    const bool is_alone = options.copies == 1;
    const std::vector<int> processors = processors_of_copy(copies.number(), options.copies);
    const Runtime runtime(is_alone ? kokkos_flags : flags_of_copy(copies.number(), processors.size(), kokkos_flags));
    for (const ChosenWorkload& one : chosen) std::ignore = one.launch();  // to find a mistake before any has run

    Json json{{"score", nullptr},
              {"workloads_version", workloads_version},
              {"seconds", options.seconds},
              {"copies", options.copies},
              {"workloads", nullptr}};
    json.update(machine_record());
    if (is_first) {
      catch_interrupts();
      const ReportFile writable(options.output);
      if (is_busy && options.seconds > 0)
        fmt::print(stderr, "kreco: warning: other programs are running, and will lower the score\n");
      fmt::print("Workloads of version {} on {}, {}\n\n", workloads_version, machine_in(json),
                 options.seconds > 0 ? duration_text(options.seconds) + " each" : "checked only");
      print_entry_header();
    }
    // OpenMP's own binding would put all copies on the same processors.
    const Machine machine = describe_machine();
    if (machine.is_host && options.seconds > 0 && (!is_alone || std::getenv("OMP_PROC_BIND") == nullptr)) {
      bind_threads(machine.threads, processors);
      json["run"].update({{"binding", "spread"}, {"places", "threads"}});
    }
    json["workloads"] = run_workloads(chosen, options.seconds, copies);
    json["score"] = score_of(json["workloads"]);
    if (is_first) correct = conclude(json, chosen, options.output);
  });
  return correct;
}

}  // namespace kreco::apps
