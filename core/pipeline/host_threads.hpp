#pragma once

// Ways to divide a host's threads. Only OpenMP has any.

#include <vector>

#include "kreco/core/execution.hpp"

namespace kreco {

/// An instance with so many of them.
template <class Space>
Space with_threads(const Space& all, int /*threads*/) {
  return all;
}

/// Calls work(worker, its own instance) on so many threads at once. It must not throw.
template <class Space, class Work>
void on_workers(const Space& all, int /*workers*/, const Work& work) {
  work(0, all);
}

#ifdef KOKKOS_ENABLE_OPENMP

inline Kokkos::OpenMP with_threads(const Kokkos::OpenMP& all, int threads) {
  return threads == all.concurrency() ? all : Kokkos::OpenMP(threads);
}

// Threads of our own would inherit the caller's binding to one core. With OpenMP's, the kernels are nested regions.
template <class Work>
void on_workers(const Kokkos::OpenMP& /*all*/, int workers, const Work& work) {
  std::vector<Kokkos::OpenMP> instances;
  while (std::ssize(instances) < workers) instances.emplace_back(1);
  const int levels = omp_get_max_active_levels();
  omp_set_max_active_levels(2);
#pragma omp parallel num_threads(workers)
  work(omp_get_thread_num(), instances[omp_get_thread_num()]);
  omp_set_max_active_levels(levels);
}

#endif

}  // namespace kreco
