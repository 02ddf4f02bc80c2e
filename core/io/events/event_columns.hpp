#pragma once

// The columns `run` and `event`, which together tell events apart.

#include "kreco/core/errors.hpp"
#include "kreco/core/io/dataset.hpp"
#include "kreco/core/io/events/event_id.hpp"

namespace kreco::io {

/// The schema, led by `run` if the dataset's table `like` has that column.
inline Schema with_any_run(Schema schema, const DatasetReader& dataset, const std::string& like) {
  if (dataset.width_of(like, "run") > 0) schema.fields.insert(schema.fields.begin(), run_field());
  return schema;
}

/// Adds an event of one of several inputs, at that row of that table, unless an earlier input had it.
inline void require_new_event(SeenEvents& seen, const EventId& id, const std::string& location, std::size_t row) {
  if (seen.insert(id)) return;
  throw RowError(location, row, "event",
                 id.text() +
                     " is in an earlier input too. One output needs distinct numbers, or a run column that tells the "
                     "inputs apart" +
                     (id.event == 0 ? ". A table without column event is event 0" : ""));
}

}  // namespace kreco::io
