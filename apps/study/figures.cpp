#include "kreco/apps/study/figures.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "kreco/apps/cli/progress.hpp"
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

}  // namespace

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

void print_table(const Series& series) {
  const Scan& scan = series.scan;
  fmt::print("\n{}: {}{}\n", scan.name, scan.is_parallel() ? scan.scaling() + " scaling over " : "", scan.vary);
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
