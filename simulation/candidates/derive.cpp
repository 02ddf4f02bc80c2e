// Learns `layers` and `layer_pairs` from the paths of true tracks. docs/candidates.md has the recipe.

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include <fmt/format.h>

#include "kreco/candidates/position.hpp"
#include "kreco/candidates/stage/tables.hpp"
#include "kreco/core/io/events/record_cursor.hpp"
#include "kreco/simulation/candidates/truth.hpp"
#include "kreco/simulation/quantiles.hpp"

namespace kreco::simulation {
namespace {

using candidates::LayerPair;
using candidates::Position;

constexpr std::size_t least_sample = 20;
/// Every cut is this much wider than the quantiles.
constexpr double slack = 0.1;

struct PathHit : Position {
  int id;
  int layer;
};

/// A true track's first hit in each layer, inside out.
using Path = std::vector<PathHit>;
using Layers = std::pair<int, int>;

Path first_in_each_layer(Path hits) {
  std::ranges::sort(hits, {}, [](const PathHit& hit) { return std::pair(hit.r, hit.id); });
  std::set<int> seen;
  Path path;
  for (const PathHit& hit : hits) {
    if (seen.insert(hit.layer).second) path.push_back(hit);
  }
  return path;
}

std::vector<Path> read_paths(const io::DatasetReader& input, const LayerMap& layers,
                             const candidates::Parameters& parameters) {
  io::require_single_event(input, {"hits", {io::event_field(), {"hit", io::Type::int32}}, {"hit"}});
  io::require_single_event(input, {"truth", {io::event_field(), {"track", io::Type::int32}}, {"track"}});
  io::RecordCursor hits(input, io::RecordLayout<FinderHit>("hits")
                                   .column("event", &FinderHit::event)
                                   .column("hit", &FinderHit::hit)
                                   .column("x", &FinderHit::x)
                                   .column("y", &FinderHit::y)
                                   .column("z", &FinderHit::z)
                                   .column("module", &FinderHit::module)
                                   .column("true_track", &FinderHit::true_track));
  io::RecordCursor truth(input, perigees_layout());
  const std::string location = input.location("hits");
  std::vector<Path> paths;
  std::size_t true_tracks = 0;
  std::size_t far_tracks = 0;
  while (const auto event = hits.peek()) {
    std::map<int, Path> by_track;
    for (const FinderHit& hit : hits.take(*event)) {
      const int layer = layers.of(hit.module, location);
      const auto position = candidates::position_of(hit.x, hit.y, hit.z, parameters.beam_spot);
      if (position && layer >= 0 && hit.true_track >= 0)
        by_track[hit.true_track].push_back({*position, hit.hit, layer});
    }
    for (const TrueTrack& track : truth.take(*event)) {
      ++true_tracks;
      far_tracks += static_cast<int>(std::abs(track.z0) > 15.0f);
      if (!is_prompt(track, parameters.doublet_pt_min, parameters.z0_max)) continue;
      Path path = first_in_each_layer(std::exchange(by_track[track.track], {}));
      if (std::ssize(path) >= parameters.min_hits) paths.push_back(std::move(path));
    }
  }
  truth.expect_end(location);
  if (2 * far_tracks > true_tracks) {
    fmt::print(stderr,
               "kreco: warning: most true tracks have a z0 beyond 15 cm. Are the lengths in mm? They must be in cm\n");
  }
  return paths;
}

/// The steps from one layer to another.
struct Steps {
  std::size_t first_steps = 0;
  std::vector<double> gaps;
  std::vector<double> drs;
  std::array<std::vector<double>, candidates::pair_windows.size()> windowed;

  void add(const Position& inner, const Position& outer) {
    const int turn = std::abs(inner.phi - outer.phi);
    gaps.push_back(std::min(turn, candidates::full_turn - turn) + 1);
    drs.push_back(outer.r - inner.r);
    const std::array values{inner.z, inner.r, outer.z, outer.r, outer.z - inner.z};
    for (std::size_t n = 0; n < values.size(); ++n) windowed[n].push_back(values[n]);
  }

  void set_cuts(LayerPair& pair, double tail) const {
    const auto window = [=](const std::vector<double>& values) {
      constexpr double least_margin = 0.5;  // cm
      const double low = quantile(values, tail);
      const double high = quantile(values, 1 - tail);
      const double margin = slack * (high - low) + least_margin;
      return std::pair(static_cast<float>(low - margin), static_cast<float>(high + margin));
    };
    const double phi_max = (1 + slack) * quantile(gaps, 1 - tail) * 2 * std::numbers::pi / candidates::full_turn;
    pair.phi_max = std::min(candidates::widest_phi_max, static_cast<float>(phi_max));
    for (std::size_t n = 0; const candidates::Window& columns : candidates::pair_windows) {
      std::tie(pair.*columns.min, pair.*columns.max) = window(windowed[n++]);
    }
    pair.dr_max = window(drs).second;
  }
};

std::vector<LayerPair> derive_pairs(const std::vector<Path>& paths, const candidates::DeriveSettings& settings) {
  std::map<Layers, Steps> steps;
  for (const Path& path : paths) {
    ++steps[{path[0].layer, path[1].layer}].first_steps;
    for (std::size_t n = 1; n < path.size(); ++n) steps[{path[n - 1].layer, path[n].layer}].add(path[n - 1], path[n]);
  }
  const double least = std::max<double>(least_sample, double{settings.share_min} * static_cast<double>(paths.size()));
  std::multimap<std::size_t, Layers, std::greater<>> by_frequency;
  for (const auto& [layers, own] : steps) by_frequency.emplace(own.gaps.size(), layers);
  std::vector<LayerPair> pairs;
  for (const auto& [count, layers] : by_frequency) {
    if (static_cast<double>(count) < least || candidates::leads_to(pairs, layers.second, layers.first)) continue;
    const Steps& own = steps[layers];
    pairs.push_back({.inner = layers.first,
                     .outer = layers.second,
                     .start = static_cast<double>(own.first_steps) >= least ? 1 : 0});
    own.set_cuts(pairs.back(), settings.tail);
  }
  std::ranges::sort(pairs, {}, [](const LayerPair& pair) { return Layers(pair.inner, pair.outer); });
  return pairs;
}

/// What the cut on `rz_tolerance` measures.
double kink(const Position& a, const Position& b, const Position& c) {
  const double area = (double{b.z} - a.z) * (double{c.r} - b.r) - (double{b.r} - a.r) * (double{c.z} - b.z);
  const double dr = double{c.r} - a.r;
  return std::abs(area) / (dr * std::hypot(dr, double{c.z} - a.z));
}

/// How far the circle through three hits passes from the beam line.
double beam_miss(const Position& a, const Position& b, const Position& c) {
  const double x = b.x;
  const double y = b.y;
  const double ux = a.x - x;
  const double uy = a.y - y;
  const double vx = c.x - x;
  const double vy = c.y - y;
  const double uu = ux * ux + uy * uy;
  const double vv = vx * vx + vy * vy;
  const double n = ux * vy - uy * vx;
  const double wx = uu * vy - vv * uy;
  const double wy = vv * ux - uu * vx;
  const double ww = wx * wx + wy * wy;
  const double g = n * (x * x + y * y) + x * wx + y * wy;
  return 2 * std::abs(g) / (std::sqrt(ww) + std::sqrt(std::max(ww + 4 * n * g, 0.0)));
}

/// The values of one quantity, by layer.
class LayerSamples {
 public:
  /// Hits that coincide give no value.
  void add(int layer, double value) {
    if (!std::isfinite(value)) return;
    by_layer_[layer].push_back(value);
    all_.push_back(value);
  }

  [[nodiscard]] std::size_t size() const { return all_.size(); }

  [[nodiscard]] float cut(int layer, double tail) const {
    constexpr double tightest = 1e-4;
    const auto own = by_layer_.find(layer);
    const bool has_enough = own != by_layer_.end() && own->second.size() >= least_sample;
    return static_cast<float>(std::max(tightest, (1 + slack) * quantile(has_enough ? own->second : all_, 1 - tail)));
  }

 private:
  std::map<int, std::vector<double>> by_layer_;
  std::vector<double> all_;
};

/// None if there are too few triplets.
std::vector<candidates::Layer> derive_layers(const std::vector<Path>& paths, const std::vector<LayerPair>& pairs,
                                             double tail) {
  std::set<Layers> kept;
  std::set<int> ids;
  for (const LayerPair& pair : pairs) {
    kept.emplace(pair.inner, pair.outer);
    ids.insert({pair.inner, pair.outer});
  }
  LayerSamples kinks;
  LayerSamples misses;
  for (const Path& path : paths) {
    for (std::size_t n = 2; n < path.size(); ++n) {
      const auto& [a, b, c] = std::tie(path[n - 2], path[n - 1], path[n]);
      if (!kept.contains({a.layer, b.layer}) || !kept.contains({b.layer, c.layer})) continue;
      kinks.add(b.layer, kink(a, b, c));
      misses.add(a.layer, beam_miss(a, b, c));
    }
  }
  std::vector<candidates::Layer> layers;
  if (std::min(kinks.size(), misses.size()) < least_sample) return layers;
  for (const int id : ids) layers.push_back({id, kinks.cut(id, tail), misses.cut(id, tail)});
  return layers;
}

}  // namespace

Deriver make_layer_deriver(io::Config& config) {
  return [section = candidates::read_section(config)](const io::DatasetReader& input,
                                                      const io::DatasetReader& conditions) {
    const std::vector<Path> paths = read_paths(input, LayerMap(conditions), section.parameters);
    const std::vector<LayerPair> pairs = derive_pairs(paths, section.derive);
    const std::vector<candidates::Layer> layers = derive_layers(paths, pairs, section.derive.tail);
    if (layers.empty()) {
      throw InputError(
          fmt::format("{}: {} true tracks pass the cuts, and too few of them cross the same three layers. Give more "
                      "events, and check "
                      "candidates.doublet_pt_min, candidates.z0_max and that lengths are in cm",
                      input.location("hits"), paths.size()));
    }
    Derived derived{
        fmt::format("{} layers and {} pairs of them from {} true tracks", layers.size(), pairs.size(), paths.size()),
        {},
        {"modules"}};
    // With the tables of kreco-pixels, one dataset serves the whole chain.
    for (const char* table : {"sensors", "gains"}) {
      if (io::has_optional_table(conditions, table)) derived.copied.emplace_back(table);
    }
    derived.tables.push_back(candidates::layers_layout().to_table(layers));
    derived.tables.push_back(candidates::pair_windows_layout().to_table(pairs));
    return derived;
  };
}

}  // namespace kreco::simulation
