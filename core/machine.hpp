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
  bool has_own_memory = false;  ///< so batches are copied: a GPU, or a host that emulates one
  std::size_t free_memory = 0;  ///< on a GPU, in bytes
};

/// A batch of this many rows keeps a large GPU busy. More would only cost memory.
inline constexpr std::size_t device_batch_rows = 4'000'000;

/// Kokkos must be running.
Machine describe_machine();

/// Whether a new thread would get a processor without taking one from the kernels.
bool has_spare_core();

/// Of the whole machine, at this moment. Without Linux's /proc, all seem idle.
int idle_cores();
/// The same before Kokkos started, whose threads keep cores busy while they wait.
int idle_cores_at_start();

/// Whether a flag or the environment has set the number of threads.
bool threads_were_chosen();

/// Whether a Kokkos tool listens.
bool has_profiler();

const char* version();

/// Removes the --kokkos-* flags from a command line, so that the rest can be parsed before Kokkos starts.
std::vector<std::string> take_kokkos_flags(int& argc, char** argv);

/// Runs Kokkos for its lifetime. Throws if this is a build for a GPU and there is none.
class Runtime {
 public:
  explicit Runtime(std::vector<std::string> kokkos_flags);
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
};

}  // namespace kreco
