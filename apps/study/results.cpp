#include "kreco/apps/study/results.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

#include <fmt/format.h>

#include "kreco/apps/cli/report.hpp"
#include "kreco/apps/study/figures.hpp"
#include "kreco/apps/study/identity.hpp"
#include "kreco/core/io/numbers.hpp"

namespace kreco::apps {
namespace {

constexpr std::string_view csv_header_start = "app,backend,device,scan,vary,scaling,value";

bool looks_like_formula(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string::npos || std::string_view("=+-@").find(text[first]) == std::string_view::npos) return false;
  return !std::isfinite(io::parse_number<double>(text).value_or(NAN));
}

/// A spreadsheet takes a cell that starts with an apostrophe for text.
std::string csv_text(const std::string& text) {
  std::string cell = looks_like_formula(text) ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of(",;\"\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

/// Counts are written as integers.
Json json_figure(double value) {
  constexpr double exact_integers = 0x1p53;
  const bool is_whole = std::abs(value) < exact_integers && value == std::trunc(value);
  return is_whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

/// Compares them as they are written, since a name that is not UTF-8 changes on its way to the file.
bool is_saved_as(const std::string& text, const Json& saved) { return json_text(text) == json_text(saved); }

Platform platform_in(const Json& json) { return {json.at("version"), json.at("backend"), json.at("device")}; }

void read_counts(const Json& json, Point& point) {
  point.events = json.at("events");
  point.items = json.at("items");
  point.threads = json.at("threads");
  point.ranks = json.at("ranks");
  point.latest_run = json.value("run", Json());
}

void restore_point(const Json& saved, std::vector<Series>& series) {
  for (auto& [scan, points] : series) {
    for (Point& point : points) {
      if (!is_saved_as(scan.name, saved.at("scan")) || !is_saved_as(point.value, saved.at("value"))) continue;
      read_counts(saved, point);
      saved.at("compute_seconds").get_to(point.compute_seconds);
      saved.at("total_seconds").get_to(point.total_seconds);
    }
  }
}

}  // namespace

Results::Results(const Study& study, const io::Path& stem)
    : study_(study), json_file_(stem.string() + ".json"), csv_file_(stem.string() + ".csv") {
  for (const Scan& scan : study.scans) {
    series.push_back({scan, {}});
    for (const std::string& value : scan.values) series.back().points.push_back({value});
  }
}

void Results::refuse_foreign_table() const {
  std::string start(csv_header_start.size(), '\0');
  std::ifstream file(csv_file_);
  file.read(start.data(), static_cast<std::streamsize>(start.size()));
  std::error_code absent;
  if (start == csv_header_start || !std::filesystem::exists(csv_file_, absent)) return;
  if (std::filesystem::is_empty(csv_file_, absent)) return;
  throw InputError(csv_file_.string() +
                   ": kreco scale did not make this table. Choose another --output, or give --force to replace it");
}

void Results::resume() {
  if (!std::filesystem::exists(json_file_)) return;
  const auto foreign = [&] {
    return InputError(json_file_.string() + ": these are not results of this study. To start again, drop --resume");
  };
  try {
    const Json json = Json::parse(std::ifstream(json_file_));
    if (!is_saved_as(study_identity(study_.configuration), study_identity(json.at("study")))) throw foreign();
    platform_ = platform_in(json);
    machine_ = json.value("machine", Json());
    build_ = json.value("build", Json());
    for (const Json& saved : json.at("points")) restore_point(saved, series);
  } catch (const Json::exception&) {
    throw foreign();
  }
}

void Results::add(Point& point, const io::Path& report) {
  const Json json = Json::parse(std::ifstream(report));
  if (platform_ != Platform() && platform_ != platform_in(json)) {
    throw InputError(fmt::format("{}: these results are from kreco {} on {} ({}). Choose another --output",
                                 json_file_.string(), platform_.version, platform_.device, platform_.backend));
  }
  platform_ = platform_in(json);
  machine_ = json.value("machine", Json());
  build_ = json.value("build", Json());
  read_counts(json, point);
  point.compute_seconds.push_back(json.at("compute_seconds"));
  point.total_seconds.push_back(json.at("total_seconds"));
}

void Results::save() const {
  std::string csv(csv_header_start);
  for (const auto& [name, value] : figures_of({}, {})) csv += "," + name;
  Json points = Json::array();
  for (const Series& one : series) {
    const Scan& scan = one.scan;
    for (const Point& point : one.points) {
      if (point.compute_seconds.empty()) continue;
      Json json{{"scan", scan.name}, {"vary", scan.vary}, {"scaling", scan.scaling()}, {"value", point.value}};
      csv += "\n" + study_.app;
      for (const std::string& text :
           {platform_.backend, platform_.device, scan.name, scan.vary, scan.scaling(), point.value}) {
        csv += "," + csv_text(text);
      }
      for (const auto& [name, value] : figures_of(point, one)) {
        json[name] = json_figure(value);
        csv += std::isfinite(value) ? fmt::format(",{}", value) : ",";
      }
      json["compute_seconds"] = point.compute_seconds;
      json["total_seconds"] = point.total_seconds;
      json["run"] = point.latest_run;
      points.push_back(json);
    }
  }
  ReportFile(json_file_)
      .write_text(json_text({{"app", study_.app},
                             {"version", platform_.version},
                             {"backend", platform_.backend},
                             {"device", platform_.device},
                             {"machine", machine_},
                             {"build", build_},
                             {"study", study_identity(study_.configuration)},
                             {"points", points}}));
  ReportFile(csv_file_).write_text(csv + "\n");
}

}  // namespace kreco::apps
