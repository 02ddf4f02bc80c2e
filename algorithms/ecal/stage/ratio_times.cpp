#include "kreco/ecal/stage/ratio_times.hpp"

#include <algorithm>
#include <cmath>

#include "kreco/ecal/reconstructor.hpp"

namespace kreco::ecal {

std::vector<float> ratio_times(Parameters parameters, const Conditions& conditions, const io::Table& table) {
  const auto channel = copy_to_device("kreco::ecal::channel", table.column<std::uint32_t>("channel"));
  const auto adc = copy_to_device("kreco::ecal::adc", table.column<std::uint16_t>("adc"));
  const auto gain = copy_to_device("kreco::ecal::gain", table.column<std::uint8_t>("gain"));
  Digis digis{channel, {}, {}};
  digis.adc = decltype(digis.adc)(adc.data(), table.rows());
  digis.gain = decltype(digis.gain)(gain.data(), table.rows(), sample_count);

  parameters.time_method = TimeMethod::ratio;
  Reconstructor reconstructor(parameters, conditions);
  const RecHits hits = reconstructor.run(Exec(), digis);
  std::vector<float> times(table.rows());
  std::vector<float> errors(table.rows());
  Kokkos::deep_copy(HostView<float>(times.data(), times.size()), hits.time);
  Kokkos::deep_copy(HostView<float>(errors.data(), errors.size()), hits.time_error);
  std::ranges::transform(times, errors, times.begin(), [](float time, float error) { return error < 0 ? NAN : time; });
  return times;
}

}  // namespace kreco::ecal
