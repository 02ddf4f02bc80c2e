#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/core/pipeline/chain.hpp"
#include "kreco/simulation/simulator.hpp"

namespace kreco::apps {

/// All that the programs know about an algorithm. `chain` has only a name and a purpose, and stands for the algorithms
/// that the configuration lists.
struct Algorithm {
  std::string name;  ///< of its app and of its YAML section
  std::string purpose;
  std::vector<std::string> kernels{};
  std::unique_ptr<Stage> (*make_stage)(io::Config& config) = nullptr;
  std::vector<io::Schema> (*known_tables)() = nullptr;
  std::unique_ptr<simulation::Simulator> (*make_simulator)(io::Config& config, std::uint64_t seed) = nullptr;
  std::string validated_table{};  ///< of its output
  simulation::Validation (*validate)(const io::DatasetReader& truth, const io::DatasetReader& result,
                                     io::DatasetWriter* matches) = nullptr;
  /// For `kreco validate --output`: writes what makes the result the next app's input with truth.
  void (*label_with_truth)(const io::DatasetReader& truth, const io::DatasetReader& result,
                           io::DatasetWriter& output) = nullptr;
  simulation::Deriver (*make_deriver)(io::Config& config) = nullptr;

  [[nodiscard]] bool is_chain() const { return make_stage == nullptr; }
};

const std::vector<Algorithm>& suite();
const Algorithm& algorithm_named(const std::string& name);

/// Reads and checks the app's section, or for `chain` its own and those of its apps.
Chain read_chain(const Algorithm& algorithm, io::Config& config);

/// The columns that the apps know for a table of this name, if any.
io::Schema usual_schema(const std::string& table);

/// The sections that one file may hold for other apps than this one.
std::vector<std::string> sections_of_others(const std::string& name, const std::string& parent = "");
/// Those for other apps than the chain's.
std::vector<std::string> sections_of_others(const Chain& chain);

}  // namespace kreco::apps
