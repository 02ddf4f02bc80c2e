#pragma once

// Between Python's arrays and the C++'s, without a copy.

#include <nanobind/nanobind.h>

#include "kreco/apps/embedded/array_dataset.hpp"
#include "kreco/apps/embedded/stored_table.hpp"

namespace kreco::python {

void import_array_types();

/// A dataset that keeps its Python objects alive.
class Arrays : public embedded::ArrayDataset {
 public:
  /// False unless every table is a dict of arrays that can be read as they are: NumPy's, or a GPU's through DLPack.
  bool add_tables(const nanobind::dict& tables);
  /// Whether the names of two columns of a table differ only in case.
  [[nodiscard]] bool has_namesakes() const;
  /// `codes` is an array that is equal where the texts are, or None.
  void add_text(const std::string& name, const std::string& column, nanobind::handle codes);

 private:
  bool add_column(embedded::ArrayTable& table, std::string name, nanobind::handle array);

  std::vector<nanobind::object> owners_;
};

/// A `kreco.columns.Table` of NumPy arrays, which take over the memory.
nanobind::dict to_columns(embedded::ResultTable& table);
nanobind::dict to_tables(std::vector<embedded::ResultTable>& tables);
/// Its events, its runs or None, and its rows.
nanobind::tuple to_arrays(const embedded::Stretches& stretches);

}  // namespace kreco::python
