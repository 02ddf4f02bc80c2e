#include "kreco/core/io/columns.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/names.hpp"
#include "kreco/core/io/numbers.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io {
namespace {

/// Of files that may hold a table, unlike a plot, a script or a backup of the same name. `.csv` is a broken link here.
constexpr std::array data_extensions{"",    ".csv",  ".tsv", ".txt", ".dat",  ".gz",  ".bz2",
                                     ".xz", ".zst",  ".zip", ".xls", ".xlsx", ".ods", ".parquet",
                                     ".h5", ".hdf5", ".npy", ".npz", ".root"};

/// `adc` for `adc_3`. Any other name is returned as it is.
std::string_view array_name(std::string_view column) {
  const std::size_t last = column.find_last_not_of("0123456789");
  const bool is_entry = last != std::string_view::npos && last + 1 < column.size() && column[last] == '_';
  return is_entry ? column.substr(0, last) : column;
}

[[noreturn]] void refuse_near_miss(const std::string& location, std::string_view kind, const std::string& wanted,
                                   const std::string& found) {
  throw InputError(fmt::format(
      "{0}: there is no {1} {2}, but there is {3}. If it means {2}, name it so. If not, give it a less similar name",
      location, kind, wanted, quote(found)));
}

}  // namespace

std::vector<std::string> ignored_columns(const Schema& schema, std::vector<std::string> present) {
  std::erase_if(present, [&](const std::string& column) {
    const std::string name = lower_case(column);
    return name.empty() || schema.find(name) != nullptr || schema.find(array_name(name)) != nullptr;
  });
  return present;
}

int array_width(const DatasetReader& dataset, const std::string& table, const std::string& array) {
  if (!dataset.has(table)) return 0;
  int width = dataset.width_of(table, array);
  for (const std::string& column : dataset.columns(table)) {
    if (column.size() == array.size() || lower_case(array_name(column)) != array) continue;
    width = std::max(width, parse_number<std::uint16_t>(column.substr(array.size() + 1)).value_or(0) + 1);
  }
  return width;
}

Table with_more_columns(const Table& table, const std::vector<Field>& more) {
  Schema schema = table.schema();
  schema.fields.insert(schema.fields.end(), more.begin(), more.end());
  Table wider(schema);
  wider.resize(table.rows());
  for (std::size_t field = 0; field < table.schema().fields.size(); ++field) {
    std::copy(table.bytes(field), table.bytes(field, table.rows()), wider.bytes(field));
  }
  return wider;
}

void refuse_near_column(const DatasetReader& dataset, const Schema& known, const std::string& absent) {
  const Field* const field = known.find(absent);
  const bool is_array = field != nullptr && field->width > 1;
  for (const std::string& column : ignored_columns(known, dataset.columns(known.name))) {
    if (is_near_miss(column, absent) || is_near_miss(array_name(column), absent) ||
        (is_array && is_near_miss(column, absent + "_0"))) {
      refuse_near_miss(dataset.location(known.name), "column", absent, column);
    }
  }
}

bool has_optional_column(const DatasetReader& dataset, const Schema& known, const std::string& column) {
  if (!dataset.has(known.name)) return false;
  if (dataset.width_of(known.name, column) > 0) return true;
  refuse_near_column(dataset, known, column);
  return false;
}

bool has_optional_table(const DatasetReader& dataset, const std::string& table) {
  if (dataset.has(table)) return true;
  for (const std::string& name : dataset.tables()) {
    if (is_near_miss(name, table)) refuse_near_miss(dataset.location(name), "table", table, name);
  }
  for (const Path& file : dataset.other_files()) {
    const std::string name = lower_case(file.filename().string());
    if (name.substr(0, name.find('.')) != table || std::ranges::count(data_extensions, Path(name).extension()) == 0)
      continue;
    throw InputError(fmt::format("{0}: this would not be read. Make it a plain file {1}.csv, or give it another name",
                                 file.string(), table));
  }
  return false;
}

ColumnIndex::ColumnIndex(std::string location, std::vector<std::string> present)
    : location_(std::move(location)), present_(std::move(present)) {
  for (std::size_t place = 0; place < present_.size(); ++place) places_.emplace(lower_case(present_[place]), place);
}

std::optional<std::size_t> ColumnIndex::find(const std::string& column) const {
  const auto [first, end] = places_.equal_range(lower_case(column));
  if (first == end) return std::nullopt;
  // HDF5 may have names that differ only in case.
  const auto is_exact = [&](const auto& entry) { return present_[entry.second] == column; };
  if (std::count_if(first, end, is_exact) > 1) {
    throw InputError(location_ + ": column " + printable(column) + " appears twice");
  }
  const auto exact = std::find_if(first, end, is_exact);
  return (exact == end ? first : exact)->second;
}

std::vector<std::size_t> ColumnIndex::entries(const std::string& array) const {
  std::vector<std::size_t> places;
  while (const auto place = find(fmt::format("{}_{}", array, places.size()))) places.push_back(*place);
  return places;
}

std::vector<std::size_t> ColumnIndex::locate(const Field& field) const {
  const std::optional<std::size_t> whole = find(field.name);
  if (whole && field.width == 1) return {*whole};
  std::vector<std::size_t> places = entries(field.name);
  const auto width = static_cast<int>(places.size());
  if (width > field.width) refuse_width(field.name, width, field.width);
  if (width == field.width) return places;
  if (whole) return {*whole};

  const bool has_some_entry = std::ranges::any_of(
      places_, [&](const auto& entry) { return field.width > 1 && array_name(entry.first) == field.name; });
  if (!has_some_entry && (field.fallback || field.name == event_field().name)) return {};
  const bool is_unsplit = present_.size() == 1 && present_[0].find_first_of(" |:") != std::string::npos;
  throw InputError(fmt::format("{}: column {} is missing. The table has {}{}", location_, field.entry_name(width),
                               listing(present_),
                               is_unsplit ? " as one column. Put commas, semicolons or tabs between cells" : ""));
}

void ColumnIndex::refuse_width(const std::string& column, int width, int wanted) const {
  throw InputError(fmt::format("{}, column {}: it has {} {} in a row, and must have {}", location_, column, width,
                               width == 1 ? "entry" : "entries", wanted));
}

}  // namespace kreco::io
