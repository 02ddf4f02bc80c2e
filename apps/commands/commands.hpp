#pragma once

// What the programs can do, each with a source file of its name in commands/.

#include <string>
#include <vector>

#include "kreco/apps/mpi/ranks.hpp"
#include "kreco/apps/suite.hpp"
#include "kreco/core/io/output/dataset_writer.hpp"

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
  std::vector<io::Path> more_inputs{};
  std::string events{};  ///< A:B
  bool resume = false;
  bool steps = false;
  bool force = false;
};
void reconstruct(const Algorithm& algorithm, const ReconstructOptions& options, Ranks& ranks);

struct SimulateOptions {
  ConfigSource config;
  std::string events;
  std::string seed;
  io::Path output;
  bool force = false;
};
void simulate(const Algorithm& algorithm, const SimulateOptions& options);

struct DeriveOptions {
  ConfigSource config;
  io::Path input;
  io::Path conditions;
  io::Path output;
  bool force = false;
};
void derive(const Algorithm& algorithm, const DeriveOptions& options);

struct ValidateOptions {
  io::Path truth;
  io::Path result;
  io::Path report;
  io::Path output;
  bool force = false;
  io::Path later_result{};  ///< of the app that read `result`
  io::Path conditions{};
};
void validate(const Algorithm& algorithm, const ValidateOptions& options);

struct ConvertOptions {
  bool group_events = false;
  std::string table{};                 ///< what a single CSV file holds
  std::vector<std::string> dropped{};  ///< columns and tables
  io::Maker maker{"kreco convert"};
};
void convert(const io::Path& input, const io::Path& output, const ConvertOptions& options = {});

struct CompareOptions {
  io::Path expected;
  io::Path actual;
  double absolute = 0;
  double relative = 0;
  std::vector<std::string> column_tolerances;  ///< [TABLE.]COLUMN=ABSOLUTE[,RELATIVE]
};
/// True if the datasets agree.
bool compare(const CompareOptions& options);

/// Where the events to measure with come from. Without an input they are simulated.
struct SampleSource {
  ConfigSource config;
  io::Path input;
  io::Path conditions;

  [[nodiscard]] io::Config added_to(io::Config loaded) const {
    loaded.set_flag("input", input);
    loaded.set_flag("conditions", conditions);
    return loaded;
  }
};

void info();
void info(const Algorithm& algorithm, const SampleSource& source);

struct TuneOptions {
  SampleSource source;
  io::Path output;
  double seconds = 60;
  std::optional<std::size_t> rows;
  bool force = false;
};
/// False if a setting changed the output.
bool tune(const Algorithm& algorithm, const TuneOptions& options);

struct ScaleOptions {
  std::vector<std::string> studies;
  io::Path base;  ///< a configuration that each study adds to
  std::vector<std::string> assignments;
  std::vector<std::string> scans;  ///< those to run; all if empty
  std::string seconds;
  io::Path output;
  bool resume = false;
  bool force = false;
};
void scale(const ScaleOptions& options);

struct ScoreOptions {
  std::vector<std::string> configs;  ///< for their launch settings
  std::vector<std::string> assignments;
  std::vector<std::string> workloads;  ///< those to run; all if empty
  double seconds = 5;
  int copies = 1;
  io::Path output;
  bool force = false;
};
/// False if a checksum differs. It starts Kokkos itself, in each copy.
bool score(const ScoreOptions& options, const std::vector<std::string>& kokkos_flags);
void compare_scores(const io::Path& first, const io::Path& second);

}  // namespace kreco::apps
