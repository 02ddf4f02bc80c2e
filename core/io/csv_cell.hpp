#pragma once

// One cell of a CSV file as a number, in any of the ways that people write it.

#include <algorithm>

#include <fmt/format.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/csv_file.hpp"
#include "kreco/core/io/numbers.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io {

/// A cell in the form that parse_number takes.
inline std::string normalise(std::string cell, char separator) {
  if (separator != ',') std::ranges::replace(cell, ',', '.');
  if (cell.size() != 4 && cell.size() != 5) return cell;
  const std::string word = lower_case(cell);
  if (word == "true" || word == "false") return word == "true" ? "1" : "0";
  return cell;
}

template <class T>
T parse_cell(const CsvFile& file, std::size_t column, const std::string& cell) {
  const auto refuse = [&](const std::string& complaint) {
    return InputError(fmt::format("{}, column {}: {}", file.where(), file.header()[column], complaint));
  };
  if (cell.empty()) {
    throw refuse(std::is_integral_v<T> ? "the cell is empty" : "the cell is empty (write nan for no value)");
  }
  if (file.has_decimal_points() && cell.find(',') != std::string::npos) {
    throw refuse(quote(cell) + " has a comma, but other numbers have a decimal point");
  }
  const std::string text = normalise(cell, file.separator());
  if (std::is_integral_v<T> && file.separator() != ',' && text.ends_with(".000") && text != "0.000") {
    throw refuse(quote(cell) + " may have decimals or a thousands separator. Write it with neither");
  }
  const std::optional<T> value = parse_number<T>(text);
  if (!value) throw refuse(quote(cell) + " is not " + describe_number<T>());
  return *value;
}

}  // namespace kreco::io
