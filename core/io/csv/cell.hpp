#pragma once

// One cell of a CSV file as a number, in any of the ways that people write it.

#include "kreco/core/io/csv/file.hpp"
#include "kreco/core/io/ids/id_widths.hpp"
#include "kreco/core/io/numbers.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io {

/// What a column's numbers stand for. Each kind is checked more strictly than the one before.
enum class CellKind : std::uint8_t { real, integer, identifier };

/// A cell in the form that parse_number takes. Refuses one that is empty, or may not be the number that it seems.
std::string number_text(const CsvFile& file, std::size_t column, const std::string& cell, CellKind kind);

[[noreturn]] void refuse_cell(const CsvFile& file, std::size_t column, const std::string& complaint);

/// As parse_number. In a column that has -1 for no id, that is a value of the widest unsigned type too.
template <class T>
std::optional<T> parse_in_column(const CsvFile& file, std::size_t column, std::string_view text) {
  if constexpr (std::is_same_v<T, std::uint64_t>) {
    if (text == "-1" && may_have_no_id(file.header()[column])) return std::numeric_limits<T>::max();
  }
  return parse_number<T>(text);
}

template <class T>
T parse_cell(const CsvFile& file, std::size_t column, const std::string& cell, CellKind kind) {
  const std::string text = number_text(file, column, cell, kind);
  if (const std::optional<T> value = parse_in_column<T>(file, column, text)) return *value;
  if (text == file.header()[column]) refuse_cell(file, column, "the header comes again, as if two files were joined");
  refuse_number(file.cell_error(column, quote(cell) + " is not " + describe_number<T>()), text);
}

}  // namespace kreco::io
