#include "kreco/core/io/csv/syntax.hpp"

#include <utility>

namespace kreco::io::csv {
namespace {

constexpr auto absent = std::string_view::npos;

std::string_view trim(std::string_view text) {
  constexpr std::string_view spaces = " \t\r";
  const std::size_t first = text.find_first_not_of(spaces);
  return first == absent ? "" : text.substr(first, text.find_last_not_of(spaces) + 1 - first);
}

/// Where the quoted cell that opens at `open` closes. Inside it, two quotes stand for one.
std::size_t closing_quote(std::string_view text, std::size_t open) {
  std::size_t quote = text.find('"', open + 1);
  while (quote != absent && text.substr(quote).starts_with("\"\"")) quote = text.find('"', quote + 2);
  return quote;
}

std::string unquote(std::string_view cell) {
  const std::string_view inner = trim(cell.substr(1, cell.size() - 2));
  std::string text;
  for (std::size_t at = 0; at < inner.size(); at += inner.substr(at).starts_with("\"\"") ? 2 : 1) text += inner[at];
  return text;
}

}  // namespace

std::vector<std::string> split(std::string_view line, char separator) {
  std::vector<std::string> cells;
  for (std::size_t begin = 0, end = 0; end != absent && cells.size() <= most_columns; begin = end + 1) {
    const std::size_t open = line.find_first_not_of(' ', begin);
    const std::size_t close = open != absent && line[open] == '"' ? closing_quote(line, open) : absent;
    end = line.find(separator, close == absent ? begin : close);
    const std::string_view cell = trim(line.substr(begin, end - begin));
    cells.push_back(close != absent && cell.ends_with('"') ? unquote(cell) : std::string(cell));
  }
  return cells;
}

bool ends_in_quotes(std::string_view text, std::size_t resume) {
  const std::size_t closed = resume == 0 ? 0 : closing_quote(text, resume - 1);
  if (closed == absent) return true;
  for (std::size_t open = text.find('"', resume == 0 ? 0 : closed + 1); open != absent;
       open = text.find('"', open + 1)) {
    // A quote in the middle of a cell opens nothing.
    const std::size_t before = open == 0 ? absent : text.find_last_not_of(' ', open - 1);
    if (before != absent && separators.find(text[before]) == absent) continue;
    open = closing_quote(text, open);
    if (open == absent) return true;
  }
  return false;
}

}  // namespace kreco::io::csv
