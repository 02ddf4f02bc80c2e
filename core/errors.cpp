#include "kreco/core/errors.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

namespace kreco {

ParameterError::ParameterError(std::string key, std::string complaint, const std::string& origin)
    : InputError((origin.empty() ? "" : origin + ": ") + key + " " + complaint),
      key_(std::move(key)),
      complaint_(std::move(complaint)) {}

RowError::RowError(std::string table, std::size_t row, std::string column, std::string complaint, std::size_t line)
    : InputError(table + ", row " + std::to_string(row + 1) +
                 (line == 0 ? "" : " (line " + std::to_string(line) + ")") + ", column " + column + ": " + complaint),
      table_(std::move(table)),
      row_(row),
      column_(std::move(column)),
      complaint_(std::move(complaint)),
      line_(line) {}

std::string to_text(float value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

void require_finite(const std::string& key, float value) {
  if (!std::isfinite(value)) throw ParameterError(key, "must be finite, not " + to_text(value));
}

void require_positive(const std::string& key, float value) {
  require_finite(key, value);
  if (value <= 0) throw ParameterError(key, "must be above 0, not " + to_text(value));
}

void require_at_least(const std::string& key, float value, float least) {
  require_finite(key, value);
  if (value < least) throw ParameterError(key, "must be at least " + to_text(least) + ", not " + to_text(value));
}

void require_at_least(const std::string& key, int value, int least) {
  if (value >= least) return;
  throw ParameterError(key, "must be at least " + std::to_string(least) + ", not " + std::to_string(value));
}

void require_within(const std::string& key, float value, float least, float most) {
  if (value >= least && value <= most) return;
  throw ParameterError(key, "must be from " + to_text(least) + " to " + to_text(most) + ", not " + to_text(value));
}

}  // namespace kreco
