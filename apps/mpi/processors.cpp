#include "kreco/apps/mpi/processors.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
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

void confine_this_thread([[maybe_unused]] std::span<const int> processors) {
#ifdef __linux__
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  for (const int processor : processors) CPU_SET(processor, &allowed);
  sched_setaffinity(0, sizeof allowed, &allowed);
#endif
}

/// The allowed ones, by the number of their core's first hardware thread.
std::map<int, std::vector<int>> processors_of_cores() {
  std::map<int, std::vector<int>> cores;
  for (const int processor : allowed_processors()) {
    int first = processor;
    std::ifstream("/sys/devices/system/cpu/cpu" + std::to_string(processor) + "/topology/thread_siblings_list") >>
        first;
    cores[first].push_back(processor);
  }
  return cores;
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

void unbind() { confine_this_thread(allowed_processors()); }

int allowed_cores() { return static_cast<int>(processors_of_cores().size()); }

std::vector<int> processors_by_core() {
  std::vector<int> processors;
  for (const auto& [first, own] : processors_of_cores()) processors.insert(processors.end(), own.begin(), own.end());
  return processors;
}

void bind_threads(int threads, std::span<const int> processors) {
#ifdef _OPENMP
#pragma omp parallel for num_threads(threads) schedule(static, 1)
#endif
  for (int thread = 0; thread < threads; ++thread) {
    confine_this_thread(processors.subspan(thread * processors.size() / threads, 1));
  }
}

std::string openmp_binding() {
#ifdef _OPENMP
  return std::array{"false", "true", "primary", "close", "spread"}.at(omp_get_proc_bind());
#else
  return "false";
#endif
}

}  // namespace kreco::apps
