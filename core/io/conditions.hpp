#pragma once

// What every algorithm does with its dataset of conditions.

#include <string>
#include <vector>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/dataset.hpp"
#include "kreco/core/io/records.hpp"

namespace kreco::io {

/// `alternative` continues the advice.
inline void require_conditions(const DatasetReader& dataset, const std::string& table,
                               const std::string& alternative = "") {
  if (dataset.has(table)) return;
  throw InputError(dataset.location(table) + ": no such table. Name the dataset that has it with --conditions" +
                   alternative);
}

template <class Record>
std::vector<Record> read_records(const DatasetReader& dataset, const RecordLayout<Record>& layout) {
  return layout.to_records(dataset.read_all(layout.schema()));
}

/// Constructs an algorithm's conditions on the device. If it refuses a row, the error names the user's file.
template <class DeviceConditions, class... Arguments>
DeviceConditions make_with_conditions(const DatasetReader& dataset, const Arguments&... arguments) {
  try {
    return DeviceConditions(arguments...);
  } catch (const RowError& error) {
    throw error.in(dataset.location(error.table()));
  }
}

}  // namespace kreco::io
