#pragma once

// What the programs can do, each with a source file of its name in commands/.

#include <string>
#include <vector>

#include "kreco/apps/suite.hpp"

namespace kreco::apps {

/// A YAML file, which may be absent, and the --set flags that override it.
struct ConfigSource {
  io::Path file;
  std::vector<std::string> assignments;

  [[nodiscard]] io::Config load() const {
    io::Config config;
    if (!file.empty()) config.load(file);
    for (const std::string& assignment : assignments) config.set(assignment);
    return config;
  }
};

struct ReconstructOptions {
  ConfigSource config;
  io::Path input;
  io::Path conditions;
  io::Path output;
  io::Path report;
};
void reconstruct(const Algorithm& algorithm, const ReconstructOptions& options);

struct SimulateOptions {
  ConfigSource config;
  std::string events;
  std::string seed;
  io::Path output;
};
void simulate(const Algorithm& algorithm, const SimulateOptions& options);

struct ValidateOptions {
  io::Path truth;
  io::Path result;
  io::Path report;
};
void validate(const Algorithm& algorithm, const ValidateOptions& options);

void convert(const io::Path& input, const io::Path& output);

struct CompareOptions {
  io::Path expected;
  io::Path actual;
  double absolute = 0;
  double relative = 0;
  std::vector<std::string> column_tolerances;  ///< [TABLE.]COLUMN=ABSOLUTE[,RELATIVE]
};
/// True if the datasets agree.
bool compare(const CompareOptions& options);

void info();

}  // namespace kreco::apps
