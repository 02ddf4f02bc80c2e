#include "kreco/simulation/pixels/crossings.hpp"

#include "kreco/simulation/elementary.hpp"
#include "kreco/simulation/tracks/pion.hpp"

namespace kreco::simulation {
namespace {

/// Not Eigen's, whose sums depend on the processor.
struct Vector3d {
  double x;
  double y;
  double z;

  [[nodiscard]] double dot(const Vector3d& b) const { return x * b.x + y * b.y + z * b.z; }
  [[nodiscard]] Vector3d cross(const Vector3d& b) const {
    return {y * b.z - z * b.y, z * b.x - x * b.z, x * b.y - y * b.x};
  }
};

Vector3d in_doubles(const std::array<float, 3>& a) { return {a[0], a[1], a[2]}; }

/// Where a helix meets a module's plane, by Newton's method from a nearby arc. Nothing, if that is not in its first
/// half turn.
std::optional<Crossing> cross_plane(const Helix& helix, double arc, const pixels::Module& module) {
  constexpr int most_steps = 8;
  constexpr double tolerance = 1e-7;
  const Vector3d u = in_doubles(module.u);
  const Vector3d v = in_doubles(module.v);
  const Vector3d normal = u.cross(v);
  for (int step = 0; step < most_steps && arc > 0 && std::abs(helix.k) * arc < std::numbers::pi; ++step) {
    const Waypoint point = advance(helix, arc);
    const Vector3d offset{point.x - module.centre[0], point.y - module.centre[1], point.z - module.centre[2]};
    const Vector3d direction{portable::cos(point.phi), portable::sin(point.phi), helix.cot_theta};
    const double rate = direction.dot(normal);
    if (std::abs(offset.dot(normal)) < tolerance) {
      return Crossing{module.module,
                      {point.x, point.y, point.z},
                      {offset.dot(u), offset.dot(v)},
                      {direction.dot(u) / rate, direction.dot(v) / rate}};
    }
    arc -= offset.dot(normal) / rate;
  }
  return std::nullopt;
}

/// Modules stand off their nominal surface, so a pion that passes just beyond its rim may still cross one.
PixelLayer with_margin(PixelLayer surface) {
  constexpr double margin = 3;
  surface.extent = {surface.extent[0] - margin, surface.extent[1] + margin};
  return surface;
}

}  // namespace

std::vector<double> pixel_edges(const pixels::SensorAxis& axis) {
  std::vector<double> edges{0};
  for (int pixel = 0; pixel < axis.pixels; ++pixel)
    edges.push_back(edges.back() + double{axis.pitch} * axis.width(pixel));
  const double half = edges.back() / 2;
  for (double& edge : edges) edge -= half;
  return edges;
}

SensorCrossings::SensorCrossings(const PixelGeometry& geometry, const PixelLayer& beam_pipe)
    : geometry_(geometry), beam_pipe_(beam_pipe) {
  for (const pixels::Sensor& sensor : geometry.sensors) {
    half_sizes_.push_back({pixel_edges(sensor.u).back(), pixel_edges(sensor.v).back()});
  }
}

std::vector<Crossing> SensorCrossings::follow(const Helix& start, double pt, Random& random) const {
  Pion pion(start, pt);
  if (const auto place = pion.crossing(beam_pipe_)) pion.scatter(beam_pipe_, *place, random);
  std::vector<Crossing> found;
  for (const ModuleLayer& layer : geometry_.layers) {
    const auto place = pion.crossing(with_margin(layer.surface));
    if (!place) continue;
    const std::size_t before = found.size();
    const double phi = portable::atan2(place->y, place->x);
    for (const ModuleRing& ring : layer.rings) cross_ring(pion.helix(), place->arc, phi, ring, found);
    if (found.size() > before || pion.crossing(layer.surface)) pion.scatter(layer.surface, *place, random);
  }
  return found;
}

void SensorCrossings::cross_ring(const Helix& helix, double arc, double phi, const ModuleRing& ring,
                                 std::vector<Crossing>& found) const {
  const int nearest = static_cast<int>((phi / (2 * std::numbers::pi) + 1) * ring.sectors);
  for (int sector = nearest - 1; sector <= nearest + 1; ++sector) {
    // A ladder's modules lie in one plane.
    const int first = ring.first_module + sector % ring.sectors * ring.modules_per_sector;
    std::optional<Crossing> crossing = cross_plane(helix, arc, geometry_.modules[first]);
    if (!crossing) continue;
    const double from_first = crossing->local[1];
    for (int number = first; number < first + ring.modules_per_sector; ++number) {
      const LayeredModule& module = geometry_.modules[number];
      crossing->module = number;
      crossing->local[1] = from_first - (double{module.centre[2]} - geometry_.modules[first].centre[2]);
      const auto& [half_u, half_v] = half_sizes_[module.sensor];
      if (std::abs(crossing->local[0]) < half_u && std::abs(crossing->local[1]) < half_v) found.push_back(*crossing);
    }
  }
}

}  // namespace kreco::simulation
