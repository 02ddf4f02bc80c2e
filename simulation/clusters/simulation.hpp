#pragma once

// Particles that shower in a calorimeter. docs/clusters.md has the model.

#include <memory>

#include "kreco/core/io/records.hpp"
#include "kreco/simulation/clusters/calorimeters.hpp"
#include "kreco/simulation/random.hpp"
#include "kreco/simulation/simulator.hpp"

namespace kreco::simulation {

/// The `simulation.clusters:` section.
struct ShowerSettings {
  float pileup = 60.0f;
  int jets = 6;
};

struct TrueParticle {
  std::uint64_t event = 0;
  int particle = 0;
  float eta = 0.0f;
  float phi = 0.0f;
  float energy = 0.0f;  ///< what it left in the cells
};

struct TrueDeposit {
  std::uint64_t event = 0;
  int particle = 0;
  std::uint32_t channel = 0;
  float energy = 0.0f;
};

struct SimulatedHit {
  std::uint64_t event = 0;
  std::uint32_t channel = 0;
  float energy = 0.0f;
  float time = clusters::no_time;  ///< not simulated
};

/// The particles that left energy, and where.
struct Showers {
  std::vector<TrueParticle> particles;
  std::vector<TrueDeposit> deposits;
  std::vector<double> channel_energy;
};

io::RecordLayout<TrueParticle> true_particles_layout();
io::RecordLayout<TrueDeposit> true_deposits_layout();

/// Simulates the calorimeter of a preset. The parameters' thresholds set its noise and zero suppression.
class ShowerSimulator : public Simulator {
 public:
  ShowerSimulator(const ShowerSettings& settings, clusters::Preset preset, const clusters::Parameters& parameters,
                  std::uint64_t seed);

  [[nodiscard]] const clusters::Conditions& conditions() const { return conditions_; }
  [[nodiscard]] std::vector<SimulatedHit> hits(std::uint64_t event) const;

  [[nodiscard]] std::vector<io::Table> conditions_tables() const override;
  [[nodiscard]] std::vector<io::Table> event_tables(std::uint64_t event) const override;

 protected:
  /// The table that the first app reads.
  [[nodiscard]] virtual io::Table read_out(Random& random, std::uint64_t event, const Showers& showers) const;
  [[nodiscard]] bool is_read_out(std::size_t channel, double energy) const {
    return energy > 0.8 * thresholds_[channel];
  }

 private:
  [[nodiscard]] Showers collide(Random& random, std::uint64_t event) const;
  void add_shower(Random& random, TrueParticle particle, double pt, Showers& showers) const;
  [[nodiscard]] std::vector<SimulatedHit> add_noise(Random& random, std::uint64_t event, const Showers& showers) const;

  ShowerSettings settings_;
  clusters::Preset preset_;
  std::uint64_t seed_;
  std::unique_ptr<Calorimeter> calorimeter_;
  clusters::Conditions conditions_;
  std::vector<float> thresholds_;
};

std::unique_ptr<Simulator> make_cluster_simulator(io::Config& config, std::uint64_t seed);
Validation validate_clusters(const io::DatasetReader& truth, const io::DatasetReader& result,
                             io::DatasetWriter* matches);

/// Checks the `clusters:` section, of which it needs nothing.
Deriver make_neighbour_deriver(io::Config& config);

}  // namespace kreco::simulation
