// Hits against true hits, as docs/pixels.md defines the figures.

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include <fmt/format.h>

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/io/events/record_cursor.hpp"
#include "kreco/pixels/stage/tables.hpp"
#include "kreco/simulation/pixels/hit_matching.hpp"
#include "kreco/simulation/pixels/simulation.hpp"
#include "kreco/simulation/quantiles.hpp"

namespace kreco::simulation {
namespace {

struct MatchedHit : pixels::HitRow {
  int true_track = no_match;
  int matches = 0;
  int layer = 0;
};

struct TrueHitRow : TrueHit {
  int layer = 0;
  int matched = 0;
  int merged = 0;
  int hit = no_match;
  std::array<float, 2> residuals{no_value, no_value};  ///< along u and v
  std::array<float, 2> pulls = residuals;
};

struct MatchedEvent {
  io::EventId number;
  std::vector<MatchedHit> hits;
  std::vector<TrueHit> true_hits;
  std::vector<int> partners{};  ///< by true hit: a row of `hits`, or `no_match`
};

void match_hits(HitMatcher& matcher, MatchedEvent& event) {
  HitMatches matches = matcher.match(places_of(event.true_hits), places_of(event.hits));
  event.partners = std::move(matches.of_true_hit);
  for (std::size_t row = 0; row < event.hits.size(); ++row) {
    const HitMatches::Found& found = matches.of_hit[row];
    event.hits[row].matches = found.matches;
    if (found.matches > 0) event.hits[row].true_track = event.true_hits[found.true_hit].track;
  }
}

/// `hit` is null if the true hit has no match.
TrueHitRow row_of_true_hit(const TrueHit& truth, const MatchedHit* hit, const LayeredModule& module) {
  TrueHitRow row{truth, module.layer};
  if (hit == nullptr) return row;
  row.matched = 1;
  row.merged = static_cast<int>(hit->matches > 1);
  row.hit = hit->hit;
  const auto along = [&](const std::array<float, 3>& axis) {
    return (hit->x - truth.x) * axis[0] + (hit->y - truth.y) * axis[1] + (hit->z - truth.z) * axis[2];
  };
  row.residuals = {along(module.u), along(module.v)};
  row.pulls = {row.residuals[0] / std::sqrt(hit->var_u), row.residuals[1] / std::sqrt(hit->var_v)};
  return row;
}

io::RecordLayout<TrueHitRow> true_hit_rows_layout() {
  auto layout = io::RecordLayout<TrueHitRow>("hits_true")
                    .column("track", &TrueHit::track)
                    .column("module", &TrueHit::module)
                    .column("layer", &TrueHitRow::layer)
                    .column("matched", &TrueHitRow::matched)
                    .column("merged", &TrueHitRow::merged)
                    .column("hit", &TrueHitRow::hit);
  for (std::size_t n = 0; const std::string axis : {"u", "v"}) {
    layout.column(axis + "_residual", [n](TrueHitRow& row) -> float& { return row.residuals[n]; });
    layout.column(axis + "_pull", [n](TrueHitRow& row) -> float& { return row.pulls[n]; });
    ++n;
  }
  return layout;
}

io::RecordLayout<MatchedHit> found_hit_rows_layout() {
  return io::RecordLayout<MatchedHit>("hits_found")
      .column("hit", &MatchedHit::hit)
      .column("module", &MatchedHit::module)
      .column("layer", &MatchedHit::layer)
      .column("matches", &MatchedHit::matches)
      .column("true_track", &MatchedHit::true_track);
}

/// Every simulated event has a vertex, though it may have no hit.
void for_each_matched_event(const io::DatasetReader& truth, const io::DatasetReader& result,
                            const std::function<void(MatchedEvent&)>& visit) {
  io::RecordCursor true_hits(truth, true_hits_layout());
  io::RecordCursor vertices(truth, true_vertices_layout());
  io::RecordCursor hits(result, pixels::hits_layout<MatchedHit>());
  HitMatcher matcher;
  while (const auto number = vertices.peek()) {
    vertices.take(*number);
    MatchedEvent event{*number, hits.take(*number), true_hits.take(*number)};
    match_hits(matcher, event);
    visit(event);
  }
  hits.expect_end(truth.location("true_vertices"));
}

/// The figures of a barrel layer, of the disks, or of the whole detector.
class RegionFigures {
 public:
  void add_pixels(std::ptrdiff_t count) { pixels_ += static_cast<double>(count); }

  void add(const MatchedHit& hit) {
    ++hits_;
    unmatched_ += hit.matches == 0 ? 1 : 0;
    axes_[0].sizes += std::abs(hit.size_u);
    axes_[1].sizes += std::abs(hit.size_v);
    charges_.add(hit.charge);
  }

  void add(const TrueHitRow& truth) {
    ++true_hits_;
    matched_ += truth.matched;
    merged_ += truth.merged;
    if (truth.matched == 0 || truth.merged == 1) return;
    for (std::size_t n = 0; n < axes_.size(); ++n) {
      axes_[n].misses.add(truth.residuals[n]);
      axes_[n].pulls.add(truth.pulls[n]);
    }
  }

  void report(const std::string& name, double events, Validation& validation) const {
    constexpr double micrometres = 1e4;
    const auto figure = [&](const char* key, double value) {
      validation.figures.emplace_back(name + "_" + key, value);
      return value;
    };
    std::string& text = validation.text;
    text += fmt::format("  {:<8}{:>8.0f}", name, figure("pixels_per_event", pixels_ / events));
    text += fmt::format("{:>8.0f}", figure("hits_per_event", hits_ / events));
    text += fmt::format("{:>8.2f}", 100 * figure("efficiency", matched_ / true_hits_));
    text += fmt::format("{:>7.1f}", 100 * figure("merged", merged_ / matched_));
    text += fmt::format("{:>7.1f}", 100 * figure("unmatched", unmatched_ / hits_));
    const auto& [u, v] = axes_;
    text += fmt::format("{:>+7.1f}", micrometres * figure("bias_u", u.misses.median()));
    text += fmt::format("{:>+6.1f}", micrometres * figure("bias_v", v.misses.median()));
    text += fmt::format("{:>7.1f}", micrometres * figure("resolution_u", u.misses.width()));
    text += fmt::format("{:>6.1f}", micrometres * figure("resolution_v", v.misses.width()));
    text += fmt::format("{:>7.2f}", figure("pull_u", u.pulls.width()));
    text += fmt::format("{:>6.2f}", figure("pull_v", v.pulls.width()));
    text += fmt::format("{:>6.1f}", figure("mean_size_u", u.sizes / hits_));
    text += fmt::format("{:>5.1f}", figure("mean_size_v", v.sizes / hits_));
    text += fmt::format("{:>8.0f}\n", figure("median_charge", charges_.median()));
  }

  static constexpr const char* heading =
      "           an event       found merged   un-     bias, um  resolution, um pull width  mean size  median\n"
      "            pixels    hits       %      % matched     u     v      u     v      u     v     u    v  charge\n";

 private:
  struct Axis {
    double sizes = 0;
    Quantiles misses;
    Quantiles pulls;
  };

  double pixels_ = 0;
  double hits_ = 0;
  double unmatched_ = 0;
  double true_hits_ = 0;
  double matched_ = 0;
  double merged_ = 0;
  std::array<Axis, 2> axes_;
  Quantiles charges_;
};

class DetectorFigures {
 public:
  explicit DetectorFigures(const io::DatasetReader& truth)
      : location_(truth.location("modules")),
        modules_(io::read_records(truth, io::RecordLayout<LayeredModule>("modules")
                                             .column("module", &LayeredModule::module)
                                             .column("layer", &LayeredModule::layer)
                                             .column("u", &LayeredModule::u)
                                             .column("v", &LayeredModule::v))) {
    for (const LayeredModule& module : modules_) modules_[numbers_.add(module.module)] = module;
  }

  [[nodiscard]] const LayeredModule& module(int id) const {
    if (const int number = numbers_.find(id); number != io::IdMap::absent) return modules_[number];
    throw InputError(fmt::format("{}: module {} is missing, so this is not the result of that input", location_, id));
  }

  void add_pixels(const std::vector<FiredPixel>& pixels) {
    for (auto first = pixels.begin(); first != pixels.end();) {
      const auto end =
          std::find_if(first, pixels.end(), [&](const FiredPixel& pixel) { return pixel.module != first->module; });
      region_of(module(first->module).layer).add_pixels(end - first);
      first = end;
    }
    regions_.back().add_pixels(std::ssize(pixels));
  }

  template <class Row>
  void add(const Row& row) {
    region_of(row.layer).add(row);
    regions_.back().add(row);
  }

  [[nodiscard]] Validation report(double events) const {
    constexpr std::array names{"layer_0", "layer_1", "layer_2", "layer_3", "disks", "all"};
    Validation validation{fmt::format("{:.0f} events\n{}", events, RegionFigures::heading), {{"events", events}}};
    for (std::size_t region = 0; region < names.size(); ++region)
      regions_[region].report(names[region], events, validation);
    return validation;
  }

 private:
  RegionFigures& region_of(int layer) { return regions_[std::clamp(layer, 0, pixel_barrel_layers)]; }

  std::string location_;
  std::vector<LayeredModule> modules_;
  io::IdMap numbers_;
  std::array<RegionFigures, pixel_barrel_layers + 2> regions_;
};

void require_fired_modules(const MatchedEvent& event, const std::vector<FiredPixel>& pixels,
                           const io::DatasetReader& result) {
  std::set<std::int64_t> fired;
  for (const FiredPixel& pixel : pixels) fired.insert(fired.end(), pixel.module);
  for (const MatchedHit& hit : event.hits) {
    if (fired.contains(hit.module)) continue;
    throw InputError(fmt::format("{}: module {} has no pixel in {}, so this is not the result of that input",
                                 result.location("hits"), hit.module, event.number.text()));
  }
}

}  // namespace

Validation validate_pixels(const io::DatasetReader& truth, const io::DatasetReader& result,
                           io::DatasetWriter* matches) {
  DetectorFigures figures(truth);
  io::RecordCursor fired(
      truth,
      io::RecordLayout<FiredPixel>("pixels").column("event", &FiredPixel::event).column("module", &FiredPixel::module));
  MatchTable true_table(matches, true_hit_rows_layout());
  MatchTable found_table(matches, found_hit_rows_layout());
  std::vector<TrueHitRow> true_rows;
  double events = 0;
  for_each_matched_event(truth, result, [&](MatchedEvent& event) {
    ++events;
    const std::vector<FiredPixel> pixels = fired.take(event.number);
    figures.add_pixels(pixels);
    require_fired_modules(event, pixels, result);
    for (MatchedHit& hit : event.hits) {
      hit.layer = figures.module(hit.module).layer;
      figures.add(hit);
    }
    true_rows.clear();
    for (const TrueHit& true_hit : event.true_hits) {
      const int partner = event.partners[true_rows.size()];
      const MatchedHit* const hit = partner == no_match ? nullptr : &event.hits[partner];
      figures.add(true_rows.emplace_back(row_of_true_hit(true_hit, hit, figures.module(true_hit.module))));
    }
    true_table.add(event.number, true_rows);
    found_table.add(event.number, event.hits);
  });
  true_table.flush();
  found_table.flush();
  return figures.report(events);
}

void label_pixel_hits(const io::DatasetReader& truth, const io::DatasetReader& result, io::DatasetWriter& output) {
  output.append(truth.read_all(truth.describe(pixels::modules_layout().schema())));
  const auto labelled_hits = pixels::hits_layout<MatchedHit>().column("true_track", &MatchedHit::true_track);
  const auto tracks_layout = true_tracks_layout();
  io::RecordCursor tracks(truth, tracks_layout);
  for_each_matched_event(truth, result, [&](const MatchedEvent& event) {
    stop_if_interrupted();
    output.append(labelled_hits.to_table(event.hits));
    if (event.number.run) throw InputError("--output takes events as they were simulated, without a column run");
    output.append(tracks_layout.to_table(tracks.take(event.number)));
  });
}

}  // namespace kreco::simulation
