#pragma once

// Checks on the Views that a caller hands to an algorithm.

#include <cstddef>

namespace kreco {

template <class... Columns>
bool have_rows(std::size_t rows, const Columns&... columns) {
  return ((columns.extent(0) == rows) && ...);
}

/// For optional columns, which are empty if they are absent.
template <class... Columns>
bool have_rows_if_given(std::size_t rows, const Columns&... columns) {
  return ((columns.extent(0) == 0 || columns.extent(0) == rows) && ...);
}

}  // namespace kreco
