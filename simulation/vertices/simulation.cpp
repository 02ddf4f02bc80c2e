#include "kreco/simulation/vertices/simulation.hpp"

#include <algorithm>

#include "kreco/simulation/elementary.hpp"
#include "kreco/simulation/random.hpp"

namespace kreco::simulation {
namespace {

constexpr double beam_spot_length = 4.0;  // cm, one sigma
constexpr double hard_pt = 3.0;           // GeV, the mean above the least pt
constexpr double soft_pt = 0.6;

SimulatedTrack make_track(Random& random, double true_z, double mean_pt, int true_vertex) {
  const double pt = 0.3 + random.exponential(mean_pt);
  // The hits' resolution and multiple scattering, as fitted to fully simulated CMS tracks.
  const double path = portable::pow(portable::cosh(random.uniform(-2.5, 2.5)), 1.5);
  const double error = portable::hypot(0.0035, 0.006 / pt * path);
  const double tail = random.chance(0.03) ? 4.0 : 1.0;
  return {.z0 = static_cast<float>(random.normal(true_z, tail * error)),
          .z0_error = static_cast<float>(error),
          .pt = static_cast<float>(pt),
          .n_hits = random.chance(0.1) ? 3 : 4,
          .quality = random.chance(0.03) ? 0 : 1,
          .true_vertex = true_vertex};
}

class VertexSimulator : public Simulator {
 public:
  VertexSimulator(const CollisionSettings& settings, std::uint64_t seed) : settings_(settings), seed_(seed) {}

  [[nodiscard]] std::vector<io::Table> event_tables(std::uint64_t event) const override {
    Collisions collisions = simulate_collisions(settings_, seed_, event);
    std::vector<io::Table> tables;
    tables.push_back(simulated_tracks_layout().to_table(std::move(collisions.tracks)));
    tables.push_back(true_vertices_layout().to_table(std::move(collisions.vertices)));
    return tables;
  }

 private:
  CollisionSettings settings_;
  std::uint64_t seed_;
};

}  // namespace

Collisions simulate_collisions(const CollisionSettings& settings, std::uint64_t seed, std::uint64_t event) {
  Random random(seed, event);
  Collisions collisions;
  const auto collide = [&](int tracks, double mean_pt) {
    const int number = static_cast<int>(collisions.vertices.size());
    const double z = random.normal(0, beam_spot_length);
    collisions.vertices.push_back({event, number, static_cast<float>(z)});
    for (int k = 0; k < tracks; ++k) collisions.tracks.push_back(make_track(random, z, mean_pt, number));
  };
  if (settings.heavy_ion) {
    collide(random.poisson(settings.heavy_ion_tracks), soft_pt);
  } else {
    collide(random.poisson(60), hard_pt);
    for (int left = random.poisson(settings.pileup); left > 0; --left) {
      collide(static_cast<int>(random.exponential(25)), soft_pt);
    }
  }
  for (int unrelated = random.poisson(0.02 * static_cast<double>(collisions.tracks.size())); unrelated > 0;
       --unrelated) {
    collisions.tracks.push_back(make_track(random, random.normal(0, beam_spot_length), soft_pt, -1));
  }

  random.shuffle(collisions.tracks);
  for (int number = 0; SimulatedTrack & track : collisions.tracks) {
    track.event = event;
    track.track = number++;
  }
  return collisions;
}

io::RecordLayout<SimulatedTrack> simulated_tracks_layout() {
  return io::RecordLayout<SimulatedTrack>("tracks")
      .column("event", &SimulatedTrack::event)
      .column("track", &SimulatedTrack::track)
      .column("z0", &SimulatedTrack::z0)
      .column("z0_error", &SimulatedTrack::z0_error)
      .column("pt", &SimulatedTrack::pt)
      .optional("n_hits", &SimulatedTrack::n_hits)
      .optional("quality", &SimulatedTrack::quality)
      .column("true_vertex", &SimulatedTrack::true_vertex);
}

io::RecordLayout<TrueVertex> true_vertices_layout() {
  return io::RecordLayout<TrueVertex>("true_vertices")
      .column("event", &TrueVertex::event)
      .column("vertex", &TrueVertex::vertex)
      .column("z", &TrueVertex::z);
}

std::unique_ptr<Simulator> make_vertex_simulator(io::Config& config, std::uint64_t seed) {
  CollisionSettings settings;
  config.read("simulation.vertices.pileup", settings.pileup);
  config.read("simulation.vertices.heavy_ion", settings.heavy_ion);
  config.read("simulation.vertices.heavy_ion_tracks", settings.heavy_ion_tracks);
  require_within("simulation.vertices.pileup", settings.pileup, 0.0f, 1e5f);
  require_within("simulation.vertices.heavy_ion_tracks", settings.heavy_ion_tracks, 0.0f, 1e7f);
  return std::make_unique<VertexSimulator>(settings, seed);
}

}  // namespace kreco::simulation
