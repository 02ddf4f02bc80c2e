#include "kreco/apps/job/shared_settings.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/tracks/parameters.hpp"

namespace kreco::apps {
namespace {

bool is_given(const io::Config& config, const std::string& key) { return config.entries().contains(key); }

bool has_section(const io::Config& config, const std::string& app) {
  return std::ranges::any_of(config.entries(), [&](const auto& entry) { return entry.first.starts_with(app + "."); });
}

/// Empty for a dataset that kreco did not make.
io::Config configuration_of(const io::DatasetReader& dataset, const std::string& table) {
  io::Config recorded;
  if (const auto metadata = dataset.metadata()) {
    recorded.load_text(metadata->configuration, "the configuration recorded with " + dataset.location(table));
  }
  return recorded;
}

void require_field_and_beam_of(const io::DatasetReader& input, const std::string& app, const io::Config& config) {
  io::Config recorded = configuration_of(input, "hits");
  const auto require_usual = [&](const std::string& key, const auto& usual) {
    const std::string own_key = app + "." + key;
    if (is_given(config, own_key)) return;
    for (const std::string maker : {"candidates.", "tracks."}) {
      auto value = usual;
      recorded.read(maker + key, value);
      if (value == usual) continue;
      throw ParameterError(own_key, fmt::format("must be given, since {} was made with {}{} at {}",
                                                input.location("hits"), maker, key, value));
    }
  };
  require_usual("field", tracks::Parameters().field);
  require_usual("beam_spot", tracks::Parameters().beam_spot);
}

void require_calorimeter_of(const Sources& sources, bool follows_multifit, const io::Config& config) {
  if (has_section(config, "clusters")) return;
  std::string preset;
  configuration_of(sources.conditions, "channels").read("clusters.preset", preset);
  follows_multifit = follows_multifit || has_section(configuration_of(sources.tables, "rechits"), "ecal");
  if (preset == "ecal" || (preset.empty() && follows_multifit)) {
    throw ParameterError("clusters.preset", "must be given, since these are an ECAL's hits and the default is hcal");
  }
}

}  // namespace

void require_one_field_and_beam(const std::vector<std::string>& apps, io::Config config) {
  const bool finds = std::ranges::count(apps, "candidates") > 0;
  const bool fits = std::ranges::count(apps, "tracks") > 0;
  if (!finds && !fits) return;
  const auto require_same = [&](const std::string& key, auto usual) {
    const bool fit_has_it = is_given(config, "tracks." + key);
    if (finds != fits && (fits ? fit_has_it : is_given(config, "candidates." + key))) return;
    auto for_finder = usual;
    auto for_fit = usual;
    config.read("candidates." + key, for_finder);
    config.read("tracks." + key, for_fit);
    if (for_finder == for_fit) return;
    throw ParameterError(
        (fit_has_it ? "tracks." : "candidates.") + key,
        fmt::format("differs from {}.{}. Give both the same value", fit_has_it ? "candidates" : "tracks", key));
  };
  require_same("field", tracks::Parameters().field);
  require_same("beam_spot", tracks::Parameters().beam_spot);
}

Chain::SourceCheck check_of_defaults(std::vector<std::string> apps, io::Config config) {
  return [apps = std::move(apps), config = std::move(config)](const Sources& sources) {
    for (const std::string& app : apps) {
      if (app == "candidates" || app == "tracks") require_field_and_beam_of(sources.tables, app, config);
      if (app == "clusters") require_calorimeter_of(sources, apps[0] == "ecal", config);
    }
  };
}

}  // namespace kreco::apps
