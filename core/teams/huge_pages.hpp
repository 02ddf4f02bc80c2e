#pragma once

// Tables of megabytes that are read at random. A host would spend more on finding their small pages than on reading
// them, so it asks for huge ones. They work without those too.

#include <algorithm>
#include <memory>
#include <vector>

#include "kreco/core/execution.hpp"
#include "kreco/core/memory_advice.hpp"

namespace kreco {

/// A new device View, every value of which fill(std::span<T>) sets on the host.
template <class T, class Fill>
View<const T*> make_in_huge_pages(const std::string& label, std::size_t size, const Fill& fill) {
  if (!runs_on_host || size * sizeof(T) < huge_page / 2) {
    std::vector<T> values(size);
    fill(std::span(values));
    return copy_to_device<T>(label, values);
  }
  const std::size_t bytes = divide_up(size * sizeof(T), huge_page) * huge_page;
  std::size_t room = bytes + huge_page;
  const View<T*> storage(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), room / sizeof(T));
  void* start = storage.data();
  prefer_huge_pages(std::align(huge_page, bytes, start, room), bytes);
  fill(std::span(static_cast<T*>(start), size));
  const std::size_t first = static_cast<T*>(start) - storage.data();
  return Kokkos::subview(storage, Kokkos::make_pair(first, first + size));
}

template <class T>
View<const T*> copy_to_huge_pages(const std::string& label, std::span<const T> values) {
  return make_in_huge_pages<T>(label, values.size(),
                               [&](std::span<T> copy) { std::ranges::copy(values, copy.begin()); });
}

}  // namespace kreco
