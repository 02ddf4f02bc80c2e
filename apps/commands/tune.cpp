#include <algorithm>
#include <array>
#include <fstream>

#include <fmt/format.h>

#include "kreco/apps/cli/progress.hpp"
#include "kreco/apps/cli/report.hpp"
#include "kreco/apps/commands/commands.hpp"
#include "kreco/apps/tuning/search.hpp"
#include "kreco/apps/tuning/statistics.hpp"
#include "kreco/apps/tuning/tuned_file.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/output/overwrite.hpp"

namespace kreco::apps {
namespace {

constexpr const char* attempt_columns = "{:<41}{:>8}{:>11}{:>9}{:>8}  {}\n";

void print_attempt(const std::string& key, const std::string& value, const Attempt& attempt) {
  constexpr std::array verdicts{"faster: kept", "no clear gain", "not valid here", "OUTPUT DIFFERS", "out of time"};
  const Duel& duel = attempt.duel;
  const bool timed = duel.rounds() > 0;
  fmt::print(attempt_columns, key, value, timed ? duration_text(median(duel.challenger)) : "",
             timed ? fmt::format("{:.2f}x", duel.gain()) : "", timed ? fmt::to_string(duel.rounds()) : "",
             verdicts.at(static_cast<std::size_t>(attempt.verdict)));
  std::fflush(stdout);
}

/// The user's configuration, with the settings in the section of this back end, so that it can serve others too.
std::string with_settings(io::Config config, const LaunchSettings& launch, const std::string& backend,
                          const std::string& app, const io::Path& file) {
  const bool has_section = backend == "openmp" || backend == "cuda" || backend == "hip";
  const std::string section = has_section ? "launch." + backend + "." : "launch.";
  const auto write = [&](const std::string& key, const Setting& setting) {
    if (!setting.key.empty()) config.set_flag(section + key, setting.value ? fmt::to_string(*setting.value) : "auto");
  };
  config.set_flag(section + "batch_events", "auto");
  write("batch_events", launch.batch_events);
  write("team_size", launch.team_size);
  for (const auto& [name, kernel] : launch.kernels) {
    const auto write_own = [&](const std::string& leaf, const Setting& setting) {
      // A key that names the app would win over one that does not.
      const std::string with_app = fmt::format("kernels.{}.{}.{}", app, name, leaf);
      write(config.entries().contains(section + with_app) ? with_app : fmt::format("kernels.{}.{}", name, leaf),
            setting);
    };
    write_own("team_size", kernel.team_size);
    write_own("scratch_level", kernel.scratch_level);
  }
  return given_configuration(config, std::filesystem::absolute(file).parent_path());
}

void require_tuned_or_empty(const io::Path& file) {
  std::string line;
  if (std::getline(std::ifstream(file), line) && tuned_app(file).empty())
    io::refuse_to_replace(file, "was not made by kreco tune");
}

bool search_and_write(const Algorithm& algorithm, const io::Config& given, const TuneOptions& options) {
  const Stopwatch stopwatch;
  const Machine machine = describe_machine();
  catch_interrupts();
  const std::size_t rows = options.rows.value_or(rows_to_time(machine));
  const Sample sample(algorithm, options.source.added_to(given), {rows, options.seconds / 10});
  protect_sources(options.output, sample.job(), options.source.config.file);
  refuse_dataset(options.output);
  if (!options.force) require_tuned_or_empty(options.output);
  ReportFile file(options.output);
  const std::string setting = fmt::format("{} ({}, {}) with {} of {} input", machine.device, machine.backend,
                                          count_of(machine.threads, "thread"), count_of(sample.rows(), "row"),
                                          sample.job().inputs.empty() ? "simulated" : "the given");
  fmt::print("Tuning kreco-{} on {}, for up to {}\n\n", algorithm.name, setting, duration_text(options.seconds));

  Search search(sample, std::max(options.seconds - stopwatch.seconds(), 0.0));
  fmt::print(attempt_columns, "setting", "value", "time", "speed", "rounds", "against the best so far");
  std::vector<Verdict> verdicts;
  for (const Change& change : search.changes()) {
    const Attempt attempt = [&] {
      ProgressLine progress;
      progress.show(fmt::format("trying {} of {}", verdicts.size() + 1, search.changes().size()));
      return search.attempt(verdicts.size());
    }();
    print_attempt(change.key(), fmt::to_string(change.value), attempt);
    verdicts.push_back(attempt.verdict);
  }
  std::string finding = "No change was significantly faster.";
  if (const std::optional<Attempt> all = search.confirm()) {
    print_attempt("all that was kept, against the start", "", *all);
    verdicts.push_back(all->verdict);
    if (all->verdict == Verdict::faster) {
      finding = fmt::format("These settings compute {:.2f} times as fast, with the same output.", all->duel.gain());
    }
  }

  file.write_text(fmt::format("{} on {}.\n# {}\n{}", tuned_heading(algorithm.name), setting, finding,
                              with_settings(given, search.best(), machine.backend, algorithm.name, options.output)));
  fmt::print("\n{} Wrote {} after {}\n", finding, options.output.string(), duration_text(stopwatch.seconds()));
  if (std::ranges::count(verdicts, Verdict::out_of_time) > 0) {
    fmt::print("Time ran out. For a whole search, give more --seconds or fewer --rows\n");
  }
  if (std::ranges::count(verdicts, Verdict::output_differs) == 0) return true;
  fmt::print(stderr, "kreco: a launch setting changed the output, which is a bug in kreco. It was not kept\n");
  return false;
}

}  // namespace

bool tune(const Algorithm& algorithm, const TuneOptions& options) {
  require_positive("--seconds", static_cast<float>(options.seconds));
  const io::Config config = options.source.config.load();
  try {
    return search_and_write(algorithm, config, options);
  } catch (const ParameterError& error) {
    throw config.locate(error);
  }
}

}  // namespace kreco::apps
