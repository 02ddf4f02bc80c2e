#include "kreco/simulation/match_table.hpp"

#include <algorithm>

namespace kreco::simulation {

void RowEvents::add(const io::EventId& event, std::size_t rows) {
  has_run_ = event.run.has_value();
  runs_.insert(runs_.end(), rows, event.run.value_or(0));
  events_.insert(events_.end(), rows, event.event);
}

void RowEvents::write(const io::Table& rows, io::DatasetWriter& output) {
  io::Schema schema = rows.schema();
  schema.fields.insert(schema.fields.begin(), io::event_field());
  if (has_run_) schema.fields.insert(schema.fields.begin(), io::run_field());
  io::Table table(schema);
  table.resize(rows.rows());
  for (const io::Field& field : rows.schema().fields) table.borrow(field.name, rows);
  if (has_run_) std::ranges::copy(runs_, table.column<std::uint64_t>("run").begin());
  std::ranges::copy(events_, table.column<std::uint64_t>("event").begin());
  output.append(table);
  runs_.clear();
  events_.clear();
}

}  // namespace kreco::simulation
