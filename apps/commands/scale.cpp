#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "kreco/apps/cli/progress.hpp"
#include "kreco/apps/commands/commands.hpp"
#include "kreco/apps/mpi/processors.hpp"
#include "kreco/apps/study/figures.hpp"
#include "kreco/apps/study/runner.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/output/overwrite.hpp"

namespace kreco::apps {
namespace {

Study load_study(const io::Path& file, const ScaleOptions& options) {
  io::Config config;
  if (!options.base.empty()) config.load(options.base);
  config.load(file);
  for (const std::string& assignment : options.assignments) config.set(assignment);
  config.set_flag("study.seconds", options.seconds);
  Study study = read_study(config);
  for (const std::string& name : options.scans) {
    if (std::ranges::count(study.scans, name, &Scan::name) == 0)
      throw InputError(file.string() + ": it has no scan " + name);
  }
  return study;
}

bool needs_more_runs(const Study& study, const Point& point) {
  const double spent = std::accumulate(point.total_seconds.begin(), point.total_seconds.end(), 0.0);
  return point.refusal.empty() && (std::cmp_less(point.total_seconds.size(), study.repeats) || spent < study.seconds);
}

/// The points take turns, so that other load on the machine slows all of them alike.
void run_scan(const Study& study, Series& series, StudyRunner& runner, const Results& results) {
  ProgressLine progress;
  const auto is_due = [&](const Point& point) { return needs_more_runs(study, point); };
  for (std::size_t round = 1; std::ranges::any_of(series.points, is_due); ++round) {
    for (Point& point : series.points) {
      if (point.total_seconds.size() >= round || !is_due(point)) continue;
      progress.show(fmt::format("{}: round {}, at {}", series.scan.name, round, point.value));
      runner.measure(series.scan, point);
      results.save();
    }
  }
}

void run_study(const Study& study, const io::Path& file, const ScaleOptions& options) {
  Results results(study, options.output / file.stem());
  for (const io::Path& target : {results.json_file(), results.csv_file()}) {
    io::refuse_overwrite(target, file, "study");
    io::refuse_overwrite(target, options.base, "configuration");
    for (const io::Path& source : study.sources) io::refuse_overwrite(target, source, "input");
  }
  if (!options.force) results.refuse_foreign_table();
  if (options.resume) results.resume();
  StudyRunner runner(study, results);
  fmt::print("Study {} of kreco-{}: medians of {}{}\n", file.stem().string(), study.app, count_of(study.repeats, "run"),
             study.seconds > 0 ? ", or of as many as fill " + duration_text(study.seconds) : "");
  for (Series& series : results.series) {
    if (!options.scans.empty() && std::ranges::count(options.scans, series.scan.name) == 0) continue;
    run_scan(study, series, runner, results);
    print_table(series);
  }
  fmt::print("\nWrote {} and {}\n\n", results.json_file().string(), results.csv_file().string());
}

}  // namespace

void scale(const ScaleOptions& options) {
  unbind();
  // All are read first, so that a mistake in the last one is found before any has run.
  std::vector<Study> studies;
  for (const std::string& file : options.studies) {
    studies.push_back(load_study(file, options));
    const auto stem = [](const io::Path& path) { return path.stem(); };
    if (std::ranges::count(options.studies, stem(file), stem) > 1) {
      throw InputError(file + ": another study has this name, and their results would collide");
    }
  }
  catch_interrupts();
  set_interrupt_message("interrupted; the runs so far are saved, and --resume goes on from them");
  for (std::size_t number = 0; number < studies.size(); ++number) {
    run_study(studies[number], options.studies[number], options);
  }
}

}  // namespace kreco::apps
