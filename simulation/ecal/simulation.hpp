#pragma once

// The CMS ECAL under pile-up, from deposits to ADC samples. docs/ecal.md has the model.

#include <array>
#include <memory>
#include <optional>

#include "kreco/core/io/records.hpp"
#include "kreco/ecal/conditions.hpp"
#include "kreco/simulation/random.hpp"
#include "kreco/simulation/simulator.hpp"

namespace kreco::simulation {

enum class EcalRegions : std::uint8_t { both, barrel, endcap };

/// The `simulation.ecal:` section.
struct EcalSettings {
  float pileup = 60.0f;
  EcalRegions regions = EcalRegions::both;
  float readout_fraction = 0.1f;
  float signal_fraction = 0.1f;
  std::array<float, 2> signal_energy{0.2f, 100.0f};  ///< GeV; the spectrum is flat in its logarithm
};

struct SimulatedFrame {
  std::uint64_t event = 0;
  std::uint32_t channel = 0;
  std::array<std::uint16_t, ecal::sample_count> adc{};
  std::array<std::uint8_t, ecal::sample_count> gain{};
  // The truth of the triggered crossing, its pile-up included.
  float amplitude = 0.0f;
  float energy = 0.0f;
  float time = 0.0f;
};

/// Conditions with no channels.
ecal::Conditions cms_pulse_tables();

io::RecordLayout<SimulatedFrame> ecal_digis_layout();
io::RecordLayout<SimulatedFrame> ecal_truth_layout();

class EcalSimulator : public Simulator {
 public:
  /// The seed also draws each crystal's constants.
  EcalSimulator(const EcalSettings& settings, ecal::Parameters parameters, std::uint64_t seed);

  [[nodiscard]] const ecal::Conditions& conditions() const { return conditions_; }
  [[nodiscard]] std::vector<SimulatedFrame> frames(std::uint64_t event) const;

  /// One crystal's frame. An `energy` in GeV takes the place of all that the triggered crossing would draw.
  SimulatedFrame frame(Random& random, std::uint64_t event, const ecal::Channel& channel,
                       std::optional<double> energy = std::nullopt) const;
  /// The estimate that zero suppression can afford: the in-time sample above its pedestal, in GeV.
  [[nodiscard]] double peak_energy(const ecal::Channel& channel, const SimulatedFrame& frame) const;

  /// With a `time_bias` that is measured on isolated pulses.
  [[nodiscard]] std::vector<io::Table> conditions_tables() const override;
  [[nodiscard]] std::vector<io::Table> event_tables(std::uint64_t event) const override;

 private:
  using Waveform = std::array<double, ecal::sample_count>;

  [[nodiscard]] std::vector<ecal::TimeBias> measure_time_bias(int region) const;
  double draw_energy(Random& random, const ecal::Channel& channel, int crossing) const;
  Waveform deposit(Random& random, const ecal::Channel& channel, std::optional<double> triggered_energy,
                   SimulatedFrame& frame) const;
  void digitise(Random& random, const ecal::Channel& channel, const Waveform& signal, SimulatedFrame& frame) const;

  EcalSettings settings_;
  ecal::Parameters parameters_;
  std::uint64_t seed_;
  ecal::Conditions conditions_;
  /// The Cholesky factors of the noise correlations, row by row, for each region and range.
  std::array<std::array<std::array<Waveform, ecal::sample_count>, ecal::range_count>, 2> noise_factors_{};
};

std::unique_ptr<Simulator> make_ecal_simulator(io::Config& config, std::uint64_t seed);
Validation validate_ecal(const io::DatasetReader& truth, const io::DatasetReader& result, io::DatasetWriter* matches);

/// Reads and checks the `ecal:` section.
Deriver make_pulse_deriver(io::Config& config);

}  // namespace kreco::simulation
