#include "kreco/simulation/tracks/pixel_detector.hpp"

#include <numbers>
#include <utility>

#include "kreco/simulation/elementary.hpp"

namespace kreco::simulation {
namespace {

using Interval = std::array<double, 2>;

constexpr double layer_thickness = 0.015;
constexpr PixelLayer beam_pipe{false, 2.2, {-1000, 1000}, 0.0023, 0, 0, {}, {}};

/// A module's v leans from the radius towards z by `tilt`.
void add_layer(PixelDetector& detector, PixelLayer layer, double tilt) {
  layer.first_module = static_cast<int>(detector.modules.size());
  detector.layers.push_back(layer);
  const auto axis = [](double x, double y, double z) {
    return std::array{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
  };
  for (int number = 0; number < layer.modules; ++number) {
    const double phi = 2 * std::numbers::pi * (number + 0.5) / layer.modules;
    const auto v = layer.is_disk ? axis(portable::cos(tilt) * portable::cos(phi),
                                        portable::cos(tilt) * portable::sin(phi), portable::sin(tilt))
                                 : axis(0, 0, 1);
    detector.modules.push_back({layer.first_module + number, axis(-portable::sin(phi), portable::cos(phi), 0), v,
                                static_cast<float>(layer.thickness)});
  }
}

void add_barrel(PixelDetector& detector, std::initializer_list<std::pair<double, int>> radii_and_modules,
                double half_length, Interval sigma_u, Interval sigma_v) {
  for (const auto& [radius, modules] : radii_and_modules) {
    add_layer(detector, {false, radius, {-half_length, half_length}, layer_thickness, modules, 0, sigma_u, sigma_v}, 0);
  }
}

void add_disks(PixelDetector& detector, std::initializer_list<double> distances, Interval radii, int modules,
               double sigma_u, double sigma_v, double tilt) {
  for (const double side : {-1, 1}) {
    for (const double z : distances) {
      add_layer(detector, {true, side * z, radii, layer_thickness, modules, 0, {sigma_u, sigma_u}, {sigma_v, sigma_v}},
                side * tilt);
    }
  }
}

}  // namespace

PixelDetector make_pixel_detector(PixelPhase phase) {
  if (phase == PixelPhase::phase1) {
    PixelDetector detector{{beam_pipe}, {}, 2.5, 3.5, 32};
    add_barrel(detector, {{2.9, 12}, {6.8, 28}, {10.9, 44}, {16.0, 64}}, 26.7, {10e-4, 15e-4}, {20e-4, 40e-4});
    add_disks(detector, {29.1, 39.6, 51.6}, {4.5, 16.1}, 28, 15e-4, 25e-4, 20 * std::numbers::pi / 180);
    return detector;
  }
  PixelDetector detector{{beam_pipe}, {}, 4.0, 4.3, 40};
  add_barrel(detector, {{3.0, 12}, {6.1, 24}, {10.4, 20}, {14.6, 28}}, 20, {5e-4, 8e-4}, {12e-4, 25e-4});
  add_disks(detector, {25, 32, 41, 52, 67, 84, 111, 140}, {3.0, 16.1}, 32, 7e-4, 20e-4, 0);
  add_disks(detector, {175, 201, 231, 265}, {6.3, 25.4}, 32, 7e-4, 20e-4, 0);
  return detector;
}

}  // namespace kreco::simulation
