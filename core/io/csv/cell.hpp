#pragma once

// One cell of a CSV file as a number, in any of the ways that people write it.

#include <algorithm>

#include <fmt/format.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/csv/file.hpp"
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

/// `1.234` or `-12.500`.
inline bool may_group_thousands(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  return cell.size() >= 5 && cell.size() <= 7 && cell[0] != '0' && cell.find('.') == cell.size() - 4 &&
         cell.find_first_not_of(".0123456789") == std::string_view::npos;
}

/// `1.23457E+11`: Excel and C++ streams round a long number to six digits, and two ids may then become one.
inline bool has_lost_digits(std::string_view text) {
  const std::size_t exponent = text.find_first_of("eE");
  const std::size_t point = text.find('.');
  if (exponent == std::string_view::npos || point > exponent) return false;
  const auto decimals = static_cast<int>(exponent - point - 1);
  return decimals >= 4 && parse_number<int>(text.substr(exponent + 1)).value_or(0) > std::max(decimals, 5);
}

/// Why a cell, which `normalise` turns into `text`, may not be the number that it seems.
inline std::optional<std::string_view> doubt_about(const CsvFile& file, const std::string& cell,
                                                   const std::string& text, bool is_integer) {
  if (cell.find(',') != std::string::npos) {
    if (file.separator() == ',')
      return "has a comma. Decimal commas need ; between cells, and thousands take no separator";
    if (file.decimal_mark() == csv::DecimalMark::point) return "has a comma, but other numbers have a decimal point";
  }
  if (file.decimal_mark() == csv::DecimalMark::comma && may_group_thousands(cell)) {
    return "may have a thousands separator, since other numbers have a decimal comma";
  }
  if (is_integer && file.separator() != ',' && text.ends_with(".000") && text != "0.000") {
    return "may have decimals or a thousands separator. Write it with neither";
  }
  if (is_integer && has_lost_digits(text)) return "seems to be rounded. Write a whole number with all its digits";
  return std::nullopt;
}

template <class T>
T parse_cell(const CsvFile& file, std::size_t column, const std::string& cell) {
  const auto refuse = [&](const std::string& complaint) {
    return InputError(fmt::format("{}, column {}: {}", file.where(), printable(file.header()[column]), complaint));
  };
  if (cell.empty()) {
    throw refuse(std::is_integral_v<T> ? "the cell is empty" : "the cell is empty (write nan for no value)");
  }
  const std::string text = normalise(cell, file.separator());
  if (const auto doubt = doubt_about(file, cell, text, std::is_integral_v<T>)) {
    throw refuse(fmt::format("{} {}", quote(cell), *doubt));
  }
  const std::optional<T> value = parse_number<T>(text);
  if (value) return *value;
  throw refuse(text == file.header()[column] ? "the header comes again, as if two files were joined"
                                             : quote(cell) + " is not " + describe_number<T>());
}

}  // namespace kreco::io
