#pragma once

#include <algorithm>

#include "kreco/core/io/table.hpp"

namespace kreco::io {

/// For tables of one schema.
inline bool same_bits(const io::Table& a, const io::Table& b) {
  for (std::size_t field = 0; field < a.schema().fields.size(); ++field) {
    if (!std::equal(a.bytes(field), a.bytes(field, a.rows()), b.bytes(field), b.bytes(field, b.rows()))) return false;
  }
  return true;
}

}  // namespace kreco::io
