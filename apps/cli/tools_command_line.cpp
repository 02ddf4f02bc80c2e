// The command line of kreco, which runs one of its subcommands.

#include <algorithm>

#include "kreco/apps/cli/command_line.hpp"
#include "kreco/apps/cli/exit_status.hpp"
#include "kreco/apps/cli/subcommands.hpp"
#include "kreco/apps/mpi/launcher.hpp"
#include "kreco/core/machine.hpp"

namespace kreco::apps {
namespace {

int tools_main(int argc, char** argv, ErrorReport& report) {
  const KokkosFlags kokkos_flags = take_kokkos_flags(argc, argv);
  CLI::App program("Makes, checks and converts the datasets of kreco's apps, and measures their speed.", "kreco");
  program.require_subcommand(0, 1)->footer(dataset_help);
  const std::vector<Subcommand> subcommands{add_simulate(program), add_derive(program),  add_validate(program),
                                            add_convert(program),  add_compare(program), add_info(program),
                                            add_tune(program),     add_scale(program),   add_score(program)};
  bool without_mpi = false;
  for (const Subcommand& subcommand : subcommands) {
    subcommand.arguments->add_flag("--no-mpi", without_mpi, "Does not warn under mpirun or srun that it works alone");
  }

  if (argc > 1 && std::ranges::count(suite(), std::string(argv[1]), &Algorithm::name) > 0) {
    throw InputError(std::string("this algorithm has a program of its own: run kreco-") + argv[1]);
  }
  if (!parse(program, argc, argv, report)) return 0;
  const auto chosen = std::ranges::find_if(subcommands, [](const Subcommand& any) { return any.arguments->parsed(); });
  if (chosen == subcommands.end()) {
    throw InputError(
        "name a command: simulate, derive, validate, convert, compare, info, tune, scale or score (see --help)");
  }
  if (!without_mpi) warn_if_launched_many_times("kreco " + chosen->arguments->get_name());
  return chosen->run(kokkos_flags) ? 0 : failure;
}

}  // namespace

int run_tools(int argc, char** argv) {
  return with_exit_status("kreco", [&](ErrorReport& report) { return tools_main(argc, argv, report); });
}

}  // namespace kreco::apps
