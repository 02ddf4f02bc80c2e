#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kreco/core/pipeline/stage.hpp"
#include "kreco/simulation/simulator.hpp"

namespace kreco::apps {

/// All that the programs know about an algorithm.
struct Algorithm {
  std::string name;  ///< of its app and of its YAML section
  std::string purpose;
  std::string item;  ///< what a row of its input is
  std::vector<std::string> kernels;
  std::unique_ptr<Stage> (*make_stage)();
  std::unique_ptr<simulation::Simulator> (*make_simulator)(io::Config& config, std::uint64_t seed);
  simulation::Validation (*validate)(const io::DatasetReader& truth, const io::DatasetReader& result);
};

const std::vector<Algorithm>& suite();
const Algorithm& algorithm_named(const std::string& name);

/// The columns that the apps know for a table of this name, if any.
io::Schema usual_schema(const std::string& table);

/// The sections that one file may hold for other apps than this one.
std::vector<std::string> sections_of_others(const std::string& name, const std::string& parent = "");

}  // namespace kreco::apps
