// The subcommands that describe the machine, and measure the apps' speed on it.

#include <memory>

#include "kreco/apps/cli/subcommands.hpp"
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

}  // namespace kreco::apps
