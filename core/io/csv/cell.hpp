#pragma once

// One cell of a CSV file as a number, in any of the ways that people write it.

#include "kreco/core/io/csv/file.hpp"
#include "kreco/core/io/numbers.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io {

/// What a column's numbers stand for. Each kind is checked more strictly than the one before.
enum class CellKind : std::uint8_t { real, integer, identifier };

/// A cell in the form that parse_number takes. Refuses one that is empty, or may not be the number that it seems.
std::string number_text(const CsvFile& file, std::size_t column, const std::string& cell, CellKind kind);

[[noreturn]] void refuse_cell(const CsvFile& file, std::size_t column, const std::string& complaint);

template <class T>
T parse_cell(const CsvFile& file, std::size_t column, const std::string& cell, CellKind kind) {
  const std::string text = number_text(file, column, cell, kind);
  if (const std::optional<T> value = parse_number<T>(text)) return *value;
  refuse_cell(file, column,
              text == file.header()[column] ? "the header comes again, as if two files were joined"
                                            : quote(cell) + " is not " + describe_number<T>());
}

}  // namespace kreco::io
