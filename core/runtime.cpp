// Starts Kokkos, after checking what it would abort on. machine.hpp declares this.

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <string_view>

#include <Kokkos_Core.hpp>

#include "kreco/core/errors.hpp"
#include "kreco/core/execution.hpp"
#include "kreco/core/machine.hpp"

namespace kreco {
namespace {

namespace tools = Kokkos::Tools::Experimental;

int cores_idle_at_start = 0;
bool has_thread_flag = false;

#if defined(KOKKOS_ENABLE_CUDA)

int count_devices() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count;
  throw std::runtime_error(std::string("this build needs an NVIDIA GPU, and finds none: ") +
                           cudaGetErrorString(status));
}

#elif defined(KOKKOS_ENABLE_HIP)

int count_devices() {
  int count = 0;
  const hipError_t status = hipGetDeviceCount(&count);
  if (status == hipSuccess) return count;
  throw std::runtime_error(std::string("this build needs an AMD GPU, and finds none: ") + hipGetErrorString(status));
}

#else

/// A host ignores the choice of a device.
int count_devices() { return std::numeric_limits<int>::max(); }

#endif

/// Kokkos counts OpenMP's threads by starting them all, and those that it then leaves out spin for milliseconds each.
void start_no_more_threads_than([[maybe_unused]] int threads) {
#ifdef KOKKOS_ENABLE_OPENMP
  // A kernel would wait for ever for the missing ones.
  if (threads > omp_get_thread_limit()) {
    throw InputError(std::to_string(threads) + " threads exceed OMP_THREAD_LIMIT. Ask for fewer, or raise that");
  }
  omp_set_num_threads(threads);
#endif
}

/// For the timing of steps, which listens as a tool. A host's kernel has ended when its launch returns, and a fence
/// would make every worker wait for the others. A tool of the user's decides for itself.
void decline_fences(std::uint32_t /*count*/, tools::ToolSettings* settings) {
  settings->requires_global_fencing = false;
}

// Kokkos aborts on a bad number and only warns of a misspelt flag, where a user should get one clear message.
void check_flag(const std::string& flag, int devices) {
  const std::string name = flag.substr(0, flag.find('='));
  if (name == "--kokkos-num-threads" || name == "--kokkos-device-id") {
    const int least = name == "--kokkos-num-threads" ? 1 : 0;
    const char* const end = flag.data() + flag.size();
    int number = -1;
    if (name == flag || std::from_chars(&flag[name.size() + 1], end, number).ptr != end || number < least) {
      throw InputError(flag + ": write " + name + "=N, with a whole number of at least " + std::to_string(least));
    }
    if (name == "--kokkos-num-threads" || number < devices) return;
    throw InputError(flag + ": the devices here count from 0 to " + std::to_string(devices - 1));
  }
  constexpr std::array others{"--kokkos-help", "--kokkos-map-device-id-by", "--kokkos-disable-warnings",
                              "--kokkos-print-configuration", "--kokkos-tune-internals"};
  if (name.starts_with("--kokkos-tools-") || std::ranges::count(others, name) > 0) return;
  throw InputError(flag + ": Kokkos has no such flag (see --kokkos-help)");
}

}  // namespace

std::vector<std::string> take_kokkos_flags(int& argc, char** argv) {
  char** const own_end = std::stable_partition(
      argv + 1, argv + argc, [](std::string_view argument) { return !argument.starts_with("--kokkos-"); });
  std::vector<std::string> flags(own_end, argv + argc);
  argc = static_cast<int>(own_end - argv);
  return flags;
}

Runtime::Runtime(std::vector<std::string> kokkos_flags) {
  const int devices = count_devices();
  std::string program = "kreco";
  std::vector<char*> arguments{program.data()};
  for (std::string& flag : kokkos_flags) {
    check_flag(flag, devices);
    if (flag.starts_with("--kokkos-num-threads")) {
      has_thread_flag = true;
      start_no_more_threads_than(std::stoi(flag.substr(flag.find('=') + 1)));
    }
    arguments.push_back(flag.data());
  }
  if (const char* const variable = std::getenv("KOKKOS_NUM_THREADS"); variable != nullptr && !has_thread_flag) {
    const int threads = static_cast<int>(std::strtol(variable, nullptr, 10));
    if (threads > 0) start_no_more_threads_than(threads);
  }
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  // Kokkos would warn about thread binding on every run; docs/performance.md gives that advice once.
  setenv("KOKKOS_DISABLE_WARNINGS", "1", 0);
  cores_idle_at_start = idle_cores();
  if (runs_on_host) tools::set_request_tool_settings_callback(decline_fences);
  Kokkos::initialize(count, arguments.data());
  tools::set_request_tool_settings_callback(nullptr);  // or it would count as a tool
}

Runtime::~Runtime() { Kokkos::finalize(); }

int idle_cores_at_start() { return cores_idle_at_start; }

bool has_profiler() { return Kokkos::Tools::profileLibraryLoaded(); }

bool threads_were_chosen() {
  return has_thread_flag || std::getenv("OMP_NUM_THREADS") != nullptr || std::getenv("KOKKOS_NUM_THREADS") != nullptr;
}

}  // namespace kreco
