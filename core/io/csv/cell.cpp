#include "kreco/core/io/csv/cell.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace kreco::io {
namespace {

std::string normalise(std::string cell, char separator) {
  if (separator != ',') std::ranges::replace(cell, ',', '.');
  if (cell.size() != 4 && cell.size() != 5) return cell;
  const std::string word = lower_case(cell);
  if (word == "true" || word == "false") return word == "true" ? "1" : "0";
  return cell;
}

/// `1.234` or `-12.500`.
bool may_group_thousands(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  return cell.size() >= 5 && cell.size() <= 7 && cell[0] != '0' && cell.find('.') == cell.size() - 4 &&
         cell.find_first_not_of(".0123456789") == std::string_view::npos;
}

/// Whether a whole number may have been rounded, by a double or in print, so that two could have become one.
bool may_have_lost_digits(std::string_view text, CellKind kind) {
  const std::size_t exponent_place = text.find_first_of("eE");
  const std::size_t point = text.find('.');
  const bool has_exponent = exponent_place != std::string_view::npos;
  if (!has_exponent && point == std::string_view::npos) return false;
  const std::optional<double> value = parse_number<double>(text);
  if (!value) return false;
  if (std::abs(*value) >= exact_limit<double>) return true;
  if (!has_exponent) return false;

  // printf's %g, Excel and C++ streams keep six digits, and drop zeros at the end: 1.09633e+09, or 1e+06 for 1000003.
  const int exponent = parse_number<int>(text.substr(exponent_place + 1)).value_or(0);
  const int decimals = point < exponent_place ? static_cast<int>(exponent_place - point - 1) : 0;
  if (decimals >= exponent) return false;
  return kind == CellKind::identifier ? exponent > 5 || decimals > 0 : exponent > 5 && decimals >= 4;
}

/// Why a cell, which `normalise` turns into `text`, may not be the number that it seems.
std::optional<std::string_view> doubt_about(const CsvFile& file, const std::string& cell, const std::string& text,
                                            CellKind kind) {
  if (cell.find(',') != std::string::npos) {
    if (file.separator() == ',')
      return "has a comma. Decimal commas need ; between cells, and thousands take no separator";
    if (file.decimal_mark() == csv::DecimalMark::point) return "has a comma, but other numbers have a decimal point";
  }
  if (file.decimal_mark() == csv::DecimalMark::comma && may_group_thousands(cell)) {
    return "may have a thousands separator, since other numbers have a decimal comma";
  }
  if (kind == CellKind::real) return std::nullopt;
  if (file.separator() != ',' && text.ends_with(".000") && text != "0.000") {
    return "may have decimals or a thousands separator. Write it with neither";
  }
  if (may_have_lost_digits(text, kind)) return "may have lost digits. Write it as an integer, with all its digits";
  return std::nullopt;
}

}  // namespace

std::string number_text(const CsvFile& file, std::size_t column, const std::string& cell, CellKind kind) {
  if (cell.empty()) {
    refuse_cell(file, column,
                kind == CellKind::real ? "the cell is empty (write nan for no value)" : "the cell is empty");
  }
  std::string text = normalise(cell, file.separator());
  if (const auto doubt = doubt_about(file, cell, text, kind)) {
    refuse_cell(file, column, fmt::format("{} {}", quote(cell), *doubt));
  }
  return text;
}

void refuse_cell(const CsvFile& file, std::size_t column, const std::string& complaint) {
  throw file.cell_error(column, complaint);
}

}  // namespace kreco::io
