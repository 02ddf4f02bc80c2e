#include "kreco/core/io/csv/schema.hpp"

#include <algorithm>
#include <bitset>
#include <map>
#include <set>

#include <fmt/format.h>

#include "kreco/core/io/csv/cell.hpp"
#include "kreco/core/io/names.hpp"

namespace kreco::io {
namespace {

/// The types that hold every cell seen.
class TypeGuess {
 public:
  TypeGuess(const std::string& name, const Schema& usual) {
    const Field* const field = usual.find(name);
    if (field != nullptr && !is_real(field->type)) kind_ = CellKind::integer;
    if (is_identifier(name)) kind_ = CellKind::identifier;
  }

  void see(const CsvFile& file, std::size_t column, const std::string& cell) {
    const auto value = parse_cell<double>(file, column, cell, kind_);
    const std::string text = number_text(file, column, cell, CellKind::real);
    // `3.0` is a real number, unless the column is known to count or identify something.
    const bool whole =
        kind_ != CellKind::real || (text.find_first_not_of("+-0123456789") == std::string::npos && text != "-0");
    is_large_ = is_large_ || (std::isfinite(value) && std::abs(value) >= exact_limit<float>);
    for (std::size_t type = 0; type < static_cast<std::size_t>(Type::float64); ++type) {
      if (excluded_[type]) continue;
      excluded_[type] = !with_type(static_cast<Type>(type), [&]<class T>(T) {
        const std::optional<T> held = parse_in_column<T>(file, column, text);
        if (!held || std::is_integral_v<T>) return held && whole;
        // A float holds the cell if it would be written back as the same number.
        return std::isnan(value) || parse_number<double>(fmt::to_string(*held)) == value;
      });
    }
  }

  void join(const TypeGuess& other) {
    excluded_ |= other.excluded_;
    is_large_ = is_large_ || other.is_large_;
  }

  [[nodiscard]] Type type(const Schema& usual, const std::string& name) const {
    std::vector preferences{Type::int32, Type::int64, Type::uint64, Type::float32, Type::float64};
    // A float prints 1096334464 as 1096334500, so it may seem to hold a number whose last digits it changes.
    if (is_large_) std::erase(preferences, Type::float32);
    if (name == event_field().name || name == run_field().name) preferences.insert(preferences.begin(), Type::uint64);
    if (const Field* field = usual.find(name)) preferences.insert(preferences.begin(), field->type);
    return *std::ranges::find_if(preferences, [&](Type type) { return !excluded_[static_cast<std::size_t>(type)]; });
  }

 private:
  CellKind kind_ = CellKind::real;
  bool is_large_ = false;
  std::bitset<static_cast<std::size_t>(Type::float64) + 1> excluded_;
};

/// Joins `adc_0`, `adc_1`, ... into array columns, wherever in the header they stand.
std::vector<Field> group_columns(const std::vector<std::string>& header, const std::vector<TypeGuess>& guesses,
                                 const Schema& usual) {
  std::map<std::string, TypeGuess> columns;
  for (std::size_t column = 0; column < header.size(); ++column) columns.emplace(header[column], guesses[column]);
  std::map<std::string, Field> arrays;  // by the name of each entry
  for (const auto& [name, first] : columns) {
    if (name.size() <= 2 || !name.ends_with("_0")) continue;
    Field array{name.substr(0, name.size() - 2), Type::float64};
    const auto entry = [&](int place) { return fmt::format("{}_{}", array.name, place); };
    TypeGuess guess = first;
    for (; columns.contains(entry(array.width)); ++array.width) guess.join(columns.at(entry(array.width)));
    if (array.width == 1 || columns.contains(array.name)) continue;
    array.type = guess.type(usual, array.name);
    for (int place = 0; place < array.width; ++place) arrays.emplace(entry(place), array);
  }

  std::vector<Field> fields;
  std::set<std::string> done{""};
  for (const std::string& name : header) {
    const Field field = arrays.contains(name) ? arrays.at(name) : Field{name, columns.at(name).type(usual, name)};
    if (done.insert(field.name).second) fields.push_back(field);
  }
  return fields;
}

}  // namespace

Schema infer_schema(const Path& path, const Schema& usual, const std::vector<std::string>& dropped) {
  CsvFile file(path);
  const std::vector<std::string> names = file.header_without(dropped);
  std::vector<TypeGuess> guesses;
  guesses.reserve(names.size());
  for (const std::string& name : names) guesses.emplace_back(name, usual);
  while (const auto row = file.next_row()) {
    const std::vector<std::string> cells = file.cells(*row);
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (!names[column].empty()) guesses[column].see(file, column, cells[column]);
    }
  }
  Schema schema{usual.name, group_columns(names, guesses, usual)};
  std::erase_if(schema.fields, [&](const Field& array) { return std::ranges::count(dropped, array.name) > 0; });
  return schema;
}

}  // namespace kreco::io
