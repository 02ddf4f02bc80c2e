// The command line of kreco-<app>.

#include <cstdlib>

#include "kreco/apps/cli/arguments.hpp"
#include "kreco/apps/cli/command_line.hpp"
#include "kreco/apps/cli/exit_status.hpp"
#include "kreco/apps/cli/heap.hpp"
#include "kreco/apps/mpi/launcher.hpp"
#include "kreco/core/io/text.hpp"
#include "kreco/core/machine.hpp"

namespace kreco::apps {
namespace {

bool is_yaml_file(const io::Path& path) {
  const std::string extension = io::lower_case(path.extension().string());
  std::error_code absent;
  return (extension == ".yaml" || extension == ".yml") && !std::filesystem::is_directory(path, absent);
}

/// --input takes all the paths that follow it, so the configuration may be among them.
void sort_out_inputs(const std::vector<std::string>& paths, ReconstructOptions& options) {
  for (const std::string& path : paths) {
    if (options.input.empty()) {
      options.input = path;
    } else if (!is_yaml_file(path)) {
      options.more_inputs.emplace_back(path);
    } else if (options.config.file.empty()) {
      options.config.file = path;
    } else {
      throw InputError(path + ": the configuration is " + options.config.file.string() + " already. Give only one");
    }
  }
}

/// Ranks that may run on the same processors would otherwise each start a thread on all of them.
void limit_threads(const Ranks& ranks) {
  const std::optional<int> threads = ranks.threads_per_rank();
  if (threads && std::getenv("OMP_NUM_THREADS") == nullptr) {
    setenv("KOKKOS_NUM_THREADS", std::to_string(*threads).c_str(), 0);
  }
}

int reconstruct_main(const Algorithm& algorithm, int argc, char** argv, Ranks& ranks, ErrorReport& report) {
  ReconstructOptions options;
  std::vector<std::string> inputs;
  bool without_mpi = false;
  CLI::App program(algorithm.purpose, "kreco-" + algorithm.name);
  add_config(program, options.config, "launch.batch_events=10");
  program.add_option("--input", inputs, "The dataset to read, or several to read as one")
      ->type_name(path_type)
      ->check(not_empty("path"));
  program
      .add_option("--events", options.events,
                  "Only the events from place A, counting from 0, up to but not including B")
      ->type_name("A:B")
      ->check(not_empty("range"));
  add_path(program, "--conditions", options.conditions,
           "The dataset of conditions, if any are needed. Default: the first input");
  add_path(program, "--output", options.output, "The dataset to write");
  add_force(program, options.force);
  add_path(program, "--report", options.report, "Writes counts, times and launch settings as JSON");
  program.add_flag("--steps", options.steps, "Shows the time of each step. On a GPU, this waits for every kernel");
  program.add_flag("--resume", options.resume, "Writes the output in parts, and keeps those of an interrupted run");
  program.add_flag("--no-mpi", without_mpi, "Works alone, even under mpirun or srun");
  program.footer(dataset_help + "\nFlags such as --kokkos-num-threads=N go to Kokkos; --kokkos-help lists them.\n" +
                 "Tables and keys: docs/" + algorithm.name + ".md. For input to try: kreco simulate " + algorithm.name +
                 " --output events.h5");

  const std::vector<std::string> kokkos_flags = take_kokkos_flags(argc, argv);
  if (!parse(program, argc, argv, report)) return 0;
  sort_out_inputs(inputs, options);
  if (!without_mpi) {
    ranks.start();
    if (ranks.size() == 1) warn_if_mpi_did_not_join(program.get_name());
  }
  limit_threads(ranks);
  // Kokkos hands a node's GPUs to its ranks in turn.
  const Runtime runtime(kokkos_flags);
  if (std::ranges::count(kokkos_flags, "--kokkos-help") > 0) return 0;
  reconstruct(algorithm, options, ranks);
  return 0;
}

}  // namespace

int run_app(const std::string& name, int argc, char** argv) {
  use_huge_page_heap();
  Ranks ranks;
  const int status = with_exit_status("kreco-" + name, [&](ErrorReport& report) {
    return reconstruct_main(algorithm_named(name), argc, argv, ranks, report);
  });
  ranks.stop(status);
  return status;
}

}  // namespace kreco::apps
