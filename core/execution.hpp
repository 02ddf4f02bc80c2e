#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <Kokkos_Core.hpp>

#define KRECO_INLINE KOKKOS_FORCEINLINE_FUNCTION

// For a long, unrolled step of a kernel. A host compiler that sees several at once spills their values to the stack,
// while a device keeps arrays in registers only if everything is inlined.
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#define KRECO_STEP KRECO_INLINE
#else
#define KRECO_STEP __attribute__((noinline)) inline
#endif

#if defined(KRECO_NO_UNROLL) || (defined(__NVCC__) && !defined(__CUDA_ARCH__))
#define KRECO_UNROLL
#elif defined(__clang__) || defined(__CUDA_ARCH__)
#define KRECO_UNROLL _Pragma("unroll")
#else
/// Unrolls the next loop whole, so that its indices are constants and the arrays it walks can live in registers.
#define KRECO_UNROLL _Pragma("GCC unroll 16")
#endif

/// For a loop whose long body would only crowd a host's registers and instruction cache.
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#define KRECO_UNROLL_ON_DEVICE KRECO_UNROLL
#else
#define KRECO_UNROLL_ON_DEVICE _Pragma("GCC unroll 1")
#endif

namespace kreco {

using Exec = Kokkos::DefaultExecutionSpace;
using Team = Kokkos::TeamPolicy<Exec>::member_type;
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>>;
using Kokkos::Array;

/// For a kernel that needs all the registers that a thread can have. Left to itself, HIP allows half as many, so that
/// 1024 threads could run as one block.
using ManyRegisters = Kokkos::LaunchBounds<256>;
/// Without the hint, HIP passes a large kernel object through one buffer that all streams must wait for.
using LightWeight = Kokkos::Experimental::WorkItemProperty::HintLightWeight_t;
/// In a host's reduction, a thread that is done takes items from another, since cores seldom run at one speed.
using HeavyRange =
    Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>, Kokkos::Schedule<Kokkos::Dynamic>, ManyRegisters, LightWeight>;

inline constexpr bool runs_on_host = std::is_same_v<Exec::memory_space, Kokkos::HostSpace>;

#ifdef KRECO_EMULATE_DEVICE
inline constexpr bool emulates_device = true;
#else
inline constexpr bool emulates_device = false;
#endif

/// Chooses wherever a GPU goes about a step differently from a host. A host that emulates one tests those routes.
inline constexpr bool takes_device_routes = !runs_on_host || emulates_device;

/// What an emulated device finds in fresh memory: NaN as a float or a double, and far out of range as an index.
inline constexpr std::uint32_t poison = 0x7ff8dead;

/// Array columns keep a row's entries together on every back end, as the files do.
template <class DataType>
using View = Kokkos::View<DataType, Kokkos::LayoutRight, Exec::memory_space>;

/// Segment s of a batch, such as an event, is the rows from offsets(s) up to offsets(s + 1).
using Offsets = View<const int*>;

template <class Integer>
KRECO_INLINE constexpr Integer divide_up(Integer value, Integer step) {
  return (value + step - 1) / step;
}

/// Throws an error that names the buffer, and tells how to need less.
[[noreturn]] void refuse_allocation(const std::string& label, std::size_t bytes);

/// Device memory that only grows, so that a batch no larger than an earlier one allocates nothing.
template <class T>
class Buffer {
 public:
  explicit Buffer(std::string label) : label_(std::move(label)) {}

  /// A View of `size` elements with arbitrary contents.
  View<T*> take(const Exec& exec, std::size_t size) {
    if (size > storage_.size()) grow(exec, size);
    if constexpr (emulates_device) {
      std::fill_n(reinterpret_cast<std::uint32_t*>(storage_.data()), size * sizeof(T) / sizeof poison, poison);
    }
    return Kokkos::subview(storage_, Kokkos::make_pair(std::size_t{0}, size));
  }

 private:
  void grow(const Exec& exec, std::size_t size) {
    exec.fence("kreco::buffer::grow");
    // Kokkos frees memory only once every instance is idle. So a worker with its own instance keeps what is small.
    constexpr std::size_t small_bytes = std::size_t{4} << 20;
    if (storage_.size() * sizeof(T) < small_bytes && exec != Exec()) outgrown_.push_back(storage_);
    storage_ = {};
    // The margin spares a run of slightly larger batches an allocation each.
    size += size / 4;
    try {
      storage_ = View<T*>(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label_), size);
    } catch (const std::exception&) {  // its type differs between versions of Kokkos
      refuse_allocation(label_, size * sizeof(T));
    }
  }

  std::string label_;
  View<T*> storage_;
  std::vector<View<T*>> outgrown_;
};

template <class T>
using HostView = Kokkos::View<T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

/// A new device View that holds `values`.
template <class T>
View<const T*> copy_to_device(const std::string& label, std::span<const T> values) {
  const View<T*> copy(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), values.size());
  Kokkos::deep_copy(copy, HostView<const T>(values.data(), values.size()));
  return copy;
}

/// Waits for this instance alone, and returns the value at a device address.
template <class T>
std::remove_const_t<T> read_back(const Exec& exec, T* address) {
  std::remove_const_t<T> value{};
  Kokkos::deep_copy(exec, HostView<std::remove_const_t<T>>(&value, 1), View<T*>(address, 1));
  exec.fence("kreco::read_back");
  return value;
}

}  // namespace kreco
