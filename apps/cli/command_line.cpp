// The command line of kreco-<app>.

#include "kreco/apps/cli/command_line.hpp"

#include <cstdlib>

#include "kreco/apps/cli/arguments.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::apps {
namespace {

bool may_be_configuration(const io::Path& path) {
  const std::string name = io::lower_case(path.filename().string());
  if (name.ends_with(".yaml") || name.ends_with(".yml")) return true;
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) && !std::filesystem::is_directory(path, ignored) &&
         !io::is_hdf5(path) && name.find(".csv") == std::string::npos && name.find(".tsv") == std::string::npos;
}

/// --input takes all that follows it, which may include the configuration.
void sort_out_inputs(const std::vector<std::string>& paths, ReconstructOptions& options) {
  for (const std::string& path : paths) {
    if (path.empty()) throw InputError("--input: the path is empty (see --help)");
    if (options.input.empty()) {
      options.input = path;
    } else if (options.config.file.empty() && may_be_configuration(path)) {
      options.config.file = path;
    } else {
      options.more_inputs.emplace_back(path);
    }
  }
}

/// Ranks that share processors would otherwise each start a thread on all of them.
void limit_threads(const Ranks& ranks) {
  if (const std::optional<int> share = ranks.shared_processors(); share && std::getenv("OMP_NUM_THREADS") == nullptr) {
    setenv("KOKKOS_NUM_THREADS", std::to_string(*share).c_str(), 0);
  }
}

int reconstruct_main(const Algorithm& algorithm, int argc, char** argv, Ranks& ranks) {
  ReconstructOptions options;
  std::vector<std::string> inputs;
  bool without_mpi = false;
  CLI::App program(algorithm.purpose, "kreco-" + algorithm.name);
  add_config(program, options.config, "launch.batch_events=10");
  program.add_option("--input", inputs, "The dataset to read, or several to read as one")->type_name("PATH");
  program
      .add_option("--events", options.events,
                  "Only the events from place A, counting from 0, up to but not including B")
      ->type_name("A:B")
      ->check([](const std::string& text) { return text.empty() ? "the range is empty" : ""; });
  add_path(program, "--conditions", options.conditions,
           "The dataset of conditions, if any are needed. Default: the first input");
  add_path(program, "--output", options.output, "The dataset to write");
  add_path(program, "--report", options.report, "Writes counts, times and launch settings as JSON");
  program.add_flag("--steps", options.steps, "Shows the time of each step. On a GPU, this waits for every kernel");
  program.add_flag("--resume", options.resume, "Writes the output in parts, and keeps those of an interrupted run");
  program.add_flag("--no-mpi", without_mpi, "Works alone, even under mpirun or srun");
  program.footer(dataset_help + "\nFlags such as --kokkos-num-threads=N go to Kokkos; --kokkos-help lists them.\n" +
                 "Tables and keys: docs/" + algorithm.name + ".md. For input to try: kreco simulate " + algorithm.name +
                 " --output events.h5");

  const std::vector<std::string> kokkos_flags = take_kokkos_flags(argc, argv);
  if (!parse(program, argc, argv)) return 0;
  sort_out_inputs(inputs, options);
  if (!without_mpi) ranks.start();
  limit_threads(ranks);
  // Kokkos hands a node's GPUs to its ranks in turn.
  const Runtime runtime(kokkos_flags);
  if (std::ranges::count(kokkos_flags, "--kokkos-help") > 0) return 0;
  reconstruct(algorithm, options, ranks);
  return 0;
}

}  // namespace

int run_app(const std::string& name, int argc, char** argv) {
  Ranks ranks;
  const int status =
      with_exit_status("kreco-" + name, [&] { return reconstruct_main(algorithm_named(name), argc, argv, ranks); });
  ranks.stop(status);
  return status;
}

}  // namespace kreco::apps
