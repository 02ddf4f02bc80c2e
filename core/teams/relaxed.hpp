#pragma once

// For a number that other threads may change meanwhile, where any value that it has had will do.
// On CUDA, Kokkos's atomic_load and atomic_store are loops of compare-and-swap, which serialise a number's readers.

#include "kreco/core/execution.hpp"

namespace kreco {

KRECO_INLINE int load_relaxed(const int* number) {
  KOKKOS_IF_ON_DEVICE((return *static_cast<const volatile int*>(number);))
  KOKKOS_IF_ON_HOST((return Kokkos::atomic_load(number);))
}

KRECO_INLINE void store_relaxed(int* number, int value) {
  KOKKOS_IF_ON_DEVICE((*static_cast<volatile int*>(number) = value;))
  KOKKOS_IF_ON_HOST((Kokkos::atomic_store(number, value);))
}

}  // namespace kreco
