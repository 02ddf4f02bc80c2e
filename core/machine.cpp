#include "kreco/core/machine.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <thread>

#include <sched.h>

#include "kreco/core/teams/team_kernel.hpp"

namespace kreco {
namespace {

#if defined(KOKKOS_ENABLE_CUDA)

std::string device_name() { return Exec().cuda_device_prop().name; }

std::size_t free_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  return cudaMemGetInfo(&free, &total) == cudaSuccess ? free : 0;
}

#elif defined(KOKKOS_ENABLE_HIP)

std::string device_name() { return Exec::hip_device_prop().name; }

std::size_t free_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  return hipMemGetInfo(&free, &total) == hipSuccess ? free : 0;
}

#else

std::string device_name() {
  std::ifstream processors("/proc/cpuinfo");
  for (std::string line; std::getline(processors, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

std::size_t free_memory() { return 0; }

#endif

}  // namespace

Machine describe_machine() {
  std::string backend = Exec::name();
  for (char& letter : backend) letter = static_cast<char>(std::tolower(letter));
  return {.backend = backend,
          .device = device_name(),
          .kokkos_version = std::to_string(KOKKOS_VERSION_MAJOR) + "." + std::to_string(KOKKOS_VERSION_MINOR) + "." +
                            std::to_string(KOKKOS_VERSION_PATCH),
          .is_host = runs_on_host,
          .threads = Kokkos::DefaultHostExecutionSpace().concurrency(),
          .vector_width = lane_count,
          .largest_team = largest_team(),
          .level_0_scratch = scratch_limit(0),
          .level_1_scratch = scratch_limit(1),
          .has_own_memory = takes_device_routes,
          .free_memory = free_memory()};
}

bool has_spare_core() {
  int cores = static_cast<int>(std::thread::hardware_concurrency());
#ifdef __linux__
  // A new thread inherits this one's processors, and binding may have left it a single one.
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
#endif
  return cores > (runs_on_host ? Exec().concurrency() : 1);
}

int idle_cores() {
  std::string average;
  int running = 0;
  std::ifstream("/proc/loadavg") >> average >> average >> average >> running;
  return std::max(0, static_cast<int>(std::thread::hardware_concurrency()) - running);
}

const char* version() { return KRECO_VERSION; }

}  // namespace kreco
