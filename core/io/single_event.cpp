// Finds collisions that a table would merge because it has no `event` or `run` column.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <tuple>
#include <unordered_map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/columns.hpp"
#include "kreco/core/io/names.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io {
namespace {

/// More than any collision has, so that a second one shows within them. It bounds the memory of these checks.
constexpr std::size_t most_rows_examined = std::size_t{1} << 22;

/// Two rows with the same values in the columns that are unique in an event.
struct Repeat {
  std::size_t earlier;
  std::size_t later;
};

struct Repeats {
  std::vector<Repeat> pairs;
  std::size_t rows = 0;  ///< how many were examined

  /// Too many to be stray duplicates.
  [[nodiscard]] bool are_common() const { return 4 * pairs.size() >= rows; }
};

/// Each row's values in the columns of `key`, hashed to 64 bits, and its place.
std::vector<std::pair<std::uint64_t, std::size_t>> read_keys(const DatasetReader& dataset, const Schema& key) {
  constexpr std::uint64_t multiplier = 0x9E3779B97F4A7C15;  // 2^64 over the golden ratio
  std::vector<std::pair<std::uint64_t, std::size_t>> keys;
  const auto reader = dataset.open(key);
  for (Table table(key); keys.size() < most_rows_examined && reader->read(table, key.rows_per_step()) > 0;
       table.resize(0)) {
    const std::size_t first = keys.size();
    for (std::size_t row = 0; row < table.rows(); ++row) keys.emplace_back(0, first + row);
    for (std::size_t field = 0; field < key.fields.size(); ++field) {
      const std::size_t size = key.fields[field].row_bytes();
      for (std::size_t row = 0; row < table.rows(); ++row) {
        std::uint64_t value = 0;
        std::memcpy(&value, table.bytes(field) + row * size, std::min(size, sizeof value));
        keys[first + row].first = keys[first + row].first * multiplier + value;
      }
    }
  }
  return keys;
}

Repeats find_repeats(const DatasetReader& dataset, const Schema& key) {
  auto keys = read_keys(dataset, key);
  if (!std::ranges::is_sorted(keys)) std::ranges::sort(keys);
  Repeats repeats{{}, keys.size()};
  for (std::size_t k = 1; k < keys.size(); ++k) {
    if (keys[k].first == keys[k - 1].first) repeats.pairs.push_back({keys[k - 1].second, keys[k].second});
  }
  std::ranges::sort(repeats.pairs, {}, &Repeat::later);
  return repeats;
}

/// The evidence that an ignored column numbers the collisions.
struct Separator {
  Separator(std::string name, const Labels& labels, const Repeats& repeats) : column(std::move(name)) {
    for (const Repeat& pair : repeats.pairs) {
      if (labels[pair.earlier] != labels[pair.later] && separated++ == 0) example = pair;
    }
    std::unordered_map<Labels::value_type, double> counts;
    std::size_t blocks = 0;
    for (std::size_t row = 0; row < labels.size(); ++row) {
      ++counts[labels[row]];
      if (row == 0 || labels[row] != labels[row - 1]) ++blocks;
    }
    values = counts.size();
    const bool is_in_blocks = blocks == values && 2 * values <= labels.size();

    // Any measured column tells a few stray duplicates apart, so shuffled rows must do better than chance.
    double chance_to_differ = 1;
    for (const auto& [label, count] : counts) chance_to_differ -= std::pow(count / std::ssize(labels), 2);
    const bool is_beyond_chance =
        10 * separated >= 9 * repeats.pairs.size() && std::pow(chance_to_differ, separated) < 1e-3;
    is_convincing = separated > 0 && (is_in_blocks || is_beyond_chance || 4 * separated >= repeats.rows);
  }

  /// A column with few values is likelier to number events than one that differs in every row.
  [[nodiscard]] auto merit(std::size_t rows) const { return std::tuple(2 * values <= rows, separated, rows - values); }

  std::string column;
  std::size_t separated = 0;  ///< the repeats whose two rows differ in this column
  std::size_t values = 0;     ///< distinct ones
  Repeat example{};
  bool is_convincing = false;
};

std::optional<Separator> find_separator(const DatasetReader& dataset, const Schema& schema, const Repeats& repeats) {
  std::vector<std::string> ignored = ignored_columns(schema, dataset.columns(schema.name));
  std::erase_if(ignored, [](const std::string& name) { return lower_case(name) == run_field().name; });
  const std::vector<Labels> labels = dataset.labels(schema.name, ignored, repeats.rows);
  std::optional<Separator> best;
  for (std::size_t column = 0; column < ignored.size(); ++column) {
    if (labels[column].size() != repeats.rows) continue;
    Separator next(ignored[column], labels[column], repeats);
    if (next.is_convincing && (!best || next.merit(repeats.rows) > best->merit(repeats.rows))) best = std::move(next);
  }
  return best;
}

void refuse_repeated_ids(const DatasetReader& dataset, const Schema& schema, bool has_run) {
  Schema key{schema.name, {}};
  for (const Field& field : schema.fields) {
    if (std::ranges::count(schema.unique, field.name) > 0) key.fields.push_back(field);
  }
  if (key.fields.empty()) return;
  if (has_run) key.fields.push_back(run_field());
  const Repeats repeats = find_repeats(dataset, key);
  if (repeats.pairs.empty()) return;

  const auto fault = [&](const Repeat& pair) {
    return fmt::format("{}: column event is missing, and rows {} and {} have the same {}",
                       dataset.location(schema.name), pair.earlier + 1, pair.later + 1,
                       fmt::join(schema.unique, " and "));
  };
  if (const auto separator = find_separator(dataset, schema, repeats)) {
    throw InputError(fmt::format(
        "{0} but differ in {1}. If {1} numbers the events, name it event. If the table is one event, add a column "
        "event of zeros",
        fault(separator->example), quote(separator->column)));
  }
  // A few duplicates are the app's to judge, as in any event.
  constexpr std::size_t few = 8;
  if (repeats.pairs.size() < few || !repeats.are_common()) return;
  throw InputError(fmt::format("{}, as do {} more pairs. Add a column event that numbers the events",
                               fault(repeats.pairs[0]), repeats.pairs.size() - 1));
}

/// The first row that continues the event of the row above, but has another value in `column`.
std::optional<std::size_t> first_change_in_event(const DatasetReader& dataset, const std::string& table,
                                                 const std::string& column) try {
  const Schema schema{table, {event_field(), {column, Type::int64}}};
  const auto reader = dataset.open(schema);
  Table rows(schema);
  std::pair<std::uint64_t, std::int64_t> above;
  for (std::size_t row = 0; reader->read(rows, schema.rows_per_step()) > 0; rows.resize(0)) {
    const auto events = rows.column<std::uint64_t>(event_field().name);
    const auto values = rows.column<std::int64_t>(column);
    for (std::size_t k = 0; k < events.size(); ++k, ++row) {
      if (row > 0 && events[k] == above.first && values[k] != above.second) return row;
      above = {events[k], values[k]};
    }
  }
  return std::nullopt;
} catch (const InputError&) {
  return std::nullopt;  // The column holds no run numbers, or the app's own reading will report the fault.
}

void refuse_unnamed_runs(const DatasetReader& dataset, const Schema& schema) {
  for (const std::string& column : ignored_columns(schema, dataset.columns(schema.name))) {
    if (!may_number_runs(column)) continue;
    if (const auto row = first_change_in_event(dataset, schema.name, column)) {
      throw RowError(dataset.location(schema.name), *row, printable(column),
                     "it changes within an event. If it numbers the runs, name it run. If not, give it another name");
    }
  }
}

}  // namespace

void refuse_unnamed_events(const DatasetReader& dataset, const Schema& schema) {
  std::vector<std::string> suspects = ignored_columns(schema, dataset.columns(schema.name));
  std::erase_if(suspects, [](const std::string& name) { return !may_number_events(name); });
  if (suspects.empty()) return;
  const std::vector<Labels> labels = dataset.labels(schema.name, suspects, most_rows_examined);
  for (std::size_t column = 0; column < suspects.size(); ++column) {
    const Labels& values = labels[column];
    const bool is_constant = !values.empty() && values.size() < most_rows_examined &&
                             std::ranges::count(values, values[0]) == std::ssize(values);
    if (is_constant) continue;
    throw InputError(
        fmt::format("{}: column event is missing. If {} numbers the events, name it event. If the table is "
                    "one event, give that column another name",
                    dataset.location(schema.name), quote(suspects[column])));
  }
}

void require_single_event(const DatasetReader& dataset, const Schema& schema) {
  if (!dataset.has(schema.name)) return;
  const bool has_run = has_optional_column(dataset, schema, run_field().name);
  if (!has_optional_column(dataset, schema, event_field().name)) {
    refuse_unnamed_events(dataset, schema);
    refuse_repeated_ids(dataset, schema, has_run);
  }
  if (!has_run) refuse_unnamed_runs(dataset, schema);
}

}  // namespace kreco::io
