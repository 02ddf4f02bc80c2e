#pragma once

// Collisions, their tracks and the hits that those leave in a pixel detector. docs/tracks.md has the model.

#include "kreco/simulation/tracks/pixel_transport.hpp"
#include "kreco/simulation/vertices/simulation.hpp"

namespace kreco::simulation {

/// The `simulation.tracks:` section, with the field and the beam spot of `tracks:`.
struct TrackSettings {
  PixelPhase detector = PixelPhase::phase1;
  float pileup = 50.0f;
  bool heavy_ion = false;  ///< one collision of many soft tracks
  float heavy_ion_tracks = 10000.0f;
  float hard_fraction = 0.1f;
  std::array<float, 2> hard_pt{1.0f, 100.0f};
  bool global_errors = false;
  float field = tracks::Parameters{}.field;
  std::array<float, 3> beam_spot{};
};

/// Reads and checks the keys for the detector and the collisions, which other simulators have in their sections too.
TrackSettings read_track_settings(io::Config& config, const std::string& section);

inline constexpr double beam_width = 15e-4;  // cm, one sigma
/// GeV. A particle above it comes from the hard collision.
inline constexpr double stiff_pt = 10;

double draw_pt(const TrackSettings& settings, Random& random);

struct TrackLink {
  std::uint64_t event = 0;
  int track = 0;
  int hit = 0;
  int order = 0;
};

struct TrueTrack {
  std::uint64_t event = 0;
  int track = 0;
  float phi = 0.0f;
  float d0 = 0.0f;
  float q_over_pt = 0.0f;
  float cot_theta = 0.0f;
  float z0 = 0.0f;
  int n_hits = vertices::passes_any_cut;
  int true_vertex = -1;
};

/// Hits and tracks are numbered by their rows.
struct PixelEvent {
  std::vector<PixelHit> hits;    ///< by module
  std::vector<TrackLink> links;  ///< by track and order
  std::vector<TrueTrack> truth;
  std::vector<TrueVertex> vertices;
};

PixelEvent simulate_pixel_event(const PixelDetector& detector, const TrackSettings& settings, std::uint64_t seed,
                                std::uint64_t event);

io::RecordLayout<TrueTrack> true_tracks_layout();

std::unique_ptr<Simulator> make_track_simulator(io::Config& config, std::uint64_t seed);
Validation validate_tracks(const io::DatasetReader& truth, const io::DatasetReader& result, io::DatasetWriter* matches);

}  // namespace kreco::simulation
