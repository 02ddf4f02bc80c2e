#include "kreco/core/io/csv/header.hpp"

#include <algorithm>
#include <cctype>

#include "kreco/core/io/csv/syntax.hpp"
#include "kreco/core/io/numbers.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io::csv {
namespace {

bool is_number(std::string cell) {
  std::ranges::replace(cell, ',', '.');
  return parse_number<double>(cell).has_value();
}

bool is_name(const std::string& cell) {
  return std::ranges::all_of(cell, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
}

/// What a line holds, if it is cut at the separator that gives the most cells.
struct Survey {
  explicit Survey(std::string_view line)
      : separator(std::ranges::max(separators, {}, [&](char any) { return split(line, any).size(); })) {
    for (const std::string& cell : split(line, separator)) {
      ++cells;
      if (cell.empty()) continue;
      width = cells;
      ++filled;
      if (is_number(cell)) {
        ++numbers;
      } else if (is_name(cell)) {
        ++names;
      }
    }
  }

  [[nodiscard]] bool is_mostly_numbers() const { return 2 * numbers > filled; }
  [[nodiscard]] bool can_head(const Survey& row) const {
    return numbers == 0 && row.width <= width && width <= row.cells;
  }

  char separator;
  std::size_t cells = 0;
  std::size_t width = 0;  ///< without the empty cells at the end
  std::size_t filled = 0;
  std::size_t numbers = 0;
  std::size_t names = 0;
};

/// A number in a title is not the first row, which is about as wide as any.
const Survey* first_row_of_numbers(std::span<const Survey> lines) {
  std::size_t widest = 0;
  for (const Survey& line : lines) widest = std::max(widest, line.is_mostly_numbers() ? line.width : 0);
  const auto row = std::ranges::find_if(lines, [&](const Survey& line) {
    const bool is_headed = &line != lines.data() && (&line - 1)->can_head(line);
    return line.is_mostly_numbers() && (2 * line.width > widest || (is_headed && 2 * line.cells > widest));
  });
  return row == lines.end() ? nullptr : &*row;
}

/// Of the lines above the rows, the header fits them and has the most plain names, or else is the widest.
/// Of equals it is the first.
const Survey* header_among(std::span<const Survey> lines) {
  const Survey* const row = first_row_of_numbers(lines);
  const Survey* header = nullptr;
  const auto merit = [&](const Survey& line) {
    return std::pair(row != nullptr && line.can_head(*row) ? line.names : 0, line.width);
  };
  for (const Survey& line : lines) {
    if (&line == row) break;
    if (!line.is_mostly_numbers() && (header == nullptr || merit(line) > merit(*header))) header = &line;
  }
  return header;
}

DecimalMark decimal_mark_in(std::span<const std::string> rows, char separator) {
  constexpr std::size_t most_rows = 19;
  DecimalMark mark = DecimalMark::unknown;
  for (const std::string& row : rows.first(std::min(rows.size(), most_rows))) {
    for (const std::string& cell : split(row, separator)) {
      if (!is_number(cell)) continue;
      if (cell.find('.') != std::string::npos) return DecimalMark::point;
      if (separator != ',' && cell.find(',') != std::string::npos) mark = DecimalMark::comma;
    }
  }
  return mark;
}

}  // namespace

std::optional<Header> find_header(std::span<const std::string> lines, const std::string& comment) {
  const auto header_from = [&](const std::string& line, char separator, std::size_t taken) {
    return Header{split(lower_case(line), separator), split(line, separator), separator,
                  decimal_mark_in(lines.subspan(taken), separator), taken};
  };
  const std::vector<Survey> surveys(lines.begin(), lines.end());
  if (const Survey* const header = header_among(surveys)) {
    const std::size_t line = header - surveys.data();
    return header_from(lines[line], header->separator, line + 1);
  }
  // NumPy's savetxt writes the header as a comment.
  const Survey remark(comment);
  if (remark.names == 0 || surveys.empty() || remark.numbers > 0) return std::nullopt;
  if (split(lines[0], remark.separator).size() != remark.cells) return std::nullopt;
  return header_from(comment, remark.separator, 0);
}

}  // namespace kreco::io::csv
