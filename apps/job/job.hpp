#pragma once

// What a configuration asks of an app.

#include <limits>

#include "kreco/apps/suite.hpp"
#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/core/machine.hpp"

namespace kreco::apps {

/// Events by their place in the input, from 0: `first` up to but not including `end`.
struct EventRange {
  std::size_t first = 0;
  std::size_t end = std::numeric_limits<std::size_t>::max();

  bool operator==(const EventRange&) const = default;
};

struct Job {
  std::vector<io::Path> inputs;
  EventRange events;
  io::Path conditions;
  io::Path output;
  io::Maker maker;
  LaunchSettings launch;
};

/// Configures the stage too, and refuses unknown keys. Any `inputs` replace those of the configuration.
Job read_job(const Algorithm& algorithm, Stage& stage, io::Config& config, const Machine& machine,
             const std::vector<io::Path>& inputs);

/// Every value in force, as YAML that the app accepts.
std::string effective_configuration(const Job& job, const io::Config& config);

/// The keys that were given, as YAML that means the same in any folder.
std::string given_configuration(const io::Config& config);

/// Throws an InputError if writing `target` would destroy what the job reads.
void protect_sources(const io::Path& target, const Job& job, const io::Path& config_file);

/// A single CSV file is taken for the table that the stage reads.
std::unique_ptr<io::DatasetReader> open_input(const io::Path& path, const Stage& stage);

bool has_events(const Stage& stage);

io::BatchSize batch_size(const LaunchSettings& launch, const Machine& machine);

}  // namespace kreco::apps
