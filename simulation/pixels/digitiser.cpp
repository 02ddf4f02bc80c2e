#include "kreco/simulation/pixels/digitiser.hpp"

#include <algorithm>
#include <cmath>

#include "kreco/simulation/elementary.hpp"

namespace kreco::simulation {
namespace {

constexpr double micrometre = 1e-4;

/// The pixel at a position, or -1 beyond the sensor.
int pixel_at(const std::vector<double>& edges, double position) {
  if (std::isnan(position) || position < edges.front() || position >= edges.back()) return -1;
  // Nearly all pixels have one width, so the guess is nearly right.
  const int last = static_cast<int>(edges.size()) - 2;
  int pixel = std::min(static_cast<int>((position / edges.back() + 1) / 2 * (last + 1)), last);
  while (position < edges[pixel]) --pixel;
  while (position >= edges[pixel + 1]) ++pixel;
  return pixel;
}

/// Moyal's approximation of the Landau distribution.
double draw_electrons_per_micrometre(Random& random) {
  const double z = random.normal(0, 1);
  return std::max(0.0, 50 - 22 * portable::log(z * z));
}

}  // namespace

Digitiser::Digitiser(const PixelGeometry& geometry, double noise_occupancy)
    : geometry_(geometry), noise_occupancy_(noise_occupancy) {
  for (const pixels::Sensor& sensor : geometry.sensors)
    edges_.push_back({pixel_edges(sensor.u), pixel_edges(sensor.v)});
}

std::vector<FiredPixel> Digitiser::digitise(std::uint64_t event, const std::vector<Crossing>& crossings,
                                            Random& random) const {
  std::vector<Deposit> deposits;
  for (const Crossing& crossing : crossings) deposit(crossing, random, deposits);
  add_noise(random, deposits);
  std::ranges::stable_sort(deposits, {}, &Deposit::pixel);

  const FrontEnd& front_end = geometry_.front_end;
  std::vector<FiredPixel> fired;
  for (auto next = deposits.begin(); next != deposits.end();) {
    Deposit sum{next->pixel, random.normal(0, front_end.noise)};
    for (; next != deposits.end() && next->pixel == sum.pixel; ++next) {
      sum.electrons += next->electrons;
      sum.is_noise = sum.is_noise || next->is_noise;
    }
    if (sum.electrons < front_end.threshold && !sum.is_noise) continue;
    const auto& [module, column, row] = sum.pixel;
    fired.push_back({event, module, row, column, to_adc(module, std::max(sum.electrons, front_end.threshold))});
  }
  return fired;
}

void Digitiser::deposit(const Crossing& crossing, Random& random, std::vector<Deposit>& deposits) const {
  constexpr double longest_step = 20 * micrometre;
  constexpr double most_steps = 500;
  constexpr int points_per_step = 4;
  constexpr double diffusion = 4 * micrometre;

  const LayeredModule& module = geometry_.modules[crossing.module];
  const double thickness = geometry_.sensors[module.sensor].thickness;
  const double length = thickness * portable::hypot(1, crossing.slope[0], crossing.slope[1]);
  const int steps = static_cast<int>(std::min(std::ceil(length / longest_step), most_steps));
  double electrons = 0;
  for (int point = 0; point < steps * points_per_step; ++point) {
    if (point % points_per_step == 0) {
      electrons = length / steps / micrometre * draw_electrons_per_micrometre(random) / points_per_step;
    }
    const double height = (point + 0.5) / (steps * points_per_step);  // above the pixels, in thicknesses
    const auto pixel_along = [&](int axis, double lorentz) {
      const double freed = crossing.local[axis] + crossing.slope[axis] * thickness * (height - 0.5);
      return pixel_at(edges_[module.sensor][axis],
                      random.normal(freed + height * lorentz, diffusion * std::sqrt(height)));
    };
    const int row = pixel_along(0, module.lorentz_u);
    const int column = pixel_along(1, module.lorentz_v);
    if (row < 0 || column < 0) continue;
    const std::array pixel{crossing.module, column, row};
    if (deposits.empty() || deposits.back().pixel != pixel) deposits.push_back({pixel, 0});
    deposits.back().electrons += electrons;
  }
}

void Digitiser::add_noise(Random& random, std::vector<Deposit>& deposits) const {
  if (noise_occupancy_ == 0) return;
  for (const LayeredModule& module : geometry_.modules) {
    const int rows = geometry_.sensors[module.sensor].u.pixels;
    const double pixels = static_cast<double>(rows) * geometry_.sensors[module.sensor].v.pixels;
    // The gaps between noisy pixels are geometric, so none is drawn twice.
    const auto gap = [&] { return std::floor(random.exponential(1) / -portable::log1p(-noise_occupancy_)); };
    for (double place = gap(); place < pixels;) {
      const int pixel = static_cast<int>(place);
      deposits.push_back({{module.module, pixel / rows, pixel % rows}, 0, true});
      place += 1 + gap();
    }
  }
}

/// The inverse of the app's calibration.
int Digitiser::to_adc(int module_number, double electrons) const {
  const LayeredModule& module = geometry_.modules[module_number];
  const pixels::Sensor& sensor = geometry_.sensors[module.sensor];
  const double linear = (electrons - sensor.charge_offset) / sensor.charge_scale / module.gain + module.pedestal;
  const double bend = sensor.kink - 0.5;
  const double adc = linear <= bend ? linear : bend + (linear - bend) / sensor.kink_slope;
  return static_cast<int>(std::clamp<double>(std::round(adc), 0, geometry_.front_end.largest_adc));
}

}  // namespace kreco::simulation
