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
  std::shared_ptr<const io::DatasetReader> opened_input{};  ///< stands for the one input, which may then be in memory
};

/// Checks every key, and refuses unknown ones. Any `inputs` replace those of the configuration. Afterwards the
/// configuration's effective() has every value in force, with paths that tell nothing of the user's folders.
Job read_job(const Algorithm& algorithm, io::Config& config, const Machine& machine,
             const std::vector<io::Path>& inputs);

/// A chain of its own for whoever runs the job.
inline Chain make_chain(const Algorithm& algorithm, io::Config config) { return read_chain(algorithm, config); }

/// The keys that were given, as YAML for a file in `folder`, or without one, for a file anywhere on this machine.
std::string given_configuration(const io::Config& config, const io::Path& folder = {});

/// Throws an InputError if writing `target` would destroy what the job reads.
void protect_sources(const io::Path& target, const Job& job, const io::Path& config_file);

/// A single CSV file is taken for the first table that the chain reads.
std::unique_ptr<io::DatasetReader> open_input(const io::Path& path, const Chain& chain);
std::shared_ptr<const io::DatasetReader> open_input(const Job& job, std::size_t number, const Chain& chain);

}  // namespace kreco::apps
