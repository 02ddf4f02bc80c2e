#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "kreco/core/config/config.hpp"
#include "kreco/core/io/output/dataset_writer.hpp"

namespace kreco::simulation {

/// Makes an app's input, with the truth behind it.
class Simulator {
 public:
  virtual ~Simulator() = default;

  [[nodiscard]] virtual std::vector<io::Table> conditions_tables() const { return {}; }
  [[nodiscard]] virtual std::vector<io::Table> event_tables(std::uint64_t event) const = 0;
};

/// How an app's output compares with the truth. The function that gives this also appends the tables of
/// docs/validation.md to `matches`, unless that is null.
struct Validation {
  std::string text;                                     ///< for people
  std::vector<std::pair<std::string, double>> figures;  ///< for programs; NaN where there was nothing to measure
};

/// Conditions that were learnt from a user's data.
struct Derived {
  std::string text;  ///< follows "Derived "
  std::vector<io::Table> tables;
  std::vector<std::string> copied;  ///< the tables of the given conditions that belong beside them
  std::vector<std::string> warnings{};
};

using Deriver = std::function<Derived(const io::DatasetReader& input, const io::DatasetReader& conditions)>;

}  // namespace kreco::simulation
