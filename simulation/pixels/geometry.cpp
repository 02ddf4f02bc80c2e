#include "kreco/simulation/pixels/geometry.hpp"

#include <numbers>

#include "kreco/simulation/elementary.hpp"

namespace kreco::simulation {
namespace {

constexpr double nominal_field = 3.8;
constexpr double radiation_lengths = 0.015;

struct RingDesign {
  double radius;
  int sectors;
  int sensor;
};

struct BarrelDesign {
  std::vector<RingDesign> layers;
  int modules_per_ladder;
  double module_spacing;
  double lorentz_u;
};

struct DiskDesign {
  std::vector<double> distances;
  std::vector<RingDesign> rings;
  double ring_offset;  ///< added to |z| in even rings, and subtracted in odd ones
  double blade_step;   ///< between the |z| of four successive blades
  double tilt;         ///< of u, from the azimuth towards z
  double lorentz_v;
};

std::array<float, 3> in_floats(double x, double y, double z) {
  return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
}

double sector_phi(int sector, int sectors) { return 2 * std::numbers::pi * (sector + 0.5) / sectors; }

LayeredModule& add_module(PixelGeometry& geometry, int sensor) {
  LayeredModule& added = geometry.modules.emplace_back();
  added.module = static_cast<int>(geometry.modules.size()) - 1;
  added.layer = static_cast<int>(geometry.layers.size()) - 1;
  added.sensor = sensor;
  return added;
}

void add_ladders(PixelGeometry& geometry, const BarrelDesign& design) {
  constexpr double stagger = 0.15;
  const double half_length = design.modules_per_ladder * design.module_spacing / 2;
  for (const auto& [radius, ladders, sensor] : design.layers) {
    geometry.layers.push_back({{false, radius, {-half_length, half_length}, radiation_lengths, 0, 0, {}, {}},
                               {{static_cast<int>(geometry.modules.size()), ladders, design.modules_per_ladder}}});
    for (int ladder = 0; ladder < ladders; ++ladder) {
      const double phi = sector_phi(ladder, ladders);
      const double side = ladder % 2 == 0 ? 1 : -1;
      const double r = radius + side * stagger;
      for (int j = 0; j < design.modules_per_ladder; ++j) {
        LayeredModule& added = add_module(geometry, sensor);
        added.centre =
            in_floats(r * portable::cos(phi), r * portable::sin(phi), design.module_spacing * (j + 0.5) - half_length);
        added.u = in_floats(-side * portable::sin(phi), side * portable::cos(phi), 0);
        added.v = {0, 0, 1};
        added.material = static_cast<float>(radiation_lengths);
        added.lorentz_u = static_cast<float>(design.lorentz_u);
      }
    }
  }
}

void add_disk(PixelGeometry& geometry, const DiskDesign& design, double distance, double side) {
  const pixels::SensorAxis& radial = geometry.sensors[design.rings[0].sensor].v;
  const double half_length = radial.pixels * double{radial.pitch} / 2;
  const std::array radii{design.rings.front().radius - half_length, design.rings.back().radius + half_length};
  geometry.layers.push_back({{true, side * distance, radii, radiation_lengths, 0, 0, {}, {}}, {}});
  for (double offset = design.ring_offset; const auto& [radius, blades, sensor] : design.rings) {
    geometry.layers.back().rings.push_back({static_cast<int>(geometry.modules.size()), blades, 1});
    for (int blade = 0; blade < blades; ++blade) {
      const double phi = sector_phi(blade, blades);
      const double z = side * (distance + offset + design.blade_step * (blade % 4 - 1.5));
      LayeredModule& added = add_module(geometry, sensor);
      added.centre = in_floats(radius * portable::cos(phi), radius * portable::sin(phi), z);
      added.u = in_floats(-portable::sin(phi) * portable::cos(design.tilt),
                          portable::cos(phi) * portable::cos(design.tilt), portable::sin(design.tilt));
      added.v = in_floats(portable::cos(phi), portable::sin(phi), 0);
      // Turned blades make up the disk's thickness with more area.
      added.material = static_cast<float>(radiation_lengths * portable::cos(design.tilt));
      added.lorentz_v = static_cast<float>(design.lorentz_v);
    }
    offset = -offset;
  }
}

void add_end_caps(PixelGeometry& geometry, const std::vector<DiskDesign>& designs) {
  for (const double side : {1, -1}) {
    for (const DiskDesign& design : designs) {
      for (const double distance : design.distances) add_disk(geometry, design, distance, side);
    }
  }
}

/// For layer 0, the other barrel layers, and the disks.
std::vector<pixels::Sensor> phase1_sensors() {
  const pixels::Sensor inner{.sensor = 0,
                             .u = {160, 0.01f, 80, 2, 1, {17e-4f, 8e-4f}, 50e-4f, 50e-4f},
                             .v = {416, 0.015f, 52, 2, 2, {37e-4f, 17e-4f}, 85e-4f, 80e-4f},
                             .thickness = 0.0285f,
                             .gain_rows = 80,
                             .charge_scale = 50,
                             .charge_offset = -670,
                             .pixel_charge_min = 100,
                             .cluster_charge_min = 2001};
  pixels::Sensor outer = inner;
  outer.sensor = 1;
  outer.u.errors = {17e-4f, 10e-4f};
  outer.v.errors = {36e-4f, 16e-4f};
  outer.charge_scale = 47;
  outer.charge_offset = -60;
  outer.cluster_charge_min = 4001;
  pixels::Sensor disk = outer;
  disk.sensor = 2;
  disk.u.errors = {10e-4f, 8e-4f};
  disk.v.errors = {35e-4f, 8e-4f};
  disk.thickness = 0.029f;
  return {inner, outer, disk};
}

/// For the barrel, narrow and wide, and then for the disks.
std::vector<pixels::Sensor> phase2_sensors() {
  using Errors = std::vector<float>;
  std::vector<pixels::Sensor> sensors;
  for (const bool is_disk : {false, true}) {
    for (const int rows : {672, 1344}) {
      sensors.push_back(
          {.sensor = static_cast<int>(sensors.size()),
           .u = {rows, 0.0025f, rows, 1, 1, is_disk ? Errors{6e-4f, 3e-4f} : Errors{4e-4f, 3.5e-4f}, 50e-4f},
           .v = {434, 0.01f, 434, 1, 1, is_disk ? Errors{28e-4f, 8e-4f} : Errors{22e-4f, 13e-4f}, 85e-4f},
           .thickness = 0.015f,
           .gain_rows = rows,
           .kink = 8,
           .kink_slope = 4,
           .charge_offset = 1000,
           .cluster_charge_min = 4001});
    }
  }
  return sensors;
}

void draw_phase1_gains(PixelGeometry& geometry) {
  constexpr double masked_fraction = 0.001;
  Random random(0, 0);
  for (LayeredModule& each : geometry.modules) {
    each.gain = static_cast<float>(random.normal(3, 0.2));
    each.pedestal = static_cast<float>(random.normal(15, 5));
    const pixels::Sensor& sensor = geometry.sensors[each.sensor];
    for (int cell = 0; cell < sensor.v.pixels * sensor.blocks(); ++cell) {
      if (!random.chance(masked_fraction)) continue;
      geometry.gains.push_back({each.module, cell / sensor.blocks(), cell % sensor.blocks(), 0, 0});
    }
  }
}

}  // namespace

PixelGeometry make_pixel_geometry(PixelPhase phase, double field) {
  const double drift = field / nominal_field;
  if (phase == PixelPhase::phase1) {
    PixelGeometry geometry{phase1_sensors(), {}, {}, {}, {350, 2000, 255}};
    add_ladders(geometry, {{{2.9, 12, 0}, {6.8, 28, 1}, {10.9, 44, 1}, {16.0, 64, 1}}, 8, 6.7, -0.0114 * drift});
    add_end_caps(
        geometry,
        {{{29.1, 39.6, 51.6}, {{7.8, 44, 2}, {12.9, 68, 2}}, 0.5, 0, 20 * std::numbers::pi / 180, 0.00397 * drift}});
    draw_phase1_gains(geometry);
    return geometry;
  }
  PixelGeometry geometry{phase2_sensors(), {}, {}, {}, {100, 1000, 15}};
  add_ladders(geometry, {{{3.0, 12, 0}, {6.1, 24, 0}, {10.4, 20, 1}, {14.6, 28, 1}}, 9, 4.45, -0.003 * drift});
  const std::vector<RingDesign> small{{5.3, 28, 2}, {9.6, 24, 3}, {13.9, 32, 3}};
  const std::vector<RingDesign> large{{8.5, 20, 3}, {12.2, 28, 3}, {15.9, 36, 3}, {19.6, 44, 3}, {23.2, 48, 3}};
  add_end_caps(geometry, {{{25, 32, 41, 52, 67, 84, 111, 140}, small, 0.3, 0.15, 0, 0},
                          {{175, 201, 231, 265}, large, 0.3, 0.15, 0, 0}});
  for (LayeredModule& each : geometry.modules) {
    each.gain = 1500;
    each.pedestal = -0.5f;
  }
  return geometry;
}

}  // namespace kreco::simulation
