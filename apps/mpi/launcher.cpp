#include "kreco/apps/mpi/launcher.hpp"

#include <cstdlib>
#include <optional>

#include <fmt/format.h>

#include "kreco/apps/mpi/ranks.hpp"
#include "kreco/core/io/numbers.hpp"

namespace kreco::apps {
namespace {

struct LauncherVariable {
  const char* name;
  int value;
};

std::optional<LauncherVariable> first_variable_set(std::initializer_list<const char*> names) {
  for (const char* const name : names) {
    if (const char* const text = std::getenv(name)) return {{name, io::parse_number<int>(text).value_or(0)}};
  }
  return std::nullopt;
}

/// The number of processes, as the launchers of Open MPI, MPICH and MVAPICH give it.
std::optional<LauncherVariable> mpi_world_size() {
  return first_variable_set({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"});
}

/// The variable which shows that the launcher has started several processes, if it has.
std::optional<LauncherVariable> sign_of_several_processes() {
  // An mpirun in a Slurm job starts its own daemons as a step, so its count goes before the step's.
  if (const auto size = mpi_world_size()) return size->value > 1 ? size : std::nullopt;
  // SLURM_NTASKS would not do: a batch script has it too, and runs only once.
  if (const auto tasks = first_variable_set({"SLURM_STEP_NUM_TASKS"}); tasks && tasks->value > 1) return tasks;
  // These launchers give only a process's own number.
  const auto rank = first_variable_set({"PMIX_RANK", "PMI_RANK", "PALS_RANKID", "ALPS_APP_PE"});
  return rank && rank->value > 0 ? rank : std::nullopt;
}

void warn_of_repeated_job(const std::string& speaker, const std::string& cause, const std::string& remedy) {
  const auto sign = sign_of_several_processes();
  if (!sign) return;
  fmt::print(stderr,
             "{}: warning: a launcher started several processes ({}={}), but {}, so each does the whole job. {}. "
             "If each has a job of its own, give --no-mpi\n",
             speaker, sign->name, sign->value, cause, remedy);
}

}  // namespace

bool launcher_offers_mpi() {
  if (const auto size = mpi_world_size()) return size->value != 1;
  return std::getenv("PMIX_RANK") != nullptr;
}

void warn_if_mpi_did_not_join(const std::string& program) {
  if (mpi_is_built()) {
    warn_of_repeated_job(program, "MPI did not join them",
                         "Use srun --mpi=pmix, or the mpirun of the MPI that kreco was built with");
  } else {
    warn_of_repeated_job(program, "this build has no MPI", "Build with -DKRECO_MPI=ON");
  }
}

void warn_if_launched_many_times(const std::string& command) {
  warn_of_repeated_job(command, "this command does not use MPI", "Run it without the launcher");
}

}  // namespace kreco::apps
