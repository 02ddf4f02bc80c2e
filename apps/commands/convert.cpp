#include <algorithm>

#include <fmt/format.h>

#include "kreco/apps/cli/progress.hpp"
#include "kreco/apps/commands/commands.hpp"
#include "kreco/apps/commands/commit.hpp"
#include "kreco/core/io/events/event_sorter.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/output/overwrite.hpp"
#include "kreco/core/io/text.hpp"
#include "kreco/core/machine.hpp"

namespace kreco::apps {
namespace {

/// Hands `take` the rows step by step, and last an empty table. Returns their number.
template <class Take>
std::size_t stream_rows(io::TableReader& reader, const io::Schema& schema, const Take& take) {
  ProgressLine progress;
  io::Table table(schema);
  std::size_t rows = 0;
  do {
    stop_if_interrupted();
    table.resize(0);
    rows += reader.read(table, schema.rows_per_step());
    take(table);
    progress.show(schema.name + ": " + count_of(rows, "row"));
  } while (table.rows() > 0);
  return rows;
}

io::Schema columns_to_copy(const io::DatasetReader& source, const std::string& table) {
  const std::string remedy = " (--drop NAME leaves out a column or a table)";
  try {
    return source.describe({table, usual_schema(io::lower_case(table)).fields});
  } catch (const RowError& error) {
    throw RowError(error.table(), error.row(), error.column(), error.complaint() + remedy, error.line());
  } catch (const InputError& error) {
    throw InputError(error.what() + remedy);
  }
}

std::size_t copy_table(const io::DatasetReader& source, io::Schema schema, io::DatasetWriter& copy,
                       const io::Path& output, bool group_events) {
  if (schema.fields.empty()) throw InputError(source.location(schema.name) + ": it has no column to copy");
  const auto append = [&](const io::Table& table) { copy.append(table); };
  if (!group_events || std::ranges::none_of(schema.fields, io::numbers_events)) {
    return stream_rows(*source.open(schema), schema, append);
  }
  for (const io::Field& key : {io::run_field(), io::event_field()}) {
    std::ranges::replace(schema.fields, key.name, key, &io::Field::name);
  }
  io::EventSorter sorter(schema, output);
  stream_rows(*source.open(schema), schema, [&](const io::Table& table) { sorter.add(table); });
  return stream_rows(sorter, schema, append);
}

void warn_of_idle_drops(const io::DatasetReader& whole, const std::vector<std::string>& kept_tables,
                        std::vector<std::string> dropped) {
  const auto strike_out = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) std::erase(dropped, io::lower_case(name));
  };
  strike_out(whole.tables());
  for (const std::string& table : kept_tables) strike_out(whole.columns(table));
  for (const std::string& name : dropped) {
    fmt::print(stderr, "warning: --drop {} names no table or column\n", io::printable(name));
  }
}

}  // namespace

void convert(const io::Path& input, const io::Path& output, const ConvertOptions& options) {
  io::refuse_overwrite(output, input, "input");
  if (options.table.find('/') != std::string::npos || options.table.starts_with('.')) {
    throw InputError("--table " + io::quote(options.table) + ": give a table's name, such as tracks");
  }
  std::vector<std::string> dropped = options.dropped;
  std::ranges::transform(dropped, dropped.begin(), io::lower_case);
  const auto source = io::open_dataset(input, {options.table, dropped});
  std::vector<std::string> names = source->tables();
  if (!options.table.empty() && names != std::vector{options.table}) {
    throw InputError("--table names the table of a single CSV file, and " + input.string() + " is not one");
  }
  std::erase_if(names, [&](const std::string& name) { return std::ranges::count(dropped, io::lower_case(name)) > 0; });
  if (names.empty()) throw InputError(input.string() + ": there are no tables in it");
  if (!dropped.empty()) warn_of_idle_drops(*io::open_dataset(input, {options.table}), names, dropped);

  catch_interrupts();
  const auto copy = io::create_dataset(output, options.maker);
  const io::Metadata metadata = source->metadata().value_or(io::Metadata{version(), "host", ""});
  std::size_t rows = 0;
  for (const std::string& name : names) {
    rows += copy_table(*source, columns_to_copy(*source, name), *copy, output, options.group_events);
  }
  commit(*copy, output, metadata);
  fmt::print("Copied {} ({}) to {}\n", count_of(names.size(), "table"), count_of(rows, "row"), output.string());
}

}  // namespace kreco::apps
