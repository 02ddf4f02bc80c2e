#include "kreco/simulation/ecal/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>

#include "kreco/ecal/stage/tables.hpp"
#include "kreco/simulation/elementary.hpp"

namespace kreco::simulation {
namespace {

using ecal::range_count;
using ecal::sample_count;

constexpr std::uint32_t barrel_channels = 61200;
constexpr std::uint32_t all_channels = 75848;

struct RegionModel {
  std::array<double, range_count> noise;
  double deposits_per_collision;
  double deposit_energy;  ///< GeV, the mean
  std::array<double, 2> laser_ratios;
  float laser_alpha;
};

constexpr std::array<RegionModel, 2> region_models{{
    {{1.1, 0.9, 0.62}, 0.001, 0.1, {0.85, 1.0}, 1.52f},
    {{2.5, 2.0, 1.4}, 0.006, 0.4, {0.45, 0.95}, 1.16f},
}};

ecal::Channel draw_channel(Random& random, std::uint32_t number) {
  const int region = number < barrel_channels ? 0 : 1;
  const RegionModel& model = region_models[region];
  const auto around = [&](double mean, double sigma) { return static_cast<float>(random.normal(mean, sigma)); };
  ecal::Channel channel{.channel = number,
                        .region = region,
                        .gain12_over_gain6 = around(2, 0.02),
                        .gain6_over_gain1 = around(6, 0.06),
                        .shape_id = region,
                        .covariance_id = region,
                        .correlation_id = region,
                        .intercalibration = around(1, 0.1),
                        .laser_ratio = static_cast<float>(random.uniform(model.laser_ratios[0], model.laser_ratios[1])),
                        .laser_alpha = model.laser_alpha,
                        .time_offset = around(0, 0.3)};
  const double noisiness = random.normal(1, 0.08);
  for (int range = 0; range < range_count; ++range) {
    channel.pedestal[range] = around(200, 3);
    channel.noise[range] = static_cast<float>(noisiness * model.noise[range]);
  }
  return channel;
}

/// From each range's counts to those at gain 12.
std::array<double, range_count> gain_factors(const ecal::Channel& channel) {
  return {1, channel.gain12_over_gain6, channel.gain12_over_gain6 * channel.gain6_over_gain1};
}

/// The ratio method's pulse, this many samples after its peak.
double model_pulse(const ecal::RegionParameters& region, double since_peak) {
  const double x = since_peak / (region.alpha * region.beta);
  return 1 + x > 1e-6 ? portable::exp(region.alpha * (portable::log1p(x) - x)) : 0.0;
}

/// Of a matrix of correlations. Eigen's would depend on the processor, whose vector width shapes its sums.
auto cholesky_factor(std::span<const float> by_distance) {
  std::array<std::array<double, sample_count>, sample_count> factor{};
  for (int i = 0; i < sample_count; ++i) {
    for (int j = 0; j <= i; ++j) {
      double rest = by_distance[i - j];
      for (int k = 0; k < j; ++k) rest -= factor[i][k] * factor[j][k];
      factor[i][j] = i == j ? std::sqrt(rest) : rest / factor[j][j];
    }
  }
  return factor;
}

}  // namespace

EcalSimulator::EcalSimulator(const EcalSettings& settings, ecal::Parameters parameters, std::uint64_t seed)
    : settings_(settings), parameters_(std::move(parameters)), seed_(seed), conditions_(cms_pulse_tables()) {
  if (!parameters_.front_end.has_cms_frames() || parameters_.front_end.bunch_samples != 1) {
    throw InputError(
        "only CMS's front end is simulated. Leave ecal.sample_period, peak_sample, bunch_samples, polarity and "
        "adc_limits at their defaults");
  }
  ecal::check(parameters_);
  Random random(seed, std::numeric_limits<std::uint64_t>::max());
  for (std::uint32_t number = 0; number < all_channels; ++number) {
    const ecal::Channel channel = draw_channel(random, number);
    const auto other_region = channel.region == 0 ? EcalRegions::endcap : EcalRegions::barrel;
    if (settings.regions != other_region) conditions_.channels.push_back(channel);
  }

  for (int region = 0; region < 2; ++region) {
    for (int range = 0; range < range_count; ++range) {
      noise_factors_[region][range] = cholesky_factor(conditions_.noise_correlations[region].by_range[range]);
    }
  }
}

std::vector<SimulatedFrame> EcalSimulator::frames(std::uint64_t event) const {
  Random random(seed_, event);
  std::vector<SimulatedFrame> frames;
  for (const ecal::Channel& channel : conditions_.channels) {
    if (random.chance(settings_.readout_fraction)) frames.push_back(frame(random, event, channel));
  }
  return frames;
}

SimulatedFrame EcalSimulator::frame(Random& random, std::uint64_t event, const ecal::Channel& channel,
                                    std::optional<double> energy) const {
  SimulatedFrame frame{.event = event, .channel = channel.channel};
  digitise(random, channel, deposit(random, channel, energy, frame), frame);
  return frame;
}

double EcalSimulator::peak_energy(const ecal::Channel& channel, const SimulatedFrame& frame) const {
  const int gain = frame.gain[ecal::in_time];
  const int range = gain == 0 ? range_count - 1 : gain - 1;
  const double counts = static_cast<float>(frame.adc[ecal::in_time]) - channel.pedestal[range];
  return counts * gain_factors(channel)[range] * ecal::gev_per_adc(channel, parameters_);
}

double EcalSimulator::draw_energy(Random& random, const ecal::Channel& channel, int crossing) const {
  const RegionModel& model = region_models[channel.region];
  double energy = 0;
  for (int left = random.poisson(settings_.pileup * model.deposits_per_collision); left > 0; --left) {
    energy += random.exponential(model.deposit_energy);
  }
  if (crossing == 0 && random.chance(settings_.signal_fraction)) {
    energy += portable::exp(
        random.uniform(portable::log(settings_.signal_energy[0]), portable::log(settings_.signal_energy[1])));
  }
  return energy;
}

EcalSimulator::Waveform EcalSimulator::deposit(Random& random, const ecal::Channel& channel,
                                               std::optional<double> triggered_energy, SimulatedFrame& frame) const {
  constexpr int earliest_crossing = -14;
  constexpr int latest_crossing = 6;
  constexpr double time_spread = 0.2;  // ns
  const ecal::RegionParameters& region = parameters_.region(channel.region);
  const auto& shape = conditions_.pulse_shapes[channel.region].shape;
  const double gev_per_adc = ecal::gev_per_adc(channel, parameters_);

  Waveform signal{};
  for (int crossing = earliest_crossing; crossing <= latest_crossing; ++crossing) {
    const double energy =
        crossing == 0 && triggered_energy ? *triggered_energy : draw_energy(random, channel, crossing);
    if (energy == 0 && crossing != 0) continue;
    const double amplitude = energy / gev_per_adc;
    const double time = random.normal(0, time_spread);
    if (crossing == 0) {
      frame.amplitude = static_cast<float>(amplitude);
      frame.energy = static_cast<float>(energy);
      frame.time = static_cast<float>(time);
    }
    // The measured shape is known only on the samples, so the model pulse supplies the effect of a delay.
    const double delay = (time - channel.time_offset - region.time_offset) / ecal::sample_spacing;
    for (int i = 0; i < sample_count && energy > 0; ++i) {
      const int since_peak = i - ecal::in_time - crossing;
      const int index = since_peak + ecal::shape_peak;
      const double on_time = index >= 0 && index < ecal::shape_length ? shape[index] : 0.0;
      signal[i] += amplitude * (on_time + model_pulse(region, since_peak - delay) - model_pulse(region, since_peak));
    }
  }
  return signal;
}

void EcalSimulator::digitise(Random& random, const ecal::Channel& channel, const Waveform& signal,
                             SimulatedFrame& frame) const {
  constexpr double switch_level = 4080;
  constexpr int hold_samples = 5;
  const std::array<double, range_count> factors = gain_factors(channel);
  Waveform white_noise;
  std::ranges::generate(white_noise, [&] { return random.normal(0, 1); });

  std::array<int, sample_count> needed{};
  for (int i = 0; i < sample_count; ++i) {
    const auto counts = [&](int range) {
      const Waveform& row = noise_factors_[channel.region][range][i];
      const double noise = channel.noise[range] * std::inner_product(row.begin(), row.end(), white_noise.begin(), 0.0);
      return std::round(channel.pedestal[range] + signal[i] / factors[range] + noise);
    };
    while (needed[i] < range_count && counts(needed[i]) >= switch_level) ++needed[i];
    // The amplifier moves to a lower gain at once, and is slow to come back.
    const int held = *std::max_element(needed.begin() + std::max(0, i - hold_samples + 1), needed.begin() + i + 1);
    const int range = std::min(held, range_count - 1);
    const bool saturated = needed[i] == range_count;
    frame.adc[i] =
        saturated ? ecal::largest_adc : static_cast<std::uint16_t>(std::clamp(counts(range), 0.0, switch_level));
    frame.gain[i] = saturated ? 0 : range + 1;
  }
}

io::RecordLayout<SimulatedFrame> ecal_digis_layout() {
  return io::RecordLayout<SimulatedFrame>("digis")
      .column("event", &SimulatedFrame::event)
      .column("channel", &SimulatedFrame::channel)
      .column("adc", &SimulatedFrame::adc)
      .column("gain", &SimulatedFrame::gain);
}

io::RecordLayout<SimulatedFrame> ecal_truth_layout() {
  return io::RecordLayout<SimulatedFrame>("truth")
      .column("event", &SimulatedFrame::event)
      .column("channel", &SimulatedFrame::channel)
      .column("amplitude", &SimulatedFrame::amplitude)
      .column("energy", &SimulatedFrame::energy)
      .column("time", &SimulatedFrame::time);
}

std::vector<io::Table> EcalSimulator::event_tables(std::uint64_t event) const {
  const std::vector<SimulatedFrame> simulated = frames(event);
  std::vector<io::Table> tables;
  tables.push_back(ecal_digis_layout().to_table(simulated));
  tables.push_back(ecal_truth_layout().to_table(simulated));
  return tables;
}

std::unique_ptr<Simulator> make_ecal_simulator(io::Config& config, std::uint64_t seed) {
  const std::string section = "simulation.ecal.";
  EcalSettings settings;
  config.read(section + "pileup", settings.pileup);
  config.read(section + "regions", settings.regions, {"both", "barrel", "endcap"});
  config.read(section + "readout_fraction", settings.readout_fraction);
  config.read(section + "signal_fraction", settings.signal_fraction);
  config.read(section + "signal_energy", settings.signal_energy);
  require_within(section + "pileup", settings.pileup, 0.0f, 1e4f);
  require_within(section + "readout_fraction", settings.readout_fraction, 0.0f, 1.0f);
  require_within(section + "signal_fraction", settings.signal_fraction, 0.0f, 1.0f);
  require_positive(section + "signal_energy", settings.signal_energy[0]);
  require_at_least(section + "signal_energy", settings.signal_energy[1], settings.signal_energy[0]);
  return std::make_unique<EcalSimulator>(settings, ecal::read_parameters(config), seed);
}

}  // namespace kreco::simulation
