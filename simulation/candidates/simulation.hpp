#pragma once

// The hits of the track fit's simulation, among soft particles and background. docs/candidates.md has the model.

#include "kreco/candidates/conditions.hpp"
#include "kreco/simulation/tracks/simulation.hpp"

namespace kreco::simulation {

/// The `simulation.candidates:` section, with `simulation.tracks:`.
struct HitSettings {
  TrackSettings tracks{};
  float soft = 0.4f;        ///< for each ordinary particle
  float background = 0.8f;  ///< for each of either kind
};

inline constexpr int no_true_track = -1;

struct FinderHit : PixelHit {
  float size_v = 0.0f;
  int true_track = no_true_track;
};

/// Hits and tracks are numbered by their rows.
struct HitEvent {
  std::vector<FinderHit> hits;  ///< by module
  std::vector<TrueTrack> truth;
  std::vector<TrueVertex> vertices;
};

HitEvent simulate_hit_event(const PixelDetector& detector, const HitSettings& settings, std::uint64_t seed,
                            std::uint64_t event);

/// The layers are the barrel's from 0 outwards, then the disks at +z outwards, then those at -z.
candidates::Conditions make_finder_conditions(PixelPhase phase);

std::unique_ptr<Simulator> make_hit_simulator(io::Config& config, std::uint64_t seed);
/// Also of the good tracks, if the result has the fit's too.
Validation validate_candidates(const io::DatasetReader& truth, const io::DatasetReader& result,
                               io::DatasetWriter* matches);

/// Reads and checks the `candidates:` section.
Deriver make_layer_deriver(io::Config& config);

}  // namespace kreco::simulation
