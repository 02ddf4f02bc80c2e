// Hits against true hits, as docs/pixels.md defines the figures.

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <unordered_map>

#include <fmt/format.h>

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/io/events/record_cursor.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/pixels/stage/tables.hpp"
#include "kreco/simulation/pixels/simulation.hpp"

namespace kreco::simulation {
namespace {

struct MatchedHit : pixels::HitRow {
  int true_track = -1;
  int matches = 0;
  float distance = std::numeric_limits<float>::infinity();  ///< to its nearest true hit
};

struct MatchedEvent {
  io::EventId number;
  std::vector<MatchedHit> hits;
  std::vector<TrueHit> true_hits;
  std::vector<const MatchedHit*> partners{};  ///< by true hit, or null
};

void match(MatchedEvent& event) {
  constexpr float farthest = 0.05f;
  std::unordered_map<int, std::vector<MatchedHit*>> hits_of_module;
  for (MatchedHit& hit : event.hits) hits_of_module[hit.module].push_back(&hit);
  for (const TrueHit& truth : event.true_hits) {
    MatchedHit* nearest = nullptr;
    float least = farthest;
    for (MatchedHit* hit : hits_of_module[truth.module]) {
      const float x = hit->x - truth.x;
      const float y = hit->y - truth.y;
      const float z = hit->z - truth.z;
      if (const float distance = std::sqrt(x * x + y * y + z * z); distance < least) {
        least = distance;
        nearest = hit;
      }
    }
    event.partners.push_back(nearest);
    if (nearest == nullptr) continue;
    ++nearest->matches;
    if (least < nearest->distance) {
      nearest->distance = least;
      nearest->true_track = truth.track;
    }
  }
}

/// Every simulated event has a vertex, though it may have no hit.
void for_each_matched_event(const io::DatasetReader& truth, const io::DatasetReader& result,
                            const std::function<void(const MatchedEvent&)>& visit) {
  io::RecordCursor true_hits(truth, true_hits_layout());
  io::RecordCursor vertices(truth, true_vertices_layout());
  io::RecordCursor hits(result, pixels::hits_layout<MatchedHit>());
  while (const auto number = vertices.peek()) {
    vertices.take(*number);
    MatchedEvent event{*number, hits.take(*number), true_hits.take(*number)};
    match(event);
    visit(event);
  }
  hits.expect_end(truth.location("true_vertices"));
}

class Quantiles {
 public:
  void add(float value) {
    // A million values fix a width to 0.1 %, and the rest would only take memory.
    constexpr std::size_t enough = 1'000'000;
    if (values_.size() < enough) values_.push_back(value);
  }

  double median() { return at(0.5); }
  /// Half the central 68.3 %: the sigma of a Gaussian, blind to tails.
  double width() { return (at(0.84135) - at(0.15865)) / 2; }

 private:
  double at(double fraction) {
    if (values_.empty()) return std::numeric_limits<double>::quiet_NaN();
    const auto place = values_.begin() + std::lround(fraction * static_cast<double>(values_.size() - 1));
    std::ranges::nth_element(values_, place);
    return *place;
  }

  std::vector<float> values_;
};

/// The figures of a barrel layer, of the disks, or of the whole detector.
class RegionFigures {
 public:
  void add_pixel() { ++pixels_; }

  void add(const MatchedHit& hit) {
    ++hits_;
    unmatched_ += hit.matches == 0 ? 1 : 0;
    axes_[0].sizes += std::abs(hit.size_u);
    axes_[1].sizes += std::abs(hit.size_v);
    charges_.add(hit.charge);
  }

  void add(const TrueHit& truth, const MatchedHit* hit, const pixels::Module& module) {
    ++true_hits_;
    if (hit == nullptr) return;
    ++matched_;
    if (hit->matches > 1) {
      ++merged_;
      return;
    }
    const auto measure = [&](Axis& axis, const std::array<float, 3>& along, float variance) {
      const float miss = (hit->x - truth.x) * along[0] + (hit->y - truth.y) * along[1] + (hit->z - truth.z) * along[2];
      axis.misses.add(miss);
      axis.pulls.add(miss / std::sqrt(variance));
    };
    measure(axes_[0], module.u, hit->var_u);
    measure(axes_[1], module.v, hit->var_v);
  }

  void report(const std::string& name, double events, Validation& validation) {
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
    auto& [u, v] = axes_;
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
  explicit DetectorFigures(const io::DatasetReader& truth) : location_(truth.location("modules")) {
    for (const LayeredModule& module : io::read_records(truth, layered_modules_layout()))
      modules_[module.module] = module;
  }

  /// Calls add(figures, module) for the module's region and for the whole.
  template <class Add>
  void add(int id, const Add& add) {
    const auto found = modules_.find(id);
    if (found == modules_.end()) {
      throw InputError(fmt::format("{}: module {} is missing, so this is not the result of that input", location_, id));
    }
    add(regions_[std::clamp(found->second.layer, 0, pixel_barrel_layers)], found->second);
    add(regions_.back(), found->second);
  }

  Validation report(double events) {
    constexpr std::array names{"layer_0", "layer_1", "layer_2", "layer_3", "disks", "all"};
    Validation validation{fmt::format("{:.0f} events\n{}", events, RegionFigures::heading), {{"events", events}}};
    for (std::size_t region = 0; region < names.size(); ++region)
      regions_[region].report(names[region], events, validation);
    return validation;
  }

 private:
  std::string location_;
  std::unordered_map<int, LayeredModule> modules_;
  std::array<RegionFigures, pixel_barrel_layers + 2> regions_;
};

}  // namespace

Validation validate_pixels(const io::DatasetReader& truth, const io::DatasetReader& result) {
  DetectorFigures figures(truth);
  io::RecordCursor fired(
      truth,
      io::RecordLayout<FiredPixel>("pixels").column("event", &FiredPixel::event).column("module", &FiredPixel::module));
  double events = 0;
  for_each_matched_event(truth, result, [&](const MatchedEvent& event) {
    ++events;
    for (const FiredPixel& pixel : fired.take(event.number)) {
      figures.add(pixel.module, [](RegionFigures& region, const LayeredModule&) { region.add_pixel(); });
    }
    for (const MatchedHit& hit : event.hits) {
      figures.add(hit.module, [&](RegionFigures& region, const LayeredModule&) { region.add(hit); });
    }
    for (std::size_t row = 0; row < event.true_hits.size(); ++row) {
      const TrueHit& true_hit = event.true_hits[row];
      figures.add(true_hit.module, [&](RegionFigures& region, const LayeredModule& module) {
        region.add(true_hit, event.partners[row], module);
      });
    }
  });
  return figures.report(events);
}

void label_pixel_hits(const io::DatasetReader& truth, const io::DatasetReader& result, io::DatasetWriter& output) {
  output.append(truth.read_all(layered_modules_layout().schema()));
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
