#pragma once

// Kokkos inside a process that is not ours, such as Python's. No call may overlap another.

#include <cstddef>
#include <span>

#include "kreco/core/machine.hpp"

namespace kreco::embedded {

/// Starts Kokkos at the first call. Throws if this is a build for a GPU and there is none.
const Machine& started_machine();
/// For the end of the process.
void stop_runtime();

/// A forked child has none of its parent's threads, and OpenMP would wait for them. They start again when needed.
void dismiss_threads();

/// As DLPack names it.
struct Device {
  int type;
  int id;
};

/// Whether the kernels can read memory on this device. If so, all work that is queued on it has ended.
bool await_device(const Device& device);
void copy_from_device(std::byte* to, const std::byte* from, std::size_t bytes);

struct Copy {
  std::byte* to;
  const std::byte* from;
  std::size_t bytes;
};

/// In host memory.
void copy_on_all_threads(std::span<const Copy> copies);

}  // namespace kreco::embedded
