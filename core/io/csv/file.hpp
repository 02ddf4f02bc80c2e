#pragma once

// The rows of a CSV file, as spreadsheets and scripts write it.

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/csv/header.hpp"
#include "kreco/core/io/dataset.hpp"

namespace kreco::io {

class CsvFile {
 public:
  static constexpr std::size_t longest_line = std::size_t{16} << 20;

  /// Reads up to the header.
  explicit CsvFile(std::filesystem::path path);

  /// In lower case. A column may have no name.
  [[nodiscard]] const std::vector<std::string>& header() const { return header_.names; }
  /// The header with no name for the columns in `dropped`.
  [[nodiscard]] std::vector<std::string> header_without(const std::vector<std::string>& dropped) const;
  /// The header in the file's own case.
  [[nodiscard]] const std::vector<std::string>& spellings() const { return header_.spellings; }
  [[nodiscard]] char separator() const { return header_.separator; }
  [[nodiscard]] csv::DecimalMark decimal_mark() const { return header_.decimal_mark; }

  /// The next row's text, valid until the next call. Blank lines and comments are not rows, but in a table of one
  /// column a blank line before a row is refused: skipping it would shift the rest.
  std::optional<std::string_view> next_row();

  [[nodiscard]] TablePosition position() const;
  void seek(const TablePosition& position);

  /// The cells of the current row, unquoted and trimmed: one for each column.
  [[nodiscard]] std::vector<std::string> cells(std::string_view row) const;

  /// The start of a message about the current row.
  [[nodiscard]] std::string where() const;
  /// The error for a cell of the current row.
  [[nodiscard]] RowError cell_error(std::size_t column, const std::string& complaint) const;

 private:
  void go_to(const TablePosition::Landmark& landmark);
  void start_reading();
  bool refill();
  std::optional<std::string_view> next_line();
  std::optional<std::string_view> skip_to_row(std::optional<std::string_view> line);
  [[nodiscard]] bool is_row_with_hash(std::string_view line) const;
  void read_header();

  std::filesystem::path path_;
  std::ifstream stream_;
  std::vector<char> buffer_;
  std::string_view unread_;
  std::uint64_t bytes_buffered_ = 0;  ///< where in the file unread_ ends
  TablePosition::Landmark first_row_;
  char line_end_ = '\n';
  csv::Header header_;
  bool has_one_column_ = false;  ///< with a name
  std::size_t line_ = 0;
  std::size_t row_ = 0;
};

}  // namespace kreco::io
