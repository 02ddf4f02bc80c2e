#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kreco::io {

std::string lower_case(std::string_view text);

/// With control characters spelled out, so that a message stays one line.
std::string printable(std::string_view text);

/// A user's text as a message shows it: quoted, shortened, and with no control characters.
std::string quote(std::string_view text);

/// The first few names, quoted, for a message.
std::string listing(std::vector<std::string> names);

/// The fewest insertions, deletions, replacements and swaps of adjacent letters that turn one text into the other.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// The candidate that equals `name`, or else one that equals it when case is ignored.
std::optional<std::string> in_any_case(std::string_view name, std::span<const std::string> candidates);

/// The candidate that takes the fewest edits to reach, if there is any candidate.
std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates);

}  // namespace kreco::io
