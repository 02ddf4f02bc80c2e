#pragma once

// The two ways in which an HDF5 file holds a table: a group with a dataset for each column, or one compound dataset.

#include <functional>
#include <memory>
#include <span>

#include "kreco/core/io/hdf5/handle.hpp"

namespace kreco::io::hdf5 {

/// The names in a group: in order of creation if the file has kept that, else sorted.
std::vector<std::string> members(hid_t group);

struct StoredColumn {
  Field field;       ///< in our narrowest type that holds every value of the stored one
  bool is_extended;  ///< floats beyond 64 bits, which are read as long double
  std::size_t rows;
  double exact_limit;  ///< of floats: a whole number from here on may have been rounded to the stored precision

  /// Calls body(T{}) with the type in which the values are read.
  template <class Body>
  void with_value_type(const Body& body) const {
    is_extended ? body(0.0L) : with_type(field.type, body);
  }

  [[nodiscard]] std::size_t row_bytes() const {
    return is_extended ? field.width * sizeof(long double) : field.row_bytes();
  }
};

using BytesVisitor = std::function<void(std::string_view)>;

class StoredTable {
 public:
  virtual ~StoredTable() = default;

  [[nodiscard]] virtual bool is_columnar() const = 0;
  [[nodiscard]] virtual std::vector<std::string> columns() const = 0;
  /// Throws an InputError if the column is not one of numbers.
  [[nodiscard]] virtual StoredColumn inspect(const std::string& column) const = 0;
  /// Visits the bytes of the first `most` values, if the column has one number or text in each row.
  virtual void visit_values(const std::string& column, std::size_t most, const BytesVisitor& visit) const = 0;

  /// Adds a column to those that read() gives.
  virtual void select(const StoredColumn& column) = 0;
  /// A destination for each selected column. If the table is columnar, a null one leaves its column unread.
  virtual void read(std::size_t first, std::size_t count, std::span<std::byte* const> destinations) = 0;
};

bool is_pandas_frame(hid_t file, const std::string& name);
[[noreturn]] void refuse_pandas_frame(const std::string& location);

/// `location` is the table as messages name it.
std::unique_ptr<StoredTable> open_stored_table(hid_t file, const std::string& name, const std::string& location);

}  // namespace kreco::io::hdf5
