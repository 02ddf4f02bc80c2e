#pragma once

// The subcommands of `kreco`. Each function declares one, with its arguments.

#include <functional>

#include "kreco/apps/cli/arguments.hpp"

namespace kreco::apps {

using KokkosFlags = std::vector<std::string>;

struct Subcommand {
  CLI::App* arguments;
  /// To be called once the arguments are parsed. False is a failure that it has printed.
  std::function<bool(const KokkosFlags&)> run;
};

inline CLI::Option* add_app_name(CLI::App& command, std::string& name) {
  std::vector<std::string> names;
  for (const Algorithm& algorithm : suite()) names.push_back(algorithm.name);
  return command.add_option("app", name, "The algorithm")->required()->check(CLI::IsMember(names));
}

/// A subcommand's options, and the app that it is about.
template <class Options>
struct ForApp {
  std::string app;
  Options options;
};

// In dataset_subcommands.cpp.
Subcommand add_simulate(CLI::App& program);
Subcommand add_derive(CLI::App& program);
Subcommand add_validate(CLI::App& program);
Subcommand add_convert(CLI::App& program);
Subcommand add_compare(CLI::App& program);

// In speed_subcommands.cpp.
Subcommand add_info(CLI::App& program);
Subcommand add_tune(CLI::App& program);
Subcommand add_scale(CLI::App& program);
Subcommand add_score(CLI::App& program);

}  // namespace kreco::apps
