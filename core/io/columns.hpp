#pragma once

// Matches the columns that an app wants with those that a table has, in the same way for every format.

#include <map>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/dataset.hpp"

namespace kreco::io {

/// A column holds something else than numbers, such as text.
class NoNumbersError : public InputError {
 public:
  /// `place` is the column as messages name it.
  NoNumbersError(const std::string& place, std::string column)
      : InputError(place + ": it holds neither integers nor floats"), column(std::move(column)) {}

  std::string column;
};

/// Finds a table's columns by name, in any case. A column is given as its place in `present`.
class ColumnIndex {
 public:
  /// `location` is the table as messages name it.
  ColumnIndex(std::string location, std::vector<std::string> present);

  [[nodiscard]] const std::string& name(std::size_t place) const { return present_[place]; }
  [[nodiscard]] std::optional<std::size_t> find(const std::string& column) const;
  /// The columns `array_0`, `array_1` and so on, up to the first gap.
  [[nodiscard]] std::vector<std::size_t> entries(const std::string& array) const;

  /// One column for each of the field's entries, or else one column of the field's name, whose width the caller checks.
  /// Nothing if the field is absent and may be. Refuses anything else.
  [[nodiscard]] std::vector<std::size_t> locate(const Field& field) const;

  [[noreturn]] void refuse_width(const std::string& column, int width, int wanted) const;

 private:
  std::string location_;
  std::vector<std::string> present_;
  std::multimap<std::string, std::size_t> places_;  ///< by name in lower case
};

/// Those of `present` that the schema does not read.
std::vector<std::string> ignored_columns(const Schema& schema, std::vector<std::string> present);

/// The entries in a row of an array whose width is the user's choice, or 0 if there is none. It counts up to the last
/// entry, so that reading the array reports a gap among them.
int array_width(const DatasetReader& dataset, const std::string& table, const std::string& array);

/// A copy of a table with further columns, which hold arbitrary values.
Table with_more_columns(const Table& table, const std::vector<Field>& more);

/// Refuses a column that `known` lacks and whose name is a near miss of `absent`.
void refuse_near_column(const DatasetReader& dataset, const Schema& known, const std::string& absent);

/// For a table without `event`: refuses a column that is named like event numbers, unless it is constant.
void refuse_unnamed_events(const DatasetReader& dataset, const Schema& schema);

}  // namespace kreco::io
