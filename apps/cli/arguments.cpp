#include "kreco/apps/cli/arguments.hpp"

#include <algorithm>
#include <iterator>
#include <optional>

#include "kreco/core/machine.hpp"

namespace kreco::apps {
namespace {

constexpr const char* error_report_flag = "--error-report";

/// Reads the words as they were given, since CLI11 stores no values after the first bad one.
void direct_error_report(const std::vector<CLI::App*>& commands, ErrorReport& report) {
  std::string path;
  std::vector<std::string> other_paths;
  for (const CLI::App* const command : commands) {
    for (const CLI::Option* const option : command->get_options()) {
      if (option->count() == 0) continue;
      if (option->get_name() == error_report_flag) {
        path = option->results().back();
      } else if (option->get_type_name() == path_type) {
        std::ranges::copy(option->results(), std::back_inserter(other_paths));
      }
    }
  }
  if (!path.empty()) report.direct_to(path, other_paths);
}

}  // namespace

CLI::Validator not_empty(const std::string& noun) {
  return {[noun](const std::string& text) { return text.empty() ? "the " + noun + " is empty" : ""; }, ""};
}

CLI::Option* add_path(CLI::App& command, const std::string& name, io::Path& path, const std::string& help) {
  // Through a string, since a path read from a stream would stop at a space.
  return command.add_option_function<std::string>(
                    name, [&path](const std::string& text) { path = text; }, help)
      ->type_name(path_type)
      ->check(not_empty("path"));
}

void add_assignments(CLI::App& command, std::vector<std::string>& assignments, const std::string& example) {
  command.add_option("--set", assignments, "Overrides a key, such as " + example + ". May be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_config(CLI::App& command, ConfigSource& config, const std::string& example) {
  add_path(command, "config", config.file, "A YAML configuration. Without one, every key has its default");
  add_assignments(command, config.assignments, example);
}

void add_force(CLI::App& command, bool& force) {
  command.add_flag("--force", force, "Replaces an output that this command did not make");
}

bool parse(CLI::App& program, int argc, char** argv, ErrorReport& report) {
  program.set_version_flag("--version", program.get_name() + " " + version());
  std::vector<CLI::App*> commands = program.get_subcommands([](CLI::App* /*any*/) { return true; });
  commands.push_back(&program);
  for (CLI::App* const command : commands) {
    command->add_option(error_report_flag, "On failure, writes the error as JSON")
        ->type_name("FILE")
        ->check(not_empty("path"));
  }

  std::optional<std::string> complaint;
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    complaint = error.what();
  }
  direct_error_report(commands, report);
  if (complaint) throw InputError(*complaint + " (see --help)");
  return true;
}

}  // namespace kreco::apps
