#pragma once

// Collisions along the beam line, and their tracks as a pixel detector measures them. docs/vertices.md has the model.

#include <memory>

#include "kreco/core/io/records.hpp"
#include "kreco/simulation/simulator.hpp"
#include "kreco/vertices/parameters.hpp"

namespace kreco::simulation {

/// The `simulation.vertices:` section.
struct CollisionSettings {
  float pileup = 50.0f;
  bool heavy_ion = false;  ///< one collision of many tracks, in place of the hard one and the pile-up
  float heavy_ion_tracks = 5000.0f;
};

struct SimulatedTrack {
  std::uint64_t event = 0;
  int track = 0;
  float z0 = 0.0f;
  float z0_error = 0.0f;
  float pt = 0.0f;
  int n_hits = vertices::passes_any_cut;
  int quality = vertices::passes_any_cut;
  int true_vertex = -1;
};

struct TrueVertex {
  std::uint64_t event = 0;
  int vertex = 0;
  float z = 0.0f;
};

struct Collisions {
  std::vector<SimulatedTrack> tracks;
  std::vector<TrueVertex> vertices;
};

Collisions simulate_collisions(const CollisionSettings& settings, std::uint64_t seed, std::uint64_t event);

io::RecordLayout<SimulatedTrack> simulated_tracks_layout();
io::RecordLayout<TrueVertex> true_vertices_layout();

std::unique_ptr<Simulator> make_vertex_simulator(io::Config& config, std::uint64_t seed);
Validation validate_vertices(const io::DatasetReader& truth, const io::DatasetReader& result,
                             io::DatasetWriter* matches);

}  // namespace kreco::simulation
