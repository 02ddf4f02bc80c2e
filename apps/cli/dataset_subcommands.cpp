// The subcommands that make, check and convert datasets.

#include <memory>

#include "kreco/apps/cli/subcommands.hpp"
#include "kreco/core/machine.hpp"

namespace kreco::apps {

Subcommand add_simulate(CLI::App& program) {
  const auto given = std::make_shared<ForApp<SimulateOptions>>();
  SimulateOptions& options = given->options;
  CLI::App& command = *program.add_subcommand("simulate", "Simulates an app's input, with truth and conditions");
  add_app_name(command, given->app);
  add_config(command, options.config, "simulation.vertices.pileup=200");
  command.add_option("--events", options.events, "How many. Default: 100")->type_name("N");
  command.add_option("--seed", options.seed, "The same seed gives the same events. Default: 1")->type_name("S");
  add_path(command, "--output", options.output, "The dataset to write")->required();
  add_force(command, options.force);
  return {&command, [given](const KokkosFlags& kokkos_flags) {
            const Runtime runtime(kokkos_flags);
            simulate(algorithm_named(given->app), given->options);
            return true;
          }};
}

Subcommand add_derive(CLI::App& program) {
  const auto given = std::make_shared<ForApp<DeriveOptions>>();
  DeriveOptions& options = given->options;
  CLI::App& command =
      *program.add_subcommand("derive", "Makes the conditions of ecal, clusters or candidates from your own data");
  add_app_name(command, given->app);
  add_config(command, options.config, "candidates.derive.tail=0.002");
  add_path(command, "--input", options.input, "The dataset of events, or for clusters of cells")->required();
  add_path(command, "--conditions", options.conditions, "The dataset that has the detector. Default: the input");
  add_path(command, "--output", options.output, "The dataset to write")->required();
  add_force(command, options.force);
  return {&command, [given](const KokkosFlags& /*unused*/) {
            derive(algorithm_named(given->app), given->options);
            return true;
          }};
}

Subcommand add_validate(CLI::App& program) {
  const auto given = std::make_shared<ForApp<ValidateOptions>>();
  ValidateOptions& options = given->options;
  CLI::App& command = *program.add_subcommand("validate", "Measures an app's output against the truth");
  add_app_name(command, given->app);
  add_path(command, "truth", options.truth, "The simulated dataset that the app read")->required();
  add_path(command, "result", options.result, "The dataset that it wrote")->required();
  add_path(command, "later_result", options.later_result, "What the next app made of that, such as the fitted tracks");
  add_path(command, "--conditions", options.conditions, "The dataset that has the detector. Default: the truth");
  add_path(command, "--report", options.report, "Writes the figures as JSON");
  add_path(command, "--output", options.output, "Writes the matches: a row for each true and each found object");
  add_force(command, options.force);
  return {&command, [given](const KokkosFlags& /*unused*/) {
            validate(algorithm_named(given->app), given->options);
            return true;
          }};
}

Subcommand add_convert(CLI::App& program) {
  struct Given {
    io::Path input;
    io::Path output;
    ConvertOptions options;
  };
  const auto given = std::make_shared<Given>();
  ConvertOptions& options = given->options;
  CLI::App& command = *program.add_subcommand("convert", "Copies a dataset between CSV and HDF5");
  add_path(command, "input", given->input, "The dataset to read")->required();
  add_path(command, "output", given->output, "The dataset to write")->required();
  command.add_flag("--group-events", options.group_events, "Sorts by event, so that an event's rows are adjacent");
  command.add_option("--table", options.table, "The table that a single CSV file holds. Default: the file's stem");
  command.add_option("--drop", options.dropped, "Leaves out a column or table. May be repeated")
      ->allow_extra_args(false);
  add_force(command, options.maker.force);
  command
      .add_option("--made-by", options.maker.command,
                  "Records another command as the output's maker. For programs that write through this one")
      ->type_name("NAME")
      ->check(not_empty("name"));
  return {&command, [given](const KokkosFlags& /*unused*/) {
            convert(given->input, given->output, given->options);
            return true;
          }};
}

Subcommand add_compare(CLI::App& program) {
  const auto options = std::make_shared<CompareOptions>();
  CLI::App& command = *program.add_subcommand("compare", "Compares two datasets row by row. Status 1 if they differ");
  add_path(command, "expected", options->expected, "A dataset")->required();
  add_path(command, "actual", options->actual, "Another")->required();
  command.add_option("--absolute", options->absolute, "The difference allowed in real numbers. Default: 0");
  command.add_option("--relative", options->relative, "More, as a fraction of the expected value. Default: 0");
  command.add_option("--tolerance", options->column_tolerances, "For one column, such as z=1e-4,0. May be repeated")
      ->type_name("[TABLE.]COLUMN=ABSOLUTE[,RELATIVE]")
      ->allow_extra_args(false);
  return {&command, [options](const KokkosFlags& /*unused*/) { return compare(*options); }};
}

}  // namespace kreco::apps
