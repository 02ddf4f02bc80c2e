// The ratio method's constants are those of CMS's real pulses, so it times the simulated ones late. As in the
// experiment, a table of shifts by amplitude takes that out.

#include <algorithm>
#include <cmath>
#include <limits>

#include "kreco/ecal/stage/ratio_times.hpp"
#include "kreco/ecal/stage/tables.hpp"
#include "kreco/simulation/ecal/simulation.hpp"
#include "kreco/simulation/moments.hpp"

namespace kreco::simulation {
namespace {

/// ADC counts. The close pairs lie on both sides of the gain switches.
constexpr std::array calibration_amplitudes{20, 40, 80, 160, 400, 1000, 3700, 4100, 7500, 8100, 20000, 40000};

/// Small pulses have poorer times.
int calibration_frames(int amplitude) { return std::max(64, 40000 / amplitude); }

}  // namespace

std::vector<ecal::TimeBias> EcalSimulator::measure_time_bias(int region) const {
  constexpr std::size_t crystals = 64;
  ecal::Conditions few = cms_pulse_tables();
  for (const ecal::Channel& channel : conditions_.channels) {
    if (channel.region == region && few.channels.size() < crystals) few.channels.push_back(channel);
  }
  if (few.channels.empty()) return {};

  Random random(seed_, std::numeric_limits<std::uint64_t>::max() - 1 - region);
  std::vector<SimulatedFrame> frames;
  for (const int amplitude : calibration_amplitudes) {
    for (int count = 0; count < calibration_frames(amplitude); ++count) {
      const ecal::Channel& channel = few.channels[count % crystals];
      frames.push_back(frame(random, 0, channel, amplitude * ecal::gev_per_adc(channel, parameters_)));
    }
  }
  const std::vector<float> times = ecal::ratio_times(parameters_, few, ecal_digis_layout().to_table(frames));
  std::vector<ecal::TimeBias> points;
  for (std::size_t row = 0; const int amplitude : calibration_amplitudes) {
    Moments delay;
    for (int count = 0; count < calibration_frames(amplitude); ++count, ++row) {
      if (!std::isnan(times[row])) delay.add(times[row] - frames[row].time);
    }
    if (delay.count() > 0) points.push_back({region, static_cast<float>(amplitude), static_cast<float>(-delay.mean())});
  }
  return points;
}

std::vector<io::Table> EcalSimulator::conditions_tables() const {
  EcalSimulator quiet = *this;
  quiet.settings_.pileup = 0;
  for (const int region : {0, 1}) {
    std::ranges::copy(quiet.measure_time_bias(region), std::back_inserter(quiet.conditions_.time_bias));
  }
  return ecal::conditions_tables(quiet.conditions_);
}

}  // namespace kreco::simulation
