#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace kreco {

/// Bad usage, configuration or input: something that the user can put right. Programs exit with status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A bad setting, named by its dotted YAML key.
class ParameterError : public InputError {
 public:
  ParameterError(const std::string& key, const std::string& complaint) : InputError(key + " " + complaint), key_(key) {}

  [[nodiscard]] const std::string& key() const { return key_; }

 private:
  std::string key_;
};

/// A bad value in a table. Rows count from 0 here and from 1 in messages.
class RowError : public InputError {
 public:
  RowError(std::string table, std::size_t row, std::string column, std::string complaint);

  [[nodiscard]] const std::string& table() const { return table_; }

  /// The same error for a user who knows the table as `location`, where our row 0 is its row `first_row`.
  [[nodiscard]] RowError in(const std::string& location, std::size_t first_row = 0) const {
    return {location, first_row + row_, column_, complaint_};
  }

 private:
  std::string table_;
  std::size_t row_;
  std::string column_;
  std::string complaint_;
};

/// The shortest text that gives back the value.
std::string to_text(float value);

// Each throws a ParameterError. All refuse values that are not finite.
void require_finite(const std::string& key, float value);
void require_positive(const std::string& key, float value);
void require_at_least(const std::string& key, float value, float least);
void require_at_least(const std::string& key, int value, int least);
void require_within(const std::string& key, float value, float least, float most);

}  // namespace kreco
