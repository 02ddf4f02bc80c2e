#include "kreco/apps/study/study.hpp"

#include <algorithm>
#include <set>

#include "kreco/apps/job/job.hpp"
#include "kreco/apps/mpi/processors.hpp"
#include "kreco/core/io/numbers.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::apps {
namespace {

/// A key's items as text. One value counts as a list of one.
std::vector<std::string> items_of(const io::Config& config, const std::string& key, std::vector<std::string>& known) {
  known.push_back(key);
  const auto entry = config.entries().find(key);
  if (entry == config.entries().end()) return {};
  if (entry->second.items.empty()) throw ParameterError(key, "has no value");
  return entry->second.items;
}

std::string word_of(const io::Config& config, const std::string& key, std::vector<std::string>& known) {
  const std::vector<std::string> items = items_of(config, key, known);
  if (items.size() != 1) throw ParameterError(key, "must be given, as one word (see docs/scaling.md)");
  return items[0];
}

/// 1, 2, 4, ... and the number of cores.
std::vector<std::string> up_to_all_cores() {
  std::vector<std::string> counts;
  const int cores = allowed_cores();
  for (int count = 1; count < cores; count *= 2) counts.push_back(std::to_string(count));
  counts.push_back(std::to_string(cores));
  return counts;
}

Scan read_scan(io::Config& config, const std::string& name, std::vector<std::string>& known) {
  const std::string section = "study.scans." + name + ".";
  Scan scan{name, word_of(config, section + "vary", known), items_of(config, section + "values", known)};
  const bool counts = scan.is_parallel() || scan.vary == "events";
  if (!counts && scan.vary.find('.') == std::string::npos) {
    throw ParameterError(section + "vary",
                         "must be threads, ranks, events or a dotted key, not " + io::quote(scan.vary));
  }
  if (scan.values.empty() && scan.is_parallel()) scan.values = up_to_all_cores();
  if (scan.values.empty()) throw ParameterError(section + "values", "must be given, as a list");
  for (std::string& value : scan.values) {
    if (!counts) break;
    const int count = io::parse_number<int>(value).value_or(0);
    if (count < 1) throw ParameterError(section + "values", "must be whole numbers from 1, not " + io::quote(value));
    value = std::to_string(count);
  }
  if (std::set(scan.values.begin(), scan.values.end()).size() < scan.values.size()) {
    throw ParameterError(section + "values", "has a value twice");
  }

  config.read(section + "weak", scan.weak);
  if (scan.weak && !scan.is_parallel()) throw ParameterError(section + "weak", "is only for threads and ranks");
  Setting threads{1};
  config.read(section + "threads", threads, 1);
  scan.threads = threads.value.value_or(allowed_cores());
  return scan;
}

std::set<std::string> scan_names(const io::Config& config) {
  const std::string section = "study.scans.";
  std::set<std::string> names;
  for (const auto& [key, value] : config.entries()) {
    if (!key.starts_with(section)) continue;
    const std::string inner = key.substr(section.size());
    names.insert(inner.substr(0, inner.find('.')));
  }
  return names;
}

Study read_keys(io::Config& config) {
  // The app and the simulation check their own sections.
  std::vector<std::string> known = sections_of_others("");
  known.insert(known.end(), {"input", "conditions", "output", "launch", "simulation"});

  Study study{word_of(config, "study.app", known), given_configuration(config), config.entries().contains("input")};
  if (std::ranges::count(suite(), study.app, &Algorithm::name) == 0) {
    throw ParameterError("study.app", "must be an app such as vertices, not " + io::quote(study.app));
  }
  for (const auto& [key, value] : config.entries()) {
    if (key != "input" && key != "conditions") continue;
    for (const std::string& path : value.items) study.sources.push_back(value.folder / path);
  }
  config.read("simulation.events", study.events);
  require_at_least("simulation.events", study.events, 1);
  config.read("study.repeats", study.repeats);
  require_at_least("study.repeats", study.repeats, 1);
  config.read("study.seconds", study.seconds);
  require_at_least("study.seconds", study.seconds, 0.0f);
  if (const auto launcher = items_of(config, "study.launcher", known); !launcher.empty()) study.launcher = launcher;
  for (const std::string& name : scan_names(config)) study.scans.push_back(read_scan(config, name, known));
  config.refuse_unknown_keys(known);
  if (study.scans.empty()) throw ParameterError("study.scans", "must hold a scan, such as strong: {vary: threads}");
  return study;
}

}  // namespace

Study read_study(io::Config config) {
  try {
    return read_keys(config);
  } catch (const ParameterError& error) {
    throw config.locate(error);
  }
}

}  // namespace kreco::apps
