#include "kreco/apps/mpi/processors.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <set>
#include <string>
#include <thread>

#include <sched.h>
#include <unistd.h>

namespace kreco::apps {

std::vector<int> allowed_processors() {
  std::vector<int> processors;
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
      if (CPU_ISSET(processor, &allowed)) processors.push_back(processor);
    }
    return processors;
  }
#endif
  processors.resize(std::max(1U, std::thread::hardware_concurrency()));
  std::iota(processors.begin(), processors.end(), 0);
  return processors;
}

void unbind() {
#ifdef __linux__
  const char* const binding = std::getenv("OMP_PROC_BIND");
  const bool is_bound =
      binding != nullptr ? std::string_view(binding) != "false" : std::getenv("OMP_PLACES") != nullptr;
  if (cpu_set_t parents; is_bound && sched_getaffinity(getppid(), sizeof parents, &parents) == 0) {
    sched_setaffinity(0, sizeof parents, &parents);
  }
#endif
}

int allowed_cores() {
  std::set<std::string> cores;
  for (const int processor : allowed_processors()) {
    std::string siblings = std::to_string(processor);
    std::ifstream("/sys/devices/system/cpu/cpu" + siblings + "/topology/thread_siblings_list") >> siblings;
    cores.insert(siblings);
  }
  return static_cast<int>(cores.size());
}

}  // namespace kreco::apps
