#pragma once

#include "kreco/core/io/dataset.hpp"

namespace kreco::io {

/// Calls visit(rows, first_row) for a table's rows, in parts that stay in the cache.
template <class Visit>
void for_each_part(const DatasetReader& dataset, const Schema& schema, const Visit& visit) {
  const auto reader = dataset.open(schema);
  Table part(schema);
  for (std::size_t row = 0; reader->read(part, schema.rows_per_step()) > 0; row += part.rows(), part.resize(0)) {
    visit(part, row);
  }
}

}  // namespace kreco::io
