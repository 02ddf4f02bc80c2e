#include "kreco/simulation/pixels/simulation.hpp"

#include <numbers>

#include "kreco/candidates/stage/tables.hpp"
#include "kreco/pixels/stage/tables.hpp"
#include "kreco/simulation/candidates/layer_tables.hpp"
#include "kreco/simulation/elementary.hpp"

namespace kreco::simulation {
namespace {

constexpr double largest_soft_eta = 4;

double draw_soft_pt(Random& random) {
  constexpr double mean = 0.3;
  constexpr double least = 0.05;
  for (;;) {
    if (const double pt = random.gamma(2, mean / 2); pt > least) return pt;
  }
}

io::RecordLayout<FiredPixel> fired_pixels_layout() {
  return io::RecordLayout<FiredPixel>("pixels")
      .column("event", &FiredPixel::event)
      .column("module", &FiredPixel::module)
      .column("row", &FiredPixel::row)
      .column("column", &FiredPixel::column)
      .column("adc", &FiredPixel::adc);
}

io::RecordLayout<LayeredModule> layered_modules_layout() {
  return pixels::modules_layout<LayeredModule>()
      .column("layer", &LayeredModule::layer)
      .column("material", &LayeredModule::material);
}

}  // namespace

PixelSimulator::PixelSimulator(const PixelSettings& settings, std::uint64_t seed)
    : settings_(settings),
      seed_(seed),
      outline_(make_pixel_detector(settings.collisions.detector)),
      geometry_(make_pixel_geometry(settings.collisions.detector, settings.collisions.field)),
      crossings_(geometry_, outline_.layers.front()),
      digitiser_(geometry_, settings.noise_occupancy) {}

FiredEvent PixelSimulator::simulate(std::uint64_t event) const {
  const TrackSettings& settings = settings_.collisions;
  Random random(seed_, event);
  FiredEvent result;
  std::vector<Crossing> crossings;
  const int collisions = settings.heavy_ion ? 1 : 1 + random.poisson(settings.pileup);
  for (int number = 0; number < collisions; ++number) {
    const TrueVertex vertex{event, number, static_cast<float>(random.normal(0, outline_.beam_spot_length))};
    result.vertices.push_back(vertex);
    const int ordinary = settings.heavy_ion ? random.poisson(settings.heavy_ion_tracks)
                                            : static_cast<int>(random.exponential(outline_.tracks_per_collision));
    for (int particle = 0; particle < ordinary; ++particle) {
      const double pt = draw_pt(settings, random);
      add_particle(pt > stiff_pt ? result.vertices.front() : vertex, pt, outline_.largest_eta, random, result,
                   crossings);
    }
    for (int soft = random.poisson(double{settings_.soft_ratio} * ordinary); soft > 0; --soft) {
      add_particle(vertex, draw_soft_pt(random), largest_soft_eta, random, result, crossings);
    }
  }
  result.pixels = digitiser_.digitise(event, crossings, random);
  return result;
}

void PixelSimulator::add_particle(const TrueVertex& vertex, double pt, double largest_eta, Random& random,
                                  FiredEvent& event, std::vector<Crossing>& crossings) const {
  const TrackSettings& settings = settings_.collisions;
  const double q_over_pt = (random.chance(0.5) ? 1 : -1) / pt;
  const Helix helix{random.uniform(-std::numbers::pi, std::numbers::pi), random.normal(0, beam_width),
                    tracks::bending_per_tesla * settings.field * q_over_pt,
                    portable::sinh(random.uniform(-largest_eta, largest_eta)), vertex.z};
  const std::vector<Crossing> own = crossings_.follow(helix, pt, random);
  if (own.empty()) return;
  const int track = static_cast<int>(event.truth.size());
  event.truth.push_back({vertex.event, track, static_cast<float>(helix.phi), static_cast<float>(helix.d0),
                         static_cast<float>(q_over_pt), static_cast<float>(helix.cot_theta), vertex.z,
                         static_cast<int>(own.size()), vertex.vertex});
  for (const Crossing& crossing : own) {
    const auto global = [&](int k) { return static_cast<float>(crossing.position[k] + settings.beam_spot[k]); };
    event.true_hits.push_back({vertex.event, crossing.module, track, global(0), global(1), global(2)});
    crossings.push_back(crossing);
  }
}

std::vector<io::Table> PixelSimulator::conditions_tables() const {
  std::vector<LayeredModule> modules = geometry_.modules;
  for (LayeredModule& module : modules) {
    for (int k = 0; k < 3; ++k) module.centre[k] += settings_.collisions.beam_spot[k];
  }
  std::vector<io::Table> tables;
  const candidates::Conditions cuts =
      settings_.collisions.detector == PixelPhase::phase1 ? phase1_layer_tables() : phase2_module_layer_tables();
  tables.push_back(candidates::layers_layout().to_table(cuts.layers));
  tables.push_back(candidates::layer_pairs_layout().to_table(cuts.pairs));
  tables.push_back(pixels::sensors_table(geometry_.sensors));
  tables.push_back(layered_modules_layout().to_table(modules));
  if (!geometry_.gains.empty()) tables.push_back(pixels::gains_layout().to_table(geometry_.gains));
  return tables;
}

std::vector<io::Table> PixelSimulator::event_tables(std::uint64_t number) const {
  FiredEvent event = simulate(number);
  std::vector<io::Table> tables;
  tables.push_back(fired_pixels_layout().to_table(std::move(event.pixels)));
  tables.push_back(true_hits_layout().to_table(std::move(event.true_hits)));
  tables.push_back(true_tracks_layout().to_table(std::move(event.truth)));
  tables.push_back(true_vertices_layout().to_table(std::move(event.vertices)));
  return tables;
}

io::RecordLayout<TrueHit> true_hits_layout() {
  return io::RecordLayout<TrueHit>("true_hits")
      .column("event", &TrueHit::event)
      .column("module", &TrueHit::module)
      .column("track", &TrueHit::track)
      .column("x", &TrueHit::x)
      .column("y", &TrueHit::y)
      .column("z", &TrueHit::z);
}

std::unique_ptr<Simulator> make_pixel_simulator(io::Config& config, std::uint64_t seed) {
  PixelSettings settings{read_track_settings(config, "simulation.pixels")};
  config.read("simulation.pixels.soft_ratio", settings.soft_ratio);
  config.read("simulation.pixels.noise_occupancy", settings.noise_occupancy);
  require_within("simulation.pixels.soft_ratio", settings.soft_ratio, 0.0f, 100.0f);
  require_within("simulation.pixels.noise_occupancy", settings.noise_occupancy, 0.0f, 0.01f);
  return std::make_unique<PixelSimulator>(settings, seed);
}

}  // namespace kreco::simulation
