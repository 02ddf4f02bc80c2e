#include "kreco/apps/study/runner.hpp"

#include <fmt/format.h>

#include "kreco/apps/cli/report.hpp"
#include "kreco/apps/mpi/ranks.hpp"
#include "kreco/apps/study/process.hpp"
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

/// The app's words, if it refused a launch setting as out of this machine's range.
std::optional<std::string> launch_refusal(const ProcessEnd& end) {
  const std::size_t complaint = end.errors.find(" must be auto or ");
  if (end.status != 2 || complaint == std::string::npos) return std::nullopt;
  if (end.errors.find("auto or a whole number") != std::string::npos) return std::nullopt;
  const std::size_t key = end.errors.rfind(' ', complaint - 1) + 1;
  return end.errors.substr(key, end.errors.find_first_of(":\n", complaint) - key);
}

/// The message is Open MPI's.
bool lacks_slots(const ProcessEnd& end) {
  return end.status != 0 && end.errors.find("not enough slots") != std::string::npos;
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
    flags.insert(flags.begin(),
                 {sibling_program("kreco"), "simulate", study_.app, file("study.yaml"), "--output", dataset->second});
    require_success(run_process(flags, {}, file("errors")), scan, value);
  }
  return {"--input", dataset->second};
}

void StudyRunner::measure(const Scan& scan, Point& point) {
  if (study_.has_input && scan.vary.starts_with("simulation.")) {
    point.refusal = "the study has an input, and simulates nothing";
    return;
  }
  std::vector<std::string> words;
  std::vector<std::string> binding{"OMP_PROC_BIND=spread", "OMP_PLACES=cores"};
  if (scan.vary == "ranks") {
    if (!mpi_is_built()) {
      point.refusal = "this build has no MPI";
      return;
    }
    words = study_.launcher;
    words.push_back(point.value);
    // That is the launcher's to do: OpenMP would put all ranks of a socket on its first core.
    binding.clear();
  }
  words.insert(words.end(),
               {sibling_program("kreco-" + study_.app), file("study.yaml"), "--output", file("out" + extension_),
                "--report", file("report.json"),
                "--kokkos-num-threads=" + (scan.vary == "threads" ? point.value : std::to_string(scan.threads))});
  std::ranges::copy(input_flags(scan, point.value), std::back_inserter(words));
  if (scan.vary.find('.') != std::string::npos) words.push_back("--set=" + scan.vary + "=" + point.value);

  const ProcessEnd end = run_process(words, binding, file("errors"));
  // One study serves all machines, so it may list launch settings and ranks that this one cannot run.
  if (const auto refusal = launch_refusal(end)) {
    point.refusal = "not valid here: " + *refusal;
    return;
  }
  if (lacks_slots(end)) {
    point.refusal = "not valid here: the launcher has too few slots";
    return;
  }
  require_success(end, scan, point.value);
  results_.add(point, file("report.json"));
  std::filesystem::remove_all(file("out" + extension_));
  // In a table without events, the range counts rows.
  const double found = point.events > 0 ? point.events : point.items;
  if (study_.has_input && varies_events(scan) && found < static_cast<double>(events_at(study_, scan, point.value))) {
    point = {point.value, fmt::format("the input has only {} events", found)};
  }
}

}  // namespace kreco::apps
