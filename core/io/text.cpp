#include "kreco/core/io/text.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace kreco::io {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    shown += std::iscntrl(code) != 0 ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  return shown;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 80;
  return fmt::format("'{}{}'", printable(text.substr(0, longest)), text.size() > longest ? "..." : "");
}

std::string listing(std::vector<std::string> names) {
  constexpr std::size_t most = 12;
  const bool cut = names.size() > most;
  names.resize(std::min(names.size(), most));
  std::ranges::transform(names, names.begin(), quote);
  return names.empty() ? "none" : fmt::format("{}{}", fmt::join(names, ", "), cut ? ", ..." : "");
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  // Three rows of the table of distances between prefixes.
  std::vector<std::size_t> before(b.size() + 1);
  std::vector<std::size_t> above(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::swap(before, above);
    std::swap(above, row);
    row[0] = i;
    for (std::size_t k = 1; k <= b.size(); ++k) {
      row[k] = std::min({above[k] + 1, row[k - 1] + 1, above[k - 1] + (a[i - 1] == b[k - 1] ? 0 : 1)});
      const bool is_swap = i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1];
      if (is_swap) row[k] = std::min(row[k], before[k - 2] + 1);
    }
  }
  return row.back();
}

std::optional<std::string> in_any_case(std::string_view name, std::span<const std::string> candidates) {
  auto found = std::ranges::find(candidates, name);
  if (found == candidates.end()) found = std::ranges::find(candidates, lower_case(name), lower_case);
  return found == candidates.end() ? std::nullopt : std::optional(*found);
}

std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates) {
  if (candidates.empty()) return std::nullopt;
  const std::string lower = lower_case(word.substr(0, 200));
  return std::ranges::min(candidates, {},
                          [&](const std::string& candidate) { return edit_distance(lower, candidate); });
}

}  // namespace kreco::io
