#pragma once

// What a launcher such as mpirun or srun tells its processes through the environment.

#include <string>

namespace kreco::apps {

/// Whether a launcher offers MPI a way to other processes. Under one that offers none, MPI_Init may abort.
bool launcher_offers_mpi();

/// For an app whose MPI has found no other rank. Warns if the launcher has started several processes nonetheless.
void warn_if_mpi_did_not_join(const std::string& program);

/// For a command that never uses MPI. Warns if a launcher has started several processes.
void warn_if_launched_many_times(const std::string& command);

}  // namespace kreco::apps
