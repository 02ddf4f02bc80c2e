#pragma once

#include <memory>

#include "kreco/core/execution.hpp"
#include "kreco/core/memory_advice.hpp"

namespace kreco {

/// copy_to_device for a table of megabytes that is read at random. A host would spend more on finding its small pages
/// than on reading them, so it asks for huge ones. It works without them too.
template <class T>
View<const T*> copy_to_huge_pages(const std::string& label, std::span<const T> values) {
  if (runs_on_host && values.size_bytes() >= huge_page / 2) {
    const std::size_t bytes = divide_up(values.size_bytes(), huge_page) * huge_page;
    std::size_t room = bytes + huge_page;
    const View<T*> storage(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), room / sizeof(T));
    void* start = storage.data();
    prefer_huge_pages(std::align(huge_page, bytes, start, room), bytes);
    const std::size_t first = static_cast<T*>(start) - storage.data();
    const View<T*> copy = Kokkos::subview(storage, Kokkos::make_pair(first, first + values.size()));
    Kokkos::deep_copy(copy, HostView<const T>(values.data(), values.size()));
    return copy;
  }
  return copy_to_device(label, values);
}

}  // namespace kreco
