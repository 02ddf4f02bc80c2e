#pragma once

// What the first lines of a CSV file tell of the rest: which is the header, and how numbers are written.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kreco::io::csv {

enum class DecimalMark : std::uint8_t { unknown, point, comma };

struct Header {
  std::vector<std::string> names;      ///< in lower case. A column may have none
  std::vector<std::string> spellings;  ///< the names as the file has them, for messages
  char separator = ',';
  DecimalMark decimal_mark = DecimalMark::unknown;  ///< in the first rows. A number with the other is suspect
  std::size_t lines = 0;                            ///< how many of the lines given come before the rows
};

/// `lines` are the file's first, without blank ones and comments, and `comment` is the last comment above them.
std::optional<Header> find_header(std::span<const std::string> lines, const std::string& comment);

}  // namespace kreco::io::csv
