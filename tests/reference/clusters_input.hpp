#pragma once

// Calorimeter events for the clusterer's tests and benchmarks.

#include "kreco/clusters/data.hpp"
#include "kreco/simulation/clusters/simulation.hpp"
#include "kreco/tests/reference/device_input.hpp"

namespace kreco::reference {

using HitEvent = std::vector<simulation::SimulatedHit>;

/// A channel map with events on it.
struct HitSample {
  clusters::Parameters parameters;
  clusters::Conditions conditions;
  std::vector<HitEvent> events;
};

inline HitSample simulate_hits(clusters::Preset preset, const simulation::ShowerSettings& settings, int events) {
  const simulation::ShowerSimulator simulator(settings, preset, defaults_of(preset), 1);
  HitSample sample{defaults_of(preset), simulator.conditions(), {}};
  for (int event = 0; event < events; ++event) sample.events.push_back(simulator.hits(event));
  return sample;
}

/// One event in which all crystals of the first rings of the ECAL barrel, up to 170, are well above threshold.
inline HitSample light_barrel(int rings) {
  constexpr auto preset = clusters::Preset::ecal;
  HitSample sample{defaults_of(preset), {simulation::make_calorimeter(preset)->channels()}, {{}}};
  simulation::Random random(1, 1);
  for (std::uint32_t channel = 0; channel < 360U * rings; ++channel) {
    sample.events[0].push_back({0, channel, static_cast<float>(random.uniform(0.3, 5))});
  }
  return sample;
}

/// Gives the channels, which count from 0, sparse numbers in a random order. Returns those, by the old numbers.
inline std::vector<int> renumber(HitSample& sample, simulation::Random& random) {
  std::vector<int> numbers(sample.conditions.channels.size());
  for (int next = 1'100'000'000; int& number : numbers) number = next += 7;
  std::ranges::shuffle(numbers, random.engine());
  for (clusters::Channel& channel : sample.conditions.channels) {
    channel.channel = numbers[channel.channel];
    for (std::int64_t& neighbour : channel.neighbours) {
      if (neighbour != clusters::no_neighbour) neighbour = numbers[neighbour];
    }
  }
  for (HitEvent& event : sample.events) {
    for (simulation::SimulatedHit& hit : event) hit.channel = numbers[hit.channel];
  }
  return numbers;
}

inline clusters::RecHits to_device(const std::vector<HitEvent>& events) {
  using Hit = simulation::SimulatedHit;
  HitEvent rows;
  std::vector<int> offsets{0};
  for (const HitEvent& event : events) {
    std::ranges::copy(event, std::back_inserter(rows));
    offsets.push_back(static_cast<int>(rows.size()));
  }
  return {copy_to_device<int>("offsets", offsets),
          column_of(rows, &Hit::channel),
          column_of(rows, &Hit::energy),
          column_of(rows, &Hit::time),
          {}};
}

}  // namespace kreco::reference
