#include "kreco/apps/mpi/processors.hpp"

#include <algorithm>
#include <fstream>
#include <numeric>
#include <set>
#include <string>
#include <thread>

#include <sched.h>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace kreco::apps {
namespace {

/// The processors of OpenMP's places. There are none unless threads are bound.
std::vector<int> processors_of_places() {
  std::set<int> processors;
#ifdef _OPENMP
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> numbers(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, numbers.data());
    processors.insert(numbers.begin(), numbers.end());
  }
#endif
  return {processors.begin(), processors.end()};
}

}  // namespace

std::vector<int> allowed_processors() {
  // OpenMP binds this thread to the first place before main() starts, so its own mask would show only that.
  std::vector<int> processors = processors_of_places();
  if (!processors.empty()) return processors;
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
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  for (const int processor : allowed_processors()) CPU_SET(processor, &allowed);
  sched_setaffinity(0, sizeof allowed, &allowed);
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
