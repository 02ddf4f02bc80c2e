#include "kreco/simulation/tracks/simulation.hpp"

#include <algorithm>
#include <numbers>

#include "kreco/simulation/elementary.hpp"
#include "kreco/tracks/stage/tables.hpp"

namespace kreco::simulation {
namespace {

/// Adds a track, if it leaves enough hits. A stiff one comes from the hard collision, and any other from the newest.
void add_track(const PixelDetector& detector, const TrackSettings& settings, Random& random, PixelEvent& event) {
  const double pt = draw_pt(settings, random);
  const TrueVertex& vertex = pt > stiff_pt ? event.vertices.front() : event.vertices.back();
  const double q_over_pt = (random.chance(0.5) ? 1 : -1) / pt;
  const Helix helix{random.uniform(-std::numbers::pi, std::numbers::pi), random.normal(0, beam_width),
                    tracks::bending_per_tesla * settings.field * q_over_pt,
                    portable::sinh(random.uniform(-detector.largest_eta, detector.largest_eta)), vertex.z};
  const std::vector<PixelHit> hits = transport(detector, helix, pt, random);
  if (hits.size() < tracks::fewest_fitted_hits) return;
  const int track = static_cast<int>(event.truth.size());
  event.truth.push_back({vertex.event, track, static_cast<float>(helix.phi), static_cast<float>(helix.d0),
                         static_cast<float>(q_over_pt), static_cast<float>(helix.cot_theta), vertex.z,
                         static_cast<int>(hits.size()), vertex.vertex});
  for (int order = 0; PixelHit hit : hits) {
    hit.event = vertex.event;
    hit.hit = static_cast<int>(event.hits.size());
    hit.x += settings.beam_spot[0];
    hit.y += settings.beam_spot[1];
    hit.z += settings.beam_spot[2];
    event.hits.push_back(hit);
    event.links.push_back({vertex.event, track, hit.hit, order++});
  }
}

/// As a detector reads them out, so that a track's hits lie far apart in memory.
void sort_by_module(PixelEvent& event) {
  std::ranges::stable_sort(event.hits, {}, &PixelHit::module);
  for (int row = 0; PixelHit & hit : event.hits) {
    event.links[hit.hit].hit = row;
    hit.hit = row++;
  }
}

io::RecordLayout<PixelHit> pixel_hits_layout(bool global_errors) {
  auto layout = io::RecordLayout<PixelHit>("hits")
                    .column("event", &PixelHit::event)
                    .column("hit", &PixelHit::hit)
                    .column("x", &PixelHit::x)
                    .column("y", &PixelHit::y)
                    .column("z", &PixelHit::z)
                    .column("module", &PixelHit::module);
  if (global_errors) return layout.column("cov", &PixelHit::cov);
  return layout.column("var_u", &PixelHit::var_u).column("var_v", &PixelHit::var_v);
}

io::RecordLayout<TrackLink> candidates_layout() {
  return io::RecordLayout<TrackLink>("candidates")
      .column("event", &TrackLink::event)
      .column("track", &TrackLink::track)
      .column("hit", &TrackLink::hit)
      .column("order", &TrackLink::order);
}

class TrackSimulator : public Simulator {
 public:
  TrackSimulator(const TrackSettings& settings, std::uint64_t seed)
      : settings_(settings), detector_(make_pixel_detector(settings.detector)), seed_(seed) {}

  [[nodiscard]] std::vector<io::Table> conditions_tables() const override {
    std::vector<io::Table> tables;
    tables.push_back(tracks::modules_layout(true).to_table(detector_.modules));
    return tables;
  }

  [[nodiscard]] std::vector<io::Table> event_tables(std::uint64_t number) const override {
    PixelEvent event = simulate_pixel_event(detector_, settings_, seed_, number);
    std::vector<io::Table> tables;
    tables.push_back(true_tracks_layout().to_table(std::move(event.truth)));
    tables.push_back(true_vertices_layout().to_table(std::move(event.vertices)));
    tables.push_back(pixel_hits_layout(settings_.global_errors).to_table(std::move(event.hits)));
    tables.push_back(candidates_layout().to_table(std::move(event.links)));
    return tables;
  }

 private:
  TrackSettings settings_;
  PixelDetector detector_;
  std::uint64_t seed_;
};

}  // namespace

double draw_pt(const TrackSettings& settings, Random& random) {
  if (random.chance(settings.hard_fraction)) {
    return settings.hard_pt[0] * portable::pow(double{settings.hard_pt[1]} / settings.hard_pt[0], random.uniform(0, 1));
  }
  const double mean = settings.heavy_ion ? 0.5 : 0.7;
  const double least = settings.heavy_ion ? 0.12 : 0.3;
  for (;;) {
    const double first = random.exponential(mean / 2);
    const double pt = first + random.exponential(mean / 2);  // a gamma law of shape 2
    if (pt >= least) return pt;
  }
}

PixelEvent simulate_pixel_event(const PixelDetector& detector, const TrackSettings& settings, std::uint64_t seed,
                                std::uint64_t event) {
  Random random(seed, event);
  PixelEvent result;
  const int collisions = settings.heavy_ion ? 1 : 1 + random.poisson(settings.pileup);
  for (int vertex = 0; vertex < collisions; ++vertex) {
    result.vertices.push_back({event, vertex, static_cast<float>(random.normal(0, detector.beam_spot_length))});
    const int particles = settings.heavy_ion ? random.poisson(settings.heavy_ion_tracks)
                                             : static_cast<int>(random.exponential(detector.tracks_per_collision));
    for (int particle = 0; particle < particles; ++particle) add_track(detector, settings, random, result);
  }
  sort_by_module(result);
  return result;
}

io::RecordLayout<TrueTrack> true_tracks_layout() {
  return io::RecordLayout<TrueTrack>("truth")
      .column("event", &TrueTrack::event)
      .column("track", &TrueTrack::track)
      .column("phi", &TrueTrack::phi)
      .column("d0", &TrueTrack::d0)
      .column("q_over_pt", &TrueTrack::q_over_pt)
      .column("cot_theta", &TrueTrack::cot_theta)
      .column("z0", &TrueTrack::z0)
      .optional("n_hits", &TrueTrack::n_hits)
      .optional("true_vertex", &TrueTrack::true_vertex);
}

TrackSettings read_track_settings(io::Config& config, const std::string& section) {
  const tracks::Parameters fit = tracks::read_parameters(config);
  TrackSettings settings{.field = fit.field, .beam_spot = fit.beam_spot};
  config.read(section + ".detector", settings.detector, {"phase1", "phase2"});
  config.read(section + ".pileup", settings.pileup);
  config.read(section + ".heavy_ion", settings.heavy_ion);
  config.read(section + ".heavy_ion_tracks", settings.heavy_ion_tracks);
  config.read(section + ".hard_fraction", settings.hard_fraction);
  config.read(section + ".hard_pt", settings.hard_pt);
  require_within(section + ".pileup", settings.pileup, 0.0f, 1e5f);
  require_within(section + ".heavy_ion_tracks", settings.heavy_ion_tracks, 0.0f, 1e7f);
  require_within(section + ".hard_fraction", settings.hard_fraction, 0.0f, 1.0f);
  require_within(section + ".hard_pt", settings.hard_pt[0], 0.01f, 1e6f);
  require_within(section + ".hard_pt", settings.hard_pt[1], settings.hard_pt[0], 1e6f);
  return settings;
}

std::unique_ptr<Simulator> make_track_simulator(io::Config& config, std::uint64_t seed) {
  TrackSettings settings = read_track_settings(config, "simulation.tracks");
  config.read("simulation.tracks.global_errors", settings.global_errors);
  return std::make_unique<TrackSimulator>(settings, seed);
}

}  // namespace kreco::simulation
