#include "kreco/apps/study/results.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "kreco/apps/cli/progress.hpp"
#include "kreco/apps/cli/report.hpp"
#include "kreco/apps/tuning/statistics.hpp"

namespace kreco::apps {
namespace {

constexpr double no_figure = std::numeric_limits<double>::quiet_NaN();

/// A point's rates against those of its scan's first point that ran.
struct Gain {
  double speedup = no_figure;       ///< between medians
  double best_speedup = no_figure;  ///< between best times
  double efficiency = no_figure;    ///< the speed-up for each added thread or rank
};

Gain gain_of(const Point& point, const Series& series) {
  const auto first = std::ranges::find_if(series.points, [](const Point& any) { return !any.compute_seconds.empty(); });
  if (first == series.points.end()) return {};
  const auto speedup = [&](double fraction) {
    return point.items / quantile(point.compute_seconds, fraction) /
           (first->items / quantile(first->compute_seconds, fraction));
  };
  const double workers = point.threads * point.ranks / (first->threads * first->ranks);
  return {speedup(0.5), speedup(0), series.scan.is_parallel() ? speedup(0.5) / workers : no_figure};
}

/// The numbers that JSON and CSV both hold.
std::vector<std::pair<std::string, double>> figures_of(const Point& point, const Series& series) {
  const Gain gain = gain_of(point, series);
  const double seconds = median(point.compute_seconds);
  return {{"threads", point.threads},
          {"ranks", point.ranks},
          {"events", point.events},
          {"items", point.items},
          {"runs", static_cast<double>(point.compute_seconds.size())},
          {"compute_best", quantile(point.compute_seconds, 0)},
          {"compute_lower_quartile", quantile(point.compute_seconds, 0.25)},
          {"compute_median", seconds},
          {"compute_upper_quartile", quantile(point.compute_seconds, 0.75)},
          {"total_median", median(point.total_seconds)},
          {"events_per_second", point.events / seconds},
          {"items_per_second", point.items / seconds},
          {"speedup", gain.speedup},
          {"best_speedup", gain.best_speedup},
          {"efficiency", gain.efficiency}};
}

std::string scaling_of(const Scan& scan) {
  if (!scan.is_parallel()) return "";
  return scan.weak ? "weak" : "strong";
}

std::string csv_text(const std::string& text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

Platform platform_in(const YAML::Node& json) {
  return {json["version"].as<std::string>(), json["backend"].as<std::string>(), json["device"].as<std::string>()};
}

void read_counts(const YAML::Node& json, Point& point) {
  point.events = json["events"].as<double>();
  point.items = json["items"].as<double>();
  point.threads = json["threads"].as<double>();
  point.ranks = json["ranks"].as<double>();
}

}  // namespace

Results::Results(const Study& study, const io::Path& stem)
    : study_(study), json_file_(stem.string() + ".json"), csv_file_(stem.string() + ".csv") {
  for (const Scan& scan : study.scans) {
    series.push_back({scan, {}});
    for (const std::string& value : scan.values) series.back().points.push_back({value});
  }
}

void Results::resume() {
  if (!std::filesystem::exists(json_file_)) return;
  const InputError foreign(json_file_.string() +
                           ": these are not results of this study. To start again, drop --resume");
  try {
    // JSON is YAML.
    const YAML::Node json = YAML::LoadFile(json_file_);
    if (json["study"].as<std::string>() != study_.identity) throw InputError(foreign);
    platform_ = platform_in(json);
    for (const YAML::Node& saved : json["points"]) {
      for (auto& [scan, points] : series) {
        const auto point = std::ranges::find(points, saved["value"].as<std::string>(), &Point::value);
        if (scan.name != saved["scan"].as<std::string>() || point == points.end()) continue;
        read_counts(saved, *point);
        point->compute_seconds = saved["compute_seconds"].as<std::vector<double>>();
        point->total_seconds = saved["total_seconds"].as<std::vector<double>>();
      }
    }
  } catch (const YAML::Exception&) {
    throw InputError(foreign);
  }
}

void Results::add(Point& point, const io::Path& report) {
  const YAML::Node json = YAML::LoadFile(report);
  if (platform_ != Platform() && platform_ != platform_in(json)) {
    throw InputError(fmt::format("{}: these results are from kreco {} on {} ({}). Choose another --output",
                                 json_file_.string(), platform_.version, platform_.device, platform_.backend));
  }
  platform_ = platform_in(json);
  read_counts(json, point);
  point.compute_seconds.push_back(json["compute_seconds"].as<double>());
  point.total_seconds.push_back(json["total_seconds"].as<double>());
}

void Results::save() const {
  std::string csv = "app,backend,device,scan,vary,scaling,value";
  for (const auto& [name, value] : figures_of({}, {})) csv += "," + name;
  std::vector<JsonObject> points;
  for (const Series& one : series) {
    const Scan& scan = one.scan;
    for (const Point& point : one.points) {
      if (point.compute_seconds.empty()) continue;
      JsonObject& json = points.emplace_back();
      json.word("scan", scan.name).word("vary", scan.vary).word("scaling", scaling_of(scan)).word("value", point.value);
      csv += "\n" + study_.app;
      for (const std::string& text :
           {platform_.backend, platform_.device, scan.name, scan.vary, scaling_of(scan), point.value}) {
        csv += "," + csv_text(text);
      }
      for (const auto& [name, value] : figures_of(point, one)) {
        json.number(name, value);
        csv += std::isfinite(value) ? fmt::format(",{}", value) : ",";
      }
      json.numbers("compute_seconds", point.compute_seconds).numbers("total_seconds", point.total_seconds);
    }
  }
  ReportFile(json_file_)
      .write(JsonObject()
                 .word("app", study_.app)
                 .word("version", platform_.version)
                 .word("backend", platform_.backend)
                 .word("device", platform_.device)
                 .word("study", study_.identity)
                 .objects("points", points));
  ReportFile(csv_file_).write_text(csv + "\n");
}

void print_table(const Series& series) {
  const Scan& scan = series.scan;
  fmt::print("\n{}: {}{}\n", scan.name, scan.is_parallel() ? scaling_of(scan) + " scaling over " : "", scan.vary);
  constexpr const char* columns = "{:>8}{:>9}{:>10}{:>8}{:>10}{:>12}{:>10}{:>10}{:>9}{:>12}\n";
  fmt::print(columns, "value", "events", "compute", "spread", "total", "events/s", "an item", "speed-up", "at best",
             scan.is_parallel() ? "efficiency" : "");
  for (const Point& point : series.points) {
    if (point.compute_seconds.empty()) {
      fmt::print("{:>8}  {}\n", point.value, point.refusal);
      continue;
    }
    const Gain gain = gain_of(point, series);
    const double seconds = median(point.compute_seconds);
    const double spread = (quantile(point.compute_seconds, 0.75) - quantile(point.compute_seconds, 0.25)) / seconds;
    fmt::print(columns, point.value, point.events, duration_text(seconds), fmt::format("{:.0f} %", 100 * spread),
               duration_text(median(point.total_seconds)), fmt::format("{:.0f}", point.events / seconds),
               duration_text(seconds / point.items), fmt::format("{:.2f}x", gain.speedup),
               fmt::format("{:.2f}x", gain.best_speedup),
               scan.is_parallel() ? fmt::format("{:.0f} %", 100 * gain.efficiency) : "");
  }
  std::fflush(stdout);
}

}  // namespace kreco::apps
