#pragma once

// Fired pixels for the tests and the benchmarks.

#include "kreco/pixels/data.hpp"
#include "kreco/simulation/pixels/simulation.hpp"
#include "kreco/tests/reference/device_input.hpp"
#include "kreco/tests/reference/pixels_reference.hpp"

namespace kreco::reference {

struct PixelSample {
  pixels::Conditions conditions;
  std::vector<PixelRows> events;
};

inline PixelSample simulate_fired_pixels(const simulation::TrackSettings& collisions, int events,
                                         std::uint64_t seed = 1) {
  const simulation::PixelSimulator simulator({collisions}, seed);
  PixelSample sample{simulator.geometry().conditions(), {}};
  for (int event = 1; event <= events; ++event) sample.events.push_back(simulator.simulate(event).pixels);
  return sample;
}

/// The pixels of a module for which is_lit(row, column) holds, row by row.
template <class IsLit>
PixelRows light_module(int module, int rows, int columns, const IsLit& is_lit) {
  PixelRows lit;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      if (is_lit(row, column)) lit.push_back({0, module, row, column, 60 + (7 * row + 3 * column) % 50});
    }
  }
  return lit;
}

inline pixels::Pixels to_device(const std::vector<PixelRows>& events) {
  using Pixel = simulation::FiredPixel;
  PixelRows rows;
  std::vector<int> offsets{0};
  for (const PixelRows& event : events) {
    rows.insert(rows.end(), event.begin(), event.end());
    offsets.push_back(static_cast<int>(rows.size()));
  }
  return {copy_to_device<int>("offsets", offsets), column_of(rows, &Pixel::module), column_of(rows, &Pixel::row),
          column_of(rows, &Pixel::column), column_of(rows, &Pixel::adc)};
}

}  // namespace kreco::reference
