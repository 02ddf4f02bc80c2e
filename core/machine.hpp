#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace kreco {

/// What this build runs on.
struct Machine {
  std::string backend;  ///< openmp, cuda, hip, serial, ...
  std::string device;
  std::string kokkos_version;
  bool is_host;
  int threads;  ///< on the host
  int vector_width;
  int largest_team;
  std::size_t level_0_scratch;
  std::size_t level_1_scratch;
};

/// Kokkos must be running.
Machine describe_machine();

/// Whether a new thread would get a processor without taking one from the kernels.
bool has_spare_core();

const char* version();

/// Removes the --kokkos-* flags from a command line, so that the rest can be parsed before Kokkos starts.
std::vector<std::string> take_kokkos_flags(int& argc, char** argv);

/// Runs Kokkos for its lifetime.
class Runtime {
 public:
  explicit Runtime(std::vector<std::string> kokkos_flags);
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
};

}  // namespace kreco
