#pragma once

// Collisions, and the pixels that their particles fire. docs/pixels.md has the model.

#include "kreco/simulation/pixels/digitiser.hpp"

namespace kreco::simulation {

/// The `simulation.pixels:` section.
struct PixelSettings {
  TrackSettings collisions{};
  float soft_ratio = 1.5f;
  float noise_occupancy = 1e-7f;
};

struct TrueHit {
  std::uint64_t event = 0;
  int module = 0;
  int track = 0;
  float x = 0.0f;
  float y = 0.0f;
  float z = 0.0f;
};

struct FiredEvent {
  std::vector<FiredPixel> pixels;
  std::vector<TrueHit> true_hits;
  std::vector<TrueTrack> truth;
  std::vector<TrueVertex> vertices;
};

class PixelSimulator : public Simulator {
 public:
  PixelSimulator(const PixelSettings& settings, std::uint64_t seed);
  PixelSimulator(const PixelSimulator&) = delete;
  PixelSimulator& operator=(const PixelSimulator&) = delete;

  [[nodiscard]] const PixelGeometry& geometry() const { return geometry_; }
  [[nodiscard]] FiredEvent simulate(std::uint64_t event) const;

  [[nodiscard]] std::vector<io::Table> conditions_tables() const override;
  [[nodiscard]] std::vector<io::Table> event_tables(std::uint64_t number) const override;

 private:
  void add_particle(const TrueVertex& vertex, double pt, double largest_eta, Random& random, FiredEvent& event,
                    std::vector<Crossing>& crossings) const;

  PixelSettings settings_;
  std::uint64_t seed_;
  PixelDetector outline_;  ///< for the beam pipe, the beam spot's length and the particles
  PixelGeometry geometry_;
  SensorCrossings crossings_;
  Digitiser digitiser_;
};

io::RecordLayout<TrueHit> true_hits_layout();

std::unique_ptr<Simulator> make_pixel_simulator(io::Config& config, std::uint64_t seed);
Validation validate_pixels(const io::DatasetReader& truth, const io::DatasetReader& result, io::DatasetWriter* matches);
/// Writes the result's `hits` with `true_track`, and the truth's `truth` and `modules`.
void label_pixel_hits(const io::DatasetReader& truth, const io::DatasetReader& result, io::DatasetWriter& output);

}  // namespace kreco::simulation
