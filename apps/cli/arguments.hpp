#pragma once

// What the command lines of the apps and of `kreco` have in common. CLI11 is slow to compile, so only this folder
// includes it.

#include <CLI/CLI.hpp>

#include "kreco/apps/cli/error_report.hpp"
#include "kreco/apps/commands/commands.hpp"

namespace kreco::apps {

inline const std::string dataset_help =
    "A dataset is an HDF5 file if its path ends in .h5 or .hdf5, and else a folder of CSV files.\n"
    "An input of one table may also be one CSV file.";

/// The type name of every argument that is a path. The error report is kept off all of them.
inline const std::string path_type = "PATH";

/// Refuses an empty value, which is most often a shell variable that was not set.
CLI::Validator not_empty(const std::string& noun);

CLI::Option* add_path(CLI::App& command, const std::string& name, io::Path& path, const std::string& help);
void add_assignments(CLI::App& command, std::vector<std::string>& assignments, const std::string& example);
void add_config(CLI::App& command, ConfigSource& config, const std::string& example);
void add_force(CLI::App& command, bool& force);

/// Adds --version and --error-report, and parses. Directs `report` even if the command line is then refused.
/// False if it only asked for help or the version, which is then printed.
bool parse(CLI::App& program, int argc, char** argv, ErrorReport& report);

}  // namespace kreco::apps
