// The subcommands that describe the machine, and measure the apps' speed on it.

#include <memory>

#include "kreco/apps/cli/subcommands.hpp"
#include "kreco/apps/score/workloads.hpp"
#include "kreco/core/machine.hpp"

namespace kreco::apps {
namespace {

void add_sample_source(CLI::App& command, SampleSource& source) {
  add_config(command, source.config, "simulation.vertices.pileup=200");
  add_path(command, "--input", source.input, "A dataset whose first events are used. Default: simulated events");
  add_path(command, "--conditions", source.conditions, "The dataset of conditions. Default: the input");
}

}  // namespace

Subcommand add_info(CLI::App& program) {
  const auto given = std::make_shared<ForApp<SampleSource>>();
  CLI::App& command =
      *program.add_subcommand("info", "Shows the back end and its limits, or an app's kernels and their ranges");
  add_app_name(command, given->app)->required(false);
  add_sample_source(command, given->options);
  return {&command, [given](const KokkosFlags& kokkos_flags) {
            const Runtime runtime(kokkos_flags);
            given->app.empty() ? info() : info(algorithm_named(given->app), given->options);
            return true;
          }};
}

Subcommand add_tune(CLI::App& program) {
  const auto given = std::make_shared<ForApp<TuneOptions>>();
  TuneOptions& options = given->options;
  CLI::App& command = *program.add_subcommand("tune", "Finds an app's fastest launch settings on this machine");
  add_app_name(command, given->app);
  add_sample_source(command, options.source);
  add_path(command, "--output", options.output, "The configuration to write")->required();
  add_force(command, options.force);
  command.add_option("--seconds", options.seconds, "The time budget. Default: 60")->type_name("S");
  command.add_option("--rows", options.rows, "The rows of input to time. Default: 4 batches on a host, 1 on a GPU")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000'000).description(""));
  return {&command, [given](const KokkosFlags& kokkos_flags) {
            const Runtime runtime(kokkos_flags);
            return tune(algorithm_named(given->app), given->options);
          }};
}

Subcommand add_scale(CLI::App& program) {
  const auto options = std::make_shared<ScaleOptions>();
  CLI::App& command = *program.add_subcommand("scale", "Times an app over threads, ranks and settings");
  command.add_option("studies", options->studies, "YAML files, such as those in configs/studies")
      ->required()
      ->type_name(path_type);
  add_path(command, "--config", options->base, "A configuration that each study adds to, such as a tuned one");
  add_assignments(command, options->assignments, "study.repeats=9");
  command.add_option("--scan", options->scans, "Runs only this scan. May be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command.add_option("--seconds", options->seconds, "Repeats each point until its runs have taken this long")
      ->type_name("S")
      ->check(not_empty("number"));
  add_path(command, "--output", options->output, "The folder for each study's JSON and CSV")->required();
  add_force(command, options->force);
  command.add_flag("--resume", options->resume, "Keeps the runs that the folder has, and does the rest");
  return {&command, [options](const KokkosFlags& kokkos_flags) {
            if (!kokkos_flags.empty()) {
              throw InputError(kokkos_flags[0] + ": a study sets its own threads (see docs/scaling.md)");
            }
            scale(*options);
            return true;
          }};
}

Subcommand add_score(CLI::App& program) {
  const auto options = std::make_shared<ScoreOptions>();
  const auto compared = std::make_shared<std::vector<std::string>>();
  std::vector<std::string> names;
  for (const Workload& workload : workloads()) names.push_back(workload.name);
  CLI::App& command =
      *program.add_subcommand("score", "Checks and times fixed workloads, for one figure of this machine");
  command.add_option("configs", options->configs, "YAML files for their launch settings, such as those of kreco tune")
      ->type_name(path_type)
      ->check(not_empty("path"));
  add_assignments(command, options->assignments, "launch.team_size=64");
  command.add_option("--seconds", options->seconds, "The time for each workload; 0 only checks them. Default: 5")
      ->type_name("S")
      ->check(not_empty("number"));
  command
      .add_option("--copies", options->copies, "Processes that divide the processors, or take a card each. Default: 1")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""));
  command.add_option("--workload", options->workloads, "Runs only this one. May be repeated")
      ->check(CLI::IsMember(names))
      ->allow_extra_args(false);
  add_path(command, "--output", options->output, "The JSON file to write");
  add_force(command, options->force);
  CLI::Option& compare =
      *command.add_option("--compare", *compared, "Sets two such files side by side, and runs nothing");
  compare.type_name(path_type)->expected(2);
  for (const char* other : {"configs", "--set", "--seconds", "--copies", "--workload", "--output"})
    compare.excludes(other);
  return {&command, [options, compared](const KokkosFlags& kokkos_flags) {
            if (compared->empty()) return score(*options, kokkos_flags);
            compare_scores(compared->at(0), compared->at(1));
            return true;
          }};
}

}  // namespace kreco::apps
