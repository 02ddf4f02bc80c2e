#include "kreco/apps/embedded/runtime.hpp"

#include <cstring>

#include "kreco/core/execution.hpp"

namespace kreco::embedded {
namespace {

/// Not a static object, whose destructor might run after those of Kokkos.
Runtime* runtime = nullptr;

/// DLPack's kDLCUDA and kDLCUDAManaged, or its kDLROCM.
bool is_of_this_backend([[maybe_unused]] int device_type) {
#if defined(KOKKOS_ENABLE_CUDA)
  return device_type == 2 || device_type == 13;
#elif defined(KOKKOS_ENABLE_HIP)
  return device_type == 10;
#else
  return false;
#endif
}

}  // namespace

const Machine& started_machine() {
  if (runtime == nullptr) runtime = new Runtime({});
  static const Machine machine = describe_machine();
  return machine;
}

void stop_runtime() { delete std::exchange(runtime, nullptr); }

void dismiss_threads() {
#ifdef KOKKOS_ENABLE_OPENMP
  if (runtime != nullptr) omp_pause_resource_all(omp_pause_soft);
#endif
}

bool await_device(const Device& device) {
  if (!is_of_this_backend(device.type)) return false;
  started_machine();
  if (device.id != Kokkos::device_id()) return false;
  Kokkos::fence("kreco::embedded::device_arrays");
  return true;
}

void copy_from_device(std::byte* to, const std::byte* from, std::size_t bytes) {
  Kokkos::deep_copy(HostView<std::byte>(to, bytes), View<const std::byte*>(from, bytes));
}

void copy_on_all_threads(std::span<const Copy> copies) {
  using Host = Kokkos::DefaultHostExecutionSpace;
  const Host host;
  const std::size_t parts = host.concurrency();
  Kokkos::parallel_for("copy results", Kokkos::RangePolicy<Host>(host, 0, parts), [=](std::size_t part) {
    for (const auto& [to, from, bytes] : copies) {
      const std::size_t first = bytes * part / parts;
      std::memcpy(to + first, from + first, bytes * (part + 1) / parts - first);
    }
  });
  host.fence("kreco::embedded::results");
}

}  // namespace kreco::embedded
