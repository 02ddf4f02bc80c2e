#pragma once

// Between the columns of a table in host memory and the Views of a kernel.

#include <span>
#include <string>

#include "kreco/core/execution.hpp"
#include "kreco/core/io/table.hpp"

namespace kreco {

/// Brings one column to the device, batch after batch. A host reads the column where it is.
template <class T>
class Upload {
 public:
  explicit Upload(const std::string& label) : buffer_(label) {}

  View<const T*> operator()(const Exec& exec, std::span<const T> values) {
    if constexpr (runs_on_host) {
      return View<const T*>(values.data(), values.size());
    } else {
      const View<T*> copy = buffer_.take(exec, values.size());
      Kokkos::deep_copy(exec, copy, HostView<const T>(values.data(), values.size()));
      return copy;
    }
  }

  View<const T*> operator()(const Exec& exec, const io::Table& table, std::string_view column) {
    return (*this)(exec, table.column<T>(column));
  }

 private:
  Buffer<T> buffer_;
};

/// Enqueues a copy of a View's entries, row after row.
template <class T, class Source>
void download(const Exec& exec, const Source& source, std::span<T> values) {
  Kokkos::deep_copy(exec, HostView<T>(values.data(), values.size()), View<const T*>(source.data(), source.size()));
}

template <class Source>
void download(const Exec& exec, const Source& source, io::Table& table, std::string_view column) {
  download(exec, source, table.column<typename Source::non_const_value_type>(column));
}

}  // namespace kreco
