#include "kreco/apps/embedded/stored_table.hpp"

#include <algorithm>

#include "kreco/apps/suite.hpp"
#include "kreco/core/io/columns.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/parts.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::embedded {

StoredTable::StoredTable(const io::Path& path, const std::string& name) {
  while (!describe(path, name)) {
  }
  if (schema_.fields.empty()) throw InputError(dataset_->location(name) + ": it has no column of numbers");
  reader_ = dataset_->open(schema_);
}

bool StoredTable::describe(const io::Path& path, const std::string& name) {
  const auto leave_out = [&](const std::string& column) {
    const bool is_new = std::ranges::count(options_.dropped, io::lower_case(column)) == 0;
    options_.dropped.push_back(io::lower_case(column));
    return is_new;
  };
  dataset_ = io::open_dataset(path, options_);
  try {
    schema_ = dataset_->describe({name, apps::usual_schema(io::lower_case(name)).fields});
    return true;
  } catch (const io::NoNumbersError& error) {
    if (!leave_out(error.column)) throw;
  } catch (const RowError& error) {
    // A fault in an event's number is worth its own message.
    if (error.row() > 0 || error.column() == "event" || error.column() == "run" || !leave_out(error.column())) throw;
  }
  return false;
}

ResultTable StoredTable::read(std::size_t first, std::size_t most) {
  const io::TablePosition here = reader_->position();
  if (first != here.row) reader_->seek(first > here.row ? here.after(first - here.row) : io::TablePosition{first});
  ResultTable rows(schema_);
  const std::size_t step = schema_.rows_per_step();
  for (io::Table part(schema_); rows.rows() < most && reader_->read(part, std::min(step, most - rows.rows())) > 0;
       part.resize(0)) {
    stop_if_interrupted();
    rows.append(part);
  }
  return rows;
}

void Stretches::add(const io::EventId& id) {
  events.push_back(id.event);
  if (id.run) runs.push_back(*id.run);
  has_runs = id.run.has_value();
}

Stretches find_stretches(const io::DatasetReader& dataset, const std::string& table) {
  Stretches found;
  found.has_runs = dataset.width_of(table, "run") > 0;
  io::Schema keys{table, {io::event_field()}};
  if (found.has_runs) keys.fields.push_back(io::run_field());
  io::EventId last;
  io::for_each_part(dataset, keys, [&](const io::Table& part, std::size_t /*first_row*/) {
    stop_if_interrupted();
    const auto events = part.column<std::uint64_t>("event");
    const auto runs = part.column<std::uint64_t>(keys.fields.back().name);
    for (std::size_t row = 0, end = 0; row < events.size(); row = end) {
      while (end < events.size() && events[end] == events[row] && runs[end] == runs[row]) ++end;
      const io::EventId id{events[row], found.has_runs ? std::optional(runs[row]) : std::nullopt};
      if (found.rows.empty() || id != last) {
        found.add(last = id);
        found.rows.push_back(0);
      }
      found.rows.back() += end - row;
    }
  });
  return found;
}

}  // namespace kreco::embedded
