#pragma once

// YAML as a flat map from dotted keys to values, which is the form that --set and messages use.

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace kreco::io {

struct YamlValue {
  enum class Kind : std::uint8_t { nothing, scalar, list };

  Kind kind = Kind::nothing;
  std::vector<std::string> items{};  ///< one for a scalar
  std::string origin{};              ///< as messages name it
  std::filesystem::path folder{};    ///< what a relative path starts from
};

using YamlEntries = std::map<std::string, YamlValue>;

/// The entries of a document that stands under `key`, or is a whole configuration if that is empty.
YamlEntries parse_yaml(const std::string& text, const std::string& source, const std::string& key = "");

/// Nested YAML again, in the given order.
std::string format_yaml(const std::vector<std::pair<std::string, YamlValue>>& entries);

}  // namespace kreco::io
