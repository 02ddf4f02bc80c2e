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
  /// `origin` is the file and line that gave the key, if they are known.
  ParameterError(std::string key, std::string complaint, const std::string& origin = "");

  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] const std::string& complaint() const { return complaint_; }

 private:
  std::string key_;
  std::string complaint_;
};

/// A bad value in a table. Rows count from 0 here and from 1 in messages.
class RowError : public InputError {
 public:
  /// `line` is the row's line in a text file, counting from 1, or 0 if there is none.
  RowError(std::string table, std::size_t row, std::string column, std::string complaint, std::size_t line = 0);

  [[nodiscard]] const std::string& table() const { return table_; }
  [[nodiscard]] std::size_t row() const { return row_; }
  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] const std::string& column() const { return column_; }
  [[nodiscard]] const std::string& complaint() const { return complaint_; }

  /// The same error for a user who knows the table as `location`, where our row 0 is its row `first_row`.
  [[nodiscard]] RowError in(const std::string& location, std::size_t first_row = 0) const {
    return {location, first_row + row_, column_, complaint_};
  }

 private:
  std::string table_;
  std::size_t row_;
  std::string column_;
  std::string complaint_;
  std::size_t line_;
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
