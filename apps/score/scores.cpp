#include "kreco/apps/score/scores.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>

#include <fmt/format.h>

#include "kreco/apps/cli/progress.hpp"
#include "kreco/apps/cli/report.hpp"
#include "kreco/apps/commands/commands.hpp"
#include "kreco/apps/tuning/statistics.hpp"
#include "kreco/core/io/output/overwrite.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::apps {
namespace {

constexpr const char* entry_columns = "{:<14}{:>12}{:>9}{:>11}  {}\n";

std::string rate_text(const Json& rate) { return rate.is_null() ? "-" : fmt::format("{:.1f}", rate.get<double>()); }

std::string spread_text(const Json& entry) {
  return entry.contains("spread") ? fmt::format("{:.1f} %", 100 * entry.at("spread").get<double>()) : "-";
}

/// Null for a file that is not a score.
Json score_in(const io::Path& file) {
  std::error_code absent;
  if (std::filesystem::is_directory(file, absent)) return {};
  const Json json = Json::parse(std::ifstream(file), nullptr, /*allow_exceptions=*/false);
  return json.contains("workloads_version") ? json : Json();
}

/// What a comparison shows of one score.
struct ScoreColumn {
  struct Cell {
    std::string text = fmt::format("{:>12}", "-");
    double rate = NAN;  ///< unless it was timed and correct
  };

  std::string machine;
  int version;
  std::vector<std::string> workloads{};
  std::map<std::string, Cell> cells{};

  void add(const std::string& name, const Json& rate, bool correct, const std::string& spread) {
    cells[name].text = fmt::format("{:>12}{:>9}", rate_text(rate), correct ? spread : "WRONG");
    if (correct && !rate.is_null()) cells[name].rate = rate;
  }
};

ScoreColumn read_score(const io::Path& file) {
  if (!std::ifstream(file)) throw InputError(file.string() + ": " + std::generic_category().message(errno));
  try {
    const Json json = score_in(file);
    ScoreColumn column{machine_in(json), json.at("workloads_version")};
    for (const auto& [name, entry] : json.at("workloads").items()) {
      column.workloads.push_back(name);
      column.add(name, entry.at("events_per_second"), entry.at("correct"), spread_text(entry));
    }
    column.add("score", json.at("score"), true, "");
    return column;
  } catch (const Json::exception&) {
    throw InputError(file.string() + ": this is not a JSON file that kreco score wrote");
  }
}

}  // namespace

Json entry_of(const Workload& workload, const Measurement& measured) {
  const bool has_input = measured.input_checksum == workload.scenario->checksum;
  const bool has_result = measured.result_checksum == workload.checksum;
  Json entry{{"events_per_second", nullptr},
             {"correct", has_input && has_result},
             {"differs", nullptr},
             {"input_checksum", measured.input_checksum},
             {"result_checksum", measured.result_checksum}};
  if (!has_result) entry["differs"] = "result";
  if (!has_input) entry["differs"] = "input";
  if (measured.seconds.empty()) return entry;

  const auto events = static_cast<double>(measured.events);
  const auto rate = [&](double fraction) { return events / quantile(measured.seconds, 1 - fraction); };
  // Other load only ever slows a pass, so the faster ones repeat best. The very best may be luck.
  entry.update({{"events_per_second", rate(0.9)},
                {"lower_quartile", rate(0.25)},
                {"median", rate(0.5)},
                {"upper_quartile", rate(0.75)},
                {"best", rate(1)},
                {"passes", measured.seconds.size()},
                {"pass_events", measured.events},
                {"batch_events", measured.batch_events},
                {"items_per_event", static_cast<double>(measured.items) / events},
                {"copy_fraction", measured.copy_fraction}});
  return entry;
}

Json joined_entry(const std::vector<Json>& copies) {
  const auto wrong = std::ranges::find_if(copies, [](const Json& copy) { return copy.at("correct") == false; });
  Json entry = wrong == copies.end() ? copies[0] : *wrong;
  if (entry.at("events_per_second").is_null()) return entry;
  const auto add_up = [&]<class Number>(const char* name, Number sum) {
    for (const Json& copy : copies) sum += copy.at(name).get<Number>();
    entry[name] = sum;
    return sum;
  };
  add_up("events_per_second", 0.0);
  add_up("best", 0.0);
  const double spread = (add_up("upper_quartile", 0.0) - add_up("lower_quartile", 0.0)) / add_up("median", 0.0);
  if (add_up("passes", 0) > std::ssize(copies)) entry["spread"] = spread;
  return entry;
}

std::vector<std::string> mismatches_of(const Workload& workload, const Json& entry) {
  std::vector<std::string> lines;
  const auto compare = [&](const std::string& part, const std::string& stored) {
    const std::string found = entry.at(part + "_checksum");
    if (found == stored) return;
    lines.push_back(fmt::format("{}: the {} differs: its checksum is {}, not {}", workload.name, part, found, stored));
  };
  compare("input", workload.scenario->checksum);
  compare("result", workload.checksum);
  return lines;
}

Json score_of(const Json& entries) {
  if (entries.size() < workloads().size()) return {};
  double sum = 0;
  for (const Json& entry : entries) {
    if (entry.at("correct") == false || entry.at("events_per_second").is_null()) return {};
    sum += std::log(entry.at("events_per_second").get<double>());
  }
  return std::exp(sum / static_cast<double>(entries.size()));
}

void print_entry_header() { fmt::print(entry_columns, "workload", "events/s", "spread", "an event", "check"); }

void print_entry(const std::string& name, const Json& entry) {
  const Json& rate = entry.at("events_per_second");
  const Json& differs = entry.at("differs");
  fmt::print(entry_columns, name, rate_text(rate), spread_text(entry),
             rate.is_null() ? "-" : duration_text(1 / rate.get<double>()),
             differs.is_null() ? "correct" : "WRONG: the " + differs.get<std::string>() + " differs");
  std::fflush(stdout);
}

std::string machine_in(const Json& score) {
  const Json& card = score.at("machine").at("card");
  const int copies = score.at("copies");
  std::string setting = score.at("build").at("backend");
  if (copies > 1) setting += fmt::format(", {} copies", copies);
  if (card.is_null()) setting += (copies > 1 ? " of " : ", ") + count_of(score.at("run").at("threads"), "thread");
  const std::string device = card.is_null() ? score.at("machine").at("cpu") : card;
  return io::printable(device + " (" + setting + ")");
}

void require_score_or_nothing(const io::Path& file) {
  if (holds_something(file) && score_in(file).is_null()) io::refuse_to_replace(file, "was not made by kreco score");
}

void compare_scores(const io::Path& first, const io::Path& second) {
  ScoreColumn a = read_score(first);
  ScoreColumn b = read_score(second);
  if (a.version != b.version) {
    throw InputError(fmt::format("{} has the workloads of version {}, and {} of version {}: they cannot be compared",
                                 first.string(), a.version, second.string(), b.version));
  }
  fmt::print("A is {}: {}\nB is {}: {}\n\n", first.string(), a.machine, second.string(), b.machine);
  constexpr const char* columns = "{:<14}{:<21}{:<21}{:>9}\n";
  fmt::print(columns, "workload", "  A events/s   spread", "  B events/s   spread", "B / A");
  std::vector<std::string> names = a.workloads;
  std::ranges::copy_if(b.workloads, std::back_inserter(names),
                       [&](const auto& name) { return !a.cells.contains(name); });
  names.emplace_back("score");
  for (const std::string& name : names) {
    const double ratio = b.cells[name].rate / a.cells[name].rate;
    fmt::print(columns, io::printable(name), a.cells[name].text, b.cells[name].text,
               std::isfinite(ratio) ? fmt::format("{:.2f}x", ratio) : "-");
  }
}

}  // namespace kreco::apps
