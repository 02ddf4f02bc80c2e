#include "kreco/simulation/clusters/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <numbers>
#include <numeric>

#include "kreco/clusters/stage/tables.hpp"
#include "kreco/ecal/stage/tables.hpp"
#include "kreco/simulation/ecal/simulation.hpp"
#include "kreco/simulation/elementary.hpp"

namespace kreco::simulation {
namespace {

using clusters::Preset;

struct ShowerModel {
  double stochastic_term;  ///< of the energy resolution, at 1 GeV
  double constant_term;
  double spots_per_gev;
  std::array<double, 2> spot_limits;
  double core_width;  ///< cm
  double halo_width;
  double barrel_radius;  ///< where the widths turn into angles
  double endcap_z;
  double noise_per_threshold;
};

const ShowerModel& shower_model(Preset preset) {
  static constexpr ShowerModel hcal{1.0, 0.07, 10, {8, 400}, 4.0, 14.0, 200.0, 420.0, 1.0 / 3};
  static constexpr ShowerModel ecal{0.03, 0.005, 100, {30, 2000}, 0.7, 2.5, 129.5, 320.0, 1.0 / 2};
  return preset == Preset::hcal ? hcal : ecal;
}

/// The columns of two tables with the same rows. Of a name in both, the first table's stays.
io::Table side_by_side(const io::Table& first, const io::Table& second) {
  io::Schema schema{first.schema().name, {}};
  std::vector<const std::byte*> sources;
  for (const io::Table* table : {&first, &second}) {
    for (std::size_t field = 0; field < table->schema().fields.size(); ++field) {
      if (schema.find(table->schema().fields[field].name) != nullptr) continue;
      schema.fields.push_back(table->schema().fields[field]);
      sources.push_back(table->bytes(field));
    }
  }
  io::Table joined(schema);
  joined.resize(first.rows());
  for (std::size_t field = 0; field < sources.size(); ++field) {
    std::memcpy(joined.bytes(field), sources[field], joined.rows() * schema.fields[field].row_bytes());
  }
  return joined;
}

/// ECAL showers as ADC samples, with the conditions of both apps.
class DigitisedShowers : public ShowerSimulator {
 public:
  DigitisedShowers(const ShowerSettings& settings, const clusters::Parameters& parameters,
                   ecal::Parameters ecal_parameters, std::uint64_t seed)
      : ShowerSimulator(settings, Preset::ecal, parameters, seed),
        electronics_({.pileup = settings.pileup}, std::move(ecal_parameters), seed) {}

  [[nodiscard]] std::vector<io::Table> conditions_tables() const override {
    std::vector<io::Table> tables = electronics_.conditions_tables();
    io::Table& channels =
        *std::ranges::find(tables, "channels", [](const io::Table& table) { return table.schema().name; });
    channels = side_by_side(channels, clusters::channels_table(conditions()));
    return tables;
  }

 protected:
  [[nodiscard]] io::Table read_out(Random& random, std::uint64_t event, const Showers& showers) const override {
    std::vector<SimulatedFrame> frames;
    for (const ecal::Channel& channel : electronics_.conditions().channels) {
      const SimulatedFrame frame = electronics_.frame(random, event, channel, showers.channel_energy[channel.channel]);
      if (is_read_out(channel.channel, electronics_.peak_energy(channel, frame))) frames.push_back(frame);
    }
    return ecal_digis_layout().to_table(frames);
  }

 private:
  EcalSimulator electronics_;
};

}  // namespace

ShowerSimulator::ShowerSimulator(const ShowerSettings& settings, Preset preset, const clusters::Parameters& parameters,
                                 std::uint64_t seed)
    : settings_(settings),
      preset_(preset),
      seed_(seed),
      calorimeter_(make_calorimeter(preset)),
      conditions_{calorimeter_->channels()} {
  for (const clusters::Channel& channel : conditions_.channels) {
    thresholds_.push_back(cuts_of(channel, conditions_, parameters).threshold);
  }
}

Showers ShowerSimulator::collide(Random& random, std::uint64_t event) const {
  constexpr double pi = std::numbers::pi;
  Showers showers{{}, {}, std::vector<double>(thresholds_.size())};
  const auto add_particle = [&](double eta, double phi, double pt) {
    add_shower(random,
               {event, static_cast<int>(showers.particles.size()), static_cast<float>(eta),
                static_cast<float>(std::remainder(phi, 2 * pi))},
               pt, showers);
  };
  for (int jet = 0; jet < settings_.jets; ++jet) {
    constexpr double width = 0.12;
    const double axis_eta = random.uniform(-2.4, 2.4);
    const double axis_phi = random.uniform(-pi, pi);
    const double pt = std::min(1000.0, 30 * portable::pow(1 - random.uniform(0, 1), -0.7));
    std::array<double, 12> parts{};
    std::ranges::generate(parts, [&] { return random.gamma(0.5, 1); });
    const double whole = std::accumulate(parts.begin(), parts.end(), 0.0);
    for (const double part : parts) {
      const double eta = random.normal(axis_eta, width);
      add_particle(eta, random.normal(axis_phi, width), pt * part / whole);
    }
  }
  for (int left = random.poisson(12 * settings_.pileup); left > 0; --left) {
    const double eta = random.uniform(-3, 3);
    const double phi = random.uniform(-pi, pi);
    add_particle(eta, phi, random.exponential(0.5));
  }
  return showers;
}

void ShowerSimulator::add_shower(Random& random, TrueParticle particle, double pt, Showers& showers) const {
  const ShowerModel& model = shower_model(preset_);
  const double incident = pt * portable::cosh(particle.eta);
  if (incident == 0) return;
  const double variance = portable::squared(model.stochastic_term) / incident + portable::squared(model.constant_term);
  const double energy = incident * random.gamma(1 / variance, variance);
  const auto spots =
      static_cast<int>(std::clamp(model.spots_per_gev * energy, model.spot_limits[0], model.spot_limits[1]));
  const double rho = std::min(model.barrel_radius, model.endcap_z / std::abs(portable::sinh(particle.eta)));
  const double start = random.exponential(0.15);

  std::map<int, int> spots_by_channel;
  for (int spot = 0; spot < spots; ++spot) {
    const double width = (random.chance(0.8) ? model.core_width : model.halo_width) / rho;
    const double eta = random.normal(particle.eta, width);
    const double phi = random.normal(particle.phi, width);
    if (const auto channel = calorimeter_->channel_at(eta, phi, start + random.gamma(2, 0.08)))
      ++spots_by_channel[*channel];
  }
  for (const auto& [channel, count] : spots_by_channel) {
    const auto deposit = static_cast<float>(energy * count / spots);
    if (deposit == 0) continue;
    showers.deposits.push_back({particle.event, particle.particle, static_cast<std::uint32_t>(channel), deposit});
    showers.channel_energy[channel] += deposit;
    particle.energy += deposit;
  }
  if (particle.energy > 0) showers.particles.push_back(particle);
}

std::vector<SimulatedHit> ShowerSimulator::add_noise(Random& random, std::uint64_t event,
                                                     const Showers& showers) const {
  std::vector<SimulatedHit> hits;
  for (std::uint32_t channel = 0; channel < thresholds_.size(); ++channel) {
    const double noise = shower_model(preset_).noise_per_threshold * thresholds_[channel];
    const double energy = random.normal(showers.channel_energy[channel], noise);
    if (is_read_out(channel, energy)) hits.push_back({event, channel, static_cast<float>(energy)});
  }
  return hits;
}

std::vector<SimulatedHit> ShowerSimulator::hits(std::uint64_t event) const {
  Random random(seed_, event);
  return add_noise(random, event, collide(random, event));
}

io::Table ShowerSimulator::read_out(Random& random, std::uint64_t event, const Showers& showers) const {
  return io::RecordLayout<SimulatedHit>("rechits")
      .column("event", &SimulatedHit::event)
      .column("channel", &SimulatedHit::channel)
      .column("energy", &SimulatedHit::energy)
      .to_table(add_noise(random, event, showers));
}

std::vector<io::Table> ShowerSimulator::conditions_tables() const {
  std::vector<io::Table> tables;
  tables.push_back(channels_table(conditions_));
  return tables;
}

std::vector<io::Table> ShowerSimulator::event_tables(std::uint64_t event) const {
  Random random(seed_, event);
  const Showers showers = collide(random, event);
  std::vector<io::Table> tables;
  tables.push_back(read_out(random, event, showers));
  tables.push_back(true_particles_layout().to_table(showers.particles));
  tables.push_back(true_deposits_layout().to_table(showers.deposits));
  return tables;
}

io::RecordLayout<TrueParticle> true_particles_layout() {
  return io::RecordLayout<TrueParticle>("true_particles")
      .column("event", &TrueParticle::event)
      .column("particle", &TrueParticle::particle)
      .column("eta", &TrueParticle::eta)
      .column("phi", &TrueParticle::phi)
      .column("energy", &TrueParticle::energy);
}

io::RecordLayout<TrueDeposit> true_deposits_layout() {
  return io::RecordLayout<TrueDeposit>("true_deposits")
      .column("event", &TrueDeposit::event)
      .column("particle", &TrueDeposit::particle)
      .column("channel", &TrueDeposit::channel)
      .column("energy", &TrueDeposit::energy);
}

std::unique_ptr<Simulator> make_cluster_simulator(io::Config& config, std::uint64_t seed) {
  const std::string section = "simulation.clusters.";
  ShowerSettings settings;
  bool digis = false;
  config.read(section + "pileup", settings.pileup);
  config.read(section + "jets", settings.jets);
  config.read(section + "digis", digis);
  require_within(section + "pileup", settings.pileup, 0.0f, 1e4f);
  require_within(section + "jets", static_cast<float>(settings.jets), 0.0f, 1e4f);
  const Preset preset = clusters::read_preset(config);
  const clusters::Parameters parameters = clusters::read_parameters(config);
  if (!digis) return std::make_unique<ShowerSimulator>(settings, preset, parameters, seed);
  if (preset != Preset::ecal) throw ParameterError(section + "digis", "needs clusters.preset to be ecal");
  return std::make_unique<DigitisedShowers>(settings, parameters, ecal::read_parameters(config), seed);
}

}  // namespace kreco::simulation
