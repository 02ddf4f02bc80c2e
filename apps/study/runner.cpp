#include "kreco/apps/study/runner.hpp"

#include <fstream>

#include <fmt/format.h>

#include "kreco/apps/cli/json_text.hpp"
#include "kreco/apps/cli/report.hpp"
#include "kreco/apps/mpi/ranks.hpp"
#include "kreco/core/io/numbers.hpp"
#include "kreco/core/io/output/interrupt.hpp"

namespace kreco::apps {
namespace {

void require_success(const ProcessEnd& end, const Scan& scan, const std::string& value) {
  stop_if_interrupted();
  if (end.status == 0) return;
  const std::string message =
      fmt::format("scan {} failed at {} = {}, with status {}: {}", scan.name, scan.vary, value, end.status, end.errors);
  if (end.status == 2) throw InputError(message);
  throw std::runtime_error(message);
}

/// The text of a key at one value of a scan, which is empty if the key is not given.
std::string setting_at(const Study& study, const Scan& scan, const std::string& value, const std::string& key) {
  if (key == scan.vary) return value;
  const std::vector<std::string> items = io::parse_yaml(study.configuration, "the study")[key].items;
  return items.size() == 1 ? items[0] : "";
}

bool varies_events(const Scan& scan) { return scan.vary == "events" || scan.weak; }

std::int64_t events_at(const Study& study, const Scan& scan, const std::string& value) {
  return (scan.vary == "events" ? 1 : study.events) * (varies_events(scan) ? std::stoll(value) : 1);
}

}  // namespace

StudyRunner::StudyRunner(const Study& study, Results& results)
    : study_(study),
      results_(results),
      scratch_(results.json_file().string() + ".scratch", io::Staging::Kind::folder),
      extension_(io::hdf5_is_built() ? ".h5" : "") {
  ReportFile(file("study.yaml")).write_text(study.configuration);
}

std::vector<std::string> StudyRunner::input_flags(const Scan& scan, const std::string& value) {
  const std::int64_t events = events_at(study_, scan, value);
  if (study_.has_input) return {fmt::format("--events=0:{}", events)};

  std::vector<std::string> flags{fmt::format("--events={}", events)};
  // An app's own keys may shape its simulation too.
  if (scan.vary.find('.') != std::string::npos && !scan.vary.starts_with("launch.")) {
    flags.push_back("--set=" + scan.vary + "=" + value);
  }
  const auto [dataset, is_new] =
      simulated_.try_emplace(flags, file(fmt::format("in{}{}", simulated_.size(), extension_)));
  if (is_new) {
    flags.insert(flags.begin(), {sibling_program("kreco"), "simulate", study_.app, file("study.yaml"), "--output",
                                 dataset->second, "--no-mpi"});
    require_success(run_process(flags, {}, file("errors")), scan, value);
  }
  return {"--input", dataset->second};
}

std::vector<std::string> StudyRunner::launcher(const std::string& ranks) const {
  std::vector<std::string> words = study_.launcher;
  words.push_back(ranks);
  return words;
}

ProcessEnd StudyRunner::run_job(const Scan& scan, const std::string& value) {
  const bool has_ranks = scan.vary == "ranks";
  std::vector<std::string> words = has_ranks ? launcher(value) : std::vector<std::string>();
  words.insert(words.end(),
               {sibling_program("kreco-" + study_.app), file("study.yaml"), "--output", file("out" + extension_),
                "--report", file("report.json"), "--error-report", file("error.json"),
                "--kokkos-num-threads=" + (scan.vary == "threads" ? value : std::to_string(scan.threads))});
  std::ranges::copy(input_flags(scan, value), std::back_inserter(words));
  if (scan.vary.find('.') != std::string::npos) words.push_back("--set=" + scan.vary + "=" + value);
  std::filesystem::remove(file("error.json"));
  // The launcher binds ranks. OpenMP's binding would put all ranks of a socket on its first core.
  if (has_ranks) return run_process(words, {}, file("errors"));
  words.emplace_back("--no-mpi");
  return run_process(words, {"OMP_PROC_BIND=spread", "OMP_PLACES=cores"}, file("errors"));
}

bool StudyRunner::can_launch(const std::string& ranks) const {
  std::vector<std::string> words = launcher(ranks);
  words.emplace_back("true");
  const bool has_run = run_process(words, {}, file("errors")).status == 0;
  stop_if_interrupted();
  return has_run;
}

std::optional<std::string> StudyRunner::exceeded_limit(const Scan& scan, const std::string& value) const {
  const Json error = Json::parse(std::ifstream(file("error.json")), nullptr, /*allow_exceptions=*/false);
  if (error.contains("key")) {
    const std::string key = error.at("key");
    // Any positive number is a launch setting that some machine could run. Other text is the user's mistake.
    const bool is_well_formed = io::parse_number<int>(setting_at(study_, scan, value, key)).value_or(0) > 0;
    if (key.starts_with("launch.") && is_well_formed) return key + " " + error.at("complaint").get<std::string>();
  }
  // A launcher that cannot even start one rank is broken, and its message must be shown.
  if (scan.vary == "ranks" && error.is_discarded() && !can_launch(value) && can_launch("1")) {
    return "the launcher has too few slots";
  }
  return std::nullopt;
}

void StudyRunner::measure(const Scan& scan, Point& point) {
  if (study_.has_input && scan.vary.starts_with("simulation.")) {
    point.refusal = "the study has an input, and simulates nothing";
    return;
  }
  if (scan.vary == "ranks" && !mpi_is_built()) {
    point.refusal = "this build has no MPI";
    return;
  }
  const ProcessEnd end = run_job(scan, point.value);
  // One study serves all machines, so it may list launch settings and ranks that this one cannot run.
  if (const auto limit = end.status == 0 ? std::nullopt : exceeded_limit(scan, point.value)) {
    point.refusal = "not valid here: " + *limit;
    return;
  }
  require_success(end, scan, point.value);
  results_.add(point, file("report.json"));
  if (scan.vary == "ranks" && point.ranks != std::stod(point.value)) {
    throw InputError(
        fmt::format("scan {}: study.launcher was to start {} ranks, and MPI joined {}. Use [srun, "
                    "--mpi=pmix, -n], or the mpirun of the MPI that kreco was built with",
                    scan.name, point.value, point.ranks));
  }
  std::filesystem::remove_all(file("out" + extension_));
  // In a table without events, the range counts rows.
  const double found = point.events > 0 ? point.events : point.items;
  if (study_.has_input && varies_events(scan) && found < static_cast<double>(events_at(study_, scan, point.value))) {
    point = {point.value, fmt::format("the input has only {} events", found)};
  }
}

}  // namespace kreco::apps
