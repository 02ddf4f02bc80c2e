#pragma once

// What the command lines of the apps and of `kreco` have in common.

#include <cstdio>
#include <functional>

#include <CLI/CLI.hpp>

#include "kreco/apps/commands/commands.hpp"
#include "kreco/core/io/output/crash_guard.hpp"
#include "kreco/core/machine.hpp"

namespace kreco::apps {

inline const std::string dataset_help =
    "A dataset is an HDF5 file if its path ends in .h5 or .hdf5, and else a folder of CSV files.\n"
    "An input of one table may also be one CSV file.";

inline constexpr int failure = 1;
inline constexpr int bad_input = 2;

inline int with_exit_status(const std::string& program, const std::function<int()>& body) {
  const auto complain = [&](const char* message, int status) {
    std::fprintf(stderr, "%s: %s\n", program.c_str(), message);
    return status;
  };
  io::catch_crashes(program, bad_input);
  try {
    return body();
  } catch (const FailedElsewhere& error) {
    return error.is_bad_input ? bad_input : failure;
  } catch (const InputError& error) {
    return complain(error.what(), bad_input);
  } catch (const std::bad_alloc&) {
    return complain("out of memory; a smaller launch.batch_events needs less", failure);
  } catch (const std::exception& error) {
    return complain(error.what(), failure);
  }
}

/// False if the command line only asked for help or the version, which is then printed.
inline bool parse(CLI::App& program, int argc, char** argv) {
  program.set_version_flag("--version", program.get_name() + " " + version());
  try {
    program.parse(argc, argv);
    return true;
  } catch (const CLI::Success& request) {
    program.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + " (see --help)");
  }
}

inline CLI::Option* add_path(CLI::App& command, const std::string& name, io::Path& path, const std::string& help) {
  // Through a string, since a path read from a stream would stop at a space.
  return command.add_option_function<std::string>(
                    name, [&path](const std::string& text) { path = text; }, help)
      ->type_name("PATH")
      ->check([](const std::string& text) { return text.empty() ? "the path is empty" : ""; });
}

inline void add_assignments(CLI::App& command, std::vector<std::string>& assignments, const std::string& example) {
  command.add_option("--set", assignments, "Overrides a key, such as " + example + ". May be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

inline void add_config(CLI::App& command, ConfigSource& config, const std::string& example) {
  add_path(command, "config", config.file, "A YAML configuration. Without one, every key has its default");
  add_assignments(command, config.assignments, example);
}

}  // namespace kreco::apps
