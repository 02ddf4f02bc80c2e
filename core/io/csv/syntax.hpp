#pragma once

// From a line of a CSV file to its cells.

#include <string>
#include <string_view>
#include <vector>

namespace kreco::io::csv {

inline constexpr std::string_view separators = ",;\t";
inline constexpr std::size_t most_columns = 100'000;

/// Unquoted and trimmed. It stops at one cell more than most_columns.
std::vector<std::string> split(std::string_view line, char separator);

/// Whether the text stops inside a quoted cell. If `resume` is above 0, the text before it is known to.
bool ends_in_quotes(std::string_view text, std::size_t resume = 0);

inline bool is_blank_or_comment(std::string_view line) {
  if (!line.empty() && line[0] >= '0' && line[0] <= '9') return false;
  const std::size_t first = line.find_first_not_of(" \t\r");
  return line.find_first_not_of(" \t\r,;\"\x1a") == std::string_view::npos || line[first] == '#';
}

}  // namespace kreco::io::csv
