#pragma once

#include <catch2/catch_test_macros.hpp>

#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {

/// Lets Open MPI run as root and on few cores. Its own leaks are not ours to find.
inline const std::string mpi_environment =
    "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 "
    "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader "
    "ASAN_OPTIONS=detect_leaks=0 ";

/// What precedes a command that is to run on so many ranks.
inline std::string mpirun(int ranks) {
  return mpi_environment + "OMP_NUM_THREADS=1 mpirun --bind-to none -n " + std::to_string(ranks) + " ";
}

/// Skips the rest of the test in a build without MPI, or on a machine without its launcher.
inline void require_mpi(const Sandbox& sandbox) {
  if (sandbox.run("kreco info | grep '^MPI *yes'").status != 0) SKIP("this build has no MPI");
  if (sandbox.run("command -v mpirun").status != 0) SKIP("this machine has no mpirun");
}

}  // namespace kreco::testing
