// The command line of kreco.

#include <algorithm>

#include "kreco/apps/cli/arguments.hpp"
#include "kreco/apps/cli/command_line.hpp"

namespace kreco::apps {
namespace {

CLI::Option* add_app_name(CLI::App& command, std::string& name) {
  std::vector<std::string> names;
  for (const Algorithm& algorithm : suite()) names.push_back(algorithm.name);
  return command.add_option("app", name, "The algorithm")->required()->check(CLI::IsMember(names));
}

void add_sample_source(CLI::App& command, SampleSource& source) {
  add_config(command, source.config, "simulation.vertices.pileup=200");
  add_path(command, "--input", source.input, "A dataset whose first events are used. Default: simulated events");
  add_path(command, "--conditions", source.conditions, "The dataset of conditions. Default: the input");
}

int tools_main(int argc, char** argv) {
  const std::vector<std::string> kokkos_flags = take_kokkos_flags(argc, argv);
  CLI::App program("Makes, checks and converts the datasets of kreco's apps, and measures their speed.", "kreco");
  program.require_subcommand(0, 1)->footer(dataset_help);
  std::string app;

  SimulateOptions simulation;
  CLI::App& simulating = *program.add_subcommand("simulate", "Simulates an app's input, with truth and conditions");
  add_app_name(simulating, app);
  add_config(simulating, simulation.config, "simulation.vertices.pileup=200");
  simulating.add_option("--events", simulation.events, "How many. Default: 100")->type_name("N");
  simulating.add_option("--seed", simulation.seed, "The same seed gives the same events. Default: 1")->type_name("S");
  add_path(simulating, "--output", simulation.output, "The dataset to write")->required();

  ValidateOptions validation;
  CLI::App& validating = *program.add_subcommand("validate", "Measures an app's output against the truth");
  add_app_name(validating, app);
  add_path(validating, "truth", validation.truth, "The simulated dataset that the app read")->required();
  add_path(validating, "result", validation.result, "The dataset that it wrote")->required();
  add_path(validating, "--report", validation.report, "Writes the figures as JSON");

  io::Path source;
  io::Path copy;
  CLI::App& converting = *program.add_subcommand("convert", "Copies a dataset between CSV and HDF5");
  add_path(converting, "input", source, "The dataset to read")->required();
  add_path(converting, "output", copy, "The dataset to write")->required();
  ConvertOptions conversion;
  converting.add_flag("--group-events", conversion.group_events,
                      "Sorts by event, so that an event's rows are adjacent");
  converting.add_option("--table", conversion.table,
                        "The table that a single CSV file holds. Default: the file's stem");
  converting.add_option("--drop", conversion.dropped, "Leaves out a column or table. May be repeated")
      ->allow_extra_args(false);

  CompareOptions comparison;
  CLI::App& comparing = *program.add_subcommand("compare", "Compares two datasets row by row. Status 1 if they differ");
  add_path(comparing, "expected", comparison.expected, "A dataset")->required();
  add_path(comparing, "actual", comparison.actual, "Another")->required();
  comparing.add_option("--absolute", comparison.absolute, "The difference allowed in real numbers. Default: 0");
  comparing.add_option("--relative", comparison.relative, "More, as a fraction of the expected value. Default: 0");
  comparing
      .add_option("--tolerance", comparison.column_tolerances, "For one column, such as z=1e-4,0. May be repeated")
      ->type_name("[TABLE.]COLUMN=ABSOLUTE[,RELATIVE]")
      ->allow_extra_args(false);

  SampleSource probed;
  CLI::App& informing =
      *program.add_subcommand("info", "Shows the back end and its limits, or an app's kernels and their ranges");
  add_app_name(informing, app)->required(false);
  add_sample_source(informing, probed);

  TuneOptions tuning_options;
  CLI::App& tuning = *program.add_subcommand("tune", "Finds an app's fastest launch settings on this machine");
  add_app_name(tuning, app);
  add_sample_source(tuning, tuning_options.source);
  add_path(tuning, "--output", tuning_options.output, "The configuration to write")->required();
  tuning.add_option("--seconds", tuning_options.seconds, "The time budget. Default: 60")->type_name("S");
  tuning
      .add_option("--rows", tuning_options.rows, "The rows of input to time. Default: 4 batches on a host, 1 on a GPU")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000'000).description(""));

  ScaleOptions studies;
  CLI::App& scaling = *program.add_subcommand("scale", "Times an app over threads, ranks and settings");
  scaling.add_option("studies", studies.studies, "YAML files, such as those in configs/studies")
      ->required()
      ->type_name("PATH");
  add_path(scaling, "--config", studies.base, "A configuration that each study adds to, such as a tuned one");
  add_assignments(scaling, studies.assignments, "study.repeats=9");
  scaling.add_option("--scan", studies.scans, "Runs only this scan. May be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false);
  add_path(scaling, "--output", studies.output, "The folder for each study's JSON and CSV")->required();
  scaling.add_flag("--resume", studies.resume, "Keeps the runs that the folder has, and does the rest");

  if (argc > 1 && std::ranges::count(suite(), std::string(argv[1]), &Algorithm::name) > 0) {
    throw InputError(std::string("this algorithm has a program of its own: run kreco-") + argv[1]);
  }
  if (!parse(program, argc, argv)) return 0;
  if (comparing.parsed()) return compare(comparison) ? 0 : failure;
  if (simulating.parsed()) {
    const Runtime runtime(kokkos_flags);
    simulate(algorithm_named(app), simulation);
  } else if (validating.parsed()) {
    validate(algorithm_named(app), validation);
  } else if (converting.parsed()) {
    convert(source, copy, conversion);
  } else if (informing.parsed()) {
    const Runtime runtime(kokkos_flags);
    app.empty() ? info() : info(algorithm_named(app), probed);
  } else if (scaling.parsed()) {
    if (!kokkos_flags.empty())
      throw InputError(kokkos_flags[0] + ": a study sets its own threads (see docs/scaling.md)");
    scale(studies);
  } else if (tuning.parsed()) {
    const Runtime runtime(kokkos_flags);
    return tune(algorithm_named(app), tuning_options) ? 0 : failure;
  } else {
    throw InputError("name a command: simulate, validate, convert, compare, info, tune or scale (see --help)");
  }
  return 0;
}

}  // namespace

int run_tools(int argc, char** argv) {
  return with_exit_status("kreco", [&] { return tools_main(argc, argv); });
}

}  // namespace kreco::apps
