#include "kreco/simulation/candidates/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kreco/candidates/stage/tables.hpp"
#include "kreco/simulation/candidates/layer_tables.hpp"
#include "kreco/simulation/elementary.hpp"
#include "kreco/tracks/stage/tables.hpp"

namespace kreco::simulation {
namespace {

const PixelLayer& layer_of(const PixelDetector& detector, int module) {
  return *std::ranges::find_if(detector.layers, [=](const PixelLayer& layer) {
    return module >= layer.first_module && module < layer.first_module + layer.modules;
  });
}

class HitEventMaker {
 public:
  HitEventMaker(const PixelDetector& detector, const HitSettings& settings, std::uint64_t seed, std::uint64_t event)
      : detector_(detector), settings_(settings), random_(seed, event), number_(event) {}

  HitEvent make() && {
    const TrackSettings& tracks = settings_.tracks;
    const int collisions = tracks.heavy_ion ? 1 : 1 + random_.poisson(tracks.pileup);
    for (int vertex = 0; vertex < collisions; ++vertex) {
      event_.vertices.push_back({number_, vertex, static_cast<float>(random_.normal(0, detector_.beam_spot_length))});
      const int ordinary = tracks.heavy_ion ? random_.poisson(tracks.heavy_ion_tracks)
                                            : static_cast<int>(random_.exponential(detector_.tracks_per_collision));
      add_particles(ordinary, [&] { return draw_pt(tracks, random_); });
      add_particles(random_.poisson(double{settings_.soft} * ordinary), [&] { return random_.uniform(0.05, 0.3); });
    }
    std::ranges::stable_sort(event_.hits, {}, &FinderHit::module);
    for (int row = 0; FinderHit & hit : event_.hits) hit.hit = row++;
    return std::move(event_);
  }

 private:
  template <class DrawPt>
  void add_particles(int count, const DrawPt& draw) {
    const int background = random_.poisson(double{settings_.background} * count);
    for (int particle = 0; particle < count + background; ++particle) add_particle(draw(), particle < count);
  }

  void add_particle(double pt, bool has_truth) {
    const TrueVertex& vertex = pt > stiff_pt ? event_.vertices.front() : event_.vertices.back();
    const double q_over_pt = (random_.chance(0.5) ? 1 : -1) / pt;
    const Helix helix{random_.uniform(-std::numbers::pi, std::numbers::pi), random_.normal(0, beam_width),
                      tracks::bending_per_tesla * settings_.tracks.field * q_over_pt,
                      portable::sinh(random_.uniform(-detector_.largest_eta, detector_.largest_eta)), vertex.z};
    const std::vector<PixelHit> hits = transport(detector_, helix, pt, random_);
    const int track = has_truth ? static_cast<int>(event_.truth.size()) : no_true_track;
    if (has_truth && !hits.empty()) {
      event_.truth.push_back({number_, track, static_cast<float>(helix.phi), static_cast<float>(helix.d0),
                              static_cast<float>(q_over_pt), static_cast<float>(helix.cot_theta), vertex.z,
                              static_cast<int>(hits.size()), vertex.vertex});
    }
    for (PixelHit hit : hits) {
      const PixelLayer& layer = layer_of(detector_, hit.module);
      if (!has_truth) turn_at_random(layer, hit);
      hit.event = number_;
      hit.x += settings_.tracks.beam_spot[0];
      hit.y += settings_.tracks.beam_spot[1];
      hit.z += settings_.tracks.beam_spot[2];
      event_.hits.push_back({hit, draw_size(layer, helix.cot_theta), track});
    }
  }

  void turn_at_random(const PixelLayer& layer, PixelHit& hit) {
    const double turns = random_.uniform(0, 1);
    const double r = portable::hypot(hit.x, hit.y);
    hit.x = static_cast<float>(r * portable::cos(2 * std::numbers::pi * turns));
    hit.y = static_cast<float>(r * portable::sin(2 * std::numbers::pi * turns));
    hit.module = layer.first_module + static_cast<int>(turns * layer.modules);
    const tracks::Module& module = detector_.modules[hit.module];
    for (int row = 0, entry = 0; row < 3; ++row) {
      for (int column = row; column < 3; ++column) {
        hit.cov[entry++] = hit.var_u * module.u[row] * module.u[column] + hit.var_v * module.v[row] * module.v[column];
      }
    }
  }

  float draw_size(const PixelLayer& layer, double cot_theta) {
    if (random_.chance(0.04)) return 0.0f;
    if (layer.is_disk) return random_.chance(0.7) ? 2.0f : 1.0f;
    const double thickness_in_pixels = settings_.tracks.detector == PixelPhase::phase1 ? 1.9 : 1.5;
    return static_cast<float>(1 + std::floor(thickness_in_pixels * std::abs(cot_theta) + random_.uniform(0, 1)));
  }

  const PixelDetector& detector_;
  const HitSettings& settings_;
  Random random_;
  std::uint64_t number_;
  HitEvent event_;
};

io::RecordLayout<FinderHit> simulated_hits_layout(bool global_errors) {
  auto layout = io::RecordLayout<FinderHit>("hits")
                    .column("event", &FinderHit::event)
                    .column("hit", &FinderHit::hit)
                    .column("x", &FinderHit::x)
                    .column("y", &FinderHit::y)
                    .column("z", &FinderHit::z)
                    .column("module", &FinderHit::module);
  if (global_errors) {
    layout.column("cov", &FinderHit::cov);
  } else {
    layout.column("var_u", &FinderHit::var_u).column("var_v", &FinderHit::var_v);
  }
  return layout.column("size_v", &FinderHit::size_v).column("true_track", &FinderHit::true_track);
}

class HitSimulator : public Simulator {
 public:
  HitSimulator(const HitSettings& settings, std::uint64_t seed)
      : settings_(settings), detector_(make_pixel_detector(settings.tracks.detector)), seed_(seed) {}

  [[nodiscard]] std::vector<io::Table> conditions_tables() const override {
    struct LayeredModule : tracks::Module {
      int layer;
    };
    const candidates::Conditions conditions = make_finder_conditions(settings_.tracks.detector);
    std::vector<LayeredModule> modules;
    modules.reserve(conditions.modules.size());
    for (const auto& [module, layer] : conditions.modules) modules.push_back({detector_.modules[module], layer});
    std::vector<io::Table> tables;
    tables.push_back(tracks::modules_layout<LayeredModule>(true)
                         .column("layer", &LayeredModule::layer)
                         .to_table(std::move(modules)));
    tables.push_back(candidates::layers_layout().to_table(conditions.layers));
    tables.push_back(candidates::layer_pairs_layout().to_table(conditions.pairs));
    return tables;
  }

  [[nodiscard]] std::vector<io::Table> event_tables(std::uint64_t number) const override {
    HitEvent event = simulate_hit_event(detector_, settings_, seed_, number);
    std::vector<io::Table> tables;
    tables.push_back(simulated_hits_layout(settings_.tracks.global_errors).to_table(std::move(event.hits)));
    tables.push_back(true_tracks_layout().to_table(std::move(event.truth)));
    tables.push_back(true_vertices_layout().to_table(std::move(event.vertices)));
    return tables;
  }

 private:
  HitSettings settings_;
  PixelDetector detector_;
  std::uint64_t seed_;
};

}  // namespace

HitEvent simulate_hit_event(const PixelDetector& detector, const HitSettings& settings, std::uint64_t seed,
                            std::uint64_t event) {
  return HitEventMaker(detector, settings, seed, event).make();
}

candidates::Conditions make_finder_conditions(PixelPhase phase) {
  candidates::Conditions conditions = phase == PixelPhase::phase1 ? phase1_layer_tables() : phase2_layer_tables();
  std::vector<PixelLayer> layers = make_pixel_detector(phase).layers;
  std::erase_if(layers, [](const PixelLayer& layer) { return layer.modules == 0; });
  std::ranges::stable_partition(layers, [](const PixelLayer& layer) { return layer.place > 0; });
  for (int number = 0; const PixelLayer& layer : layers) {
    for (int module = 0; module < layer.modules; ++module)
      conditions.modules.push_back({layer.first_module + module, number});
    ++number;
  }
  return conditions;
}

std::unique_ptr<Simulator> make_hit_simulator(io::Config& config, std::uint64_t seed) {
  HitSettings settings{read_track_settings(config, "simulation.tracks")};
  // The finder's own field and beam spot come before the fit's.
  const candidates::Parameters finder = candidates::read_section(config).parameters;
  if (config.entries().contains("candidates.field")) settings.tracks.field = finder.field;
  if (config.entries().contains("candidates.beam_spot")) settings.tracks.beam_spot = finder.beam_spot;
  config.read("simulation.tracks.global_errors", settings.tracks.global_errors);
  config.read("simulation.candidates.soft", settings.soft);
  config.read("simulation.candidates.background", settings.background);
  require_within("simulation.candidates.soft", settings.soft, 0.0f, 10.0f);
  require_within("simulation.candidates.background", settings.background, 0.0f, 10.0f);
  return std::make_unique<HitSimulator>(settings, seed);
}

}  // namespace kreco::simulation
