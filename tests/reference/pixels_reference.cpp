#include "kreco/tests/reference/pixels_reference.hpp"

#include <cmath>

#include <Eigen/Geometry>

namespace kreco::reference {
namespace {

double width_in_pitches(const pixels::SensorAxis& axis, int i) {
  const int chip = axis.chip_pixels.value_or(axis.pixels);
  double width = 1;
  if (i == 0 || i == axis.pixels - 1) {
    width = axis.outer;
  } else if (i % chip == 0 || (i + 1) % chip == 0) {
    width = axis.border;
  }
  return std::floor(256 * width + 0.5) / 256;
}

std::vector<double> edges_in_pitches(const pixels::SensorAxis& axis) {
  std::vector<double> edges(axis.pixels + 1);
  for (int i = 0; i < axis.pixels; ++i) edges[0] -= width_in_pitches(axis, i) / 2;
  for (int i = 0; i < axis.pixels; ++i) edges[i + 1] = edges[i] + width_in_pitches(axis, i);
  return edges;
}

/// In single precision, which is part of the definition.
float pixel_electrons(const pixels::Sensor& sensor, int counts, float gain, float pedestal) {
  const auto adc = static_cast<float>(counts);
  const float linear = adc + std::max((adc - static_cast<float>(sensor.kink)) + 0.5f, 0.0f) * (sensor.kink_slope - 1);
  return (linear * gain - pedestal * gain) * sensor.charge_scale + sensor.charge_offset;
}

/// How one axis of a module lies to the particles.
struct Incidence {
  double thickness;
  double lorentz;
  double origin_along;
  double origin_above;
};

/// `charges` are the cluster's, by row or by column.
PlainAxisHit locate_along(const pixels::SensorAxis& axis, const std::vector<double>& edges,
                          const std::map<int, double>& charges, pixels::Estimator estimator,
                          const Incidence& incidence) {
  const auto& [f, first_charge] = *charges.begin();
  const auto& [l, last_charge] = *charges.rbegin();
  const double pitch = axis.pitch;
  const bool is_at_edge = f == 0 || l == axis.pixels - 1;

  double error =
      axis.errors.empty() ? pitch / std::sqrt(12.0) : axis.errors[std::min<std::size_t>(l - f, axis.errors.size() - 1)];
  if (axis.big_error > 0 && f == l && width_in_pitches(axis, f) > 1) error = axis.big_error;
  if (axis.edge_error > 0 && is_at_edge) error = axis.edge_error;
  PlainAxisHit hit{-incidence.lorentz / 2, error * error, is_at_edge ? f - l - 1 : l - f + 1, false};

  if (estimator == pixels::Estimator::centroid) {
    double moment = 0;
    double total = 0;
    for (const auto& [i, charge] : charges) {
      moment += charge * (edges[i] + edges[i + 1]) / 2;
      total += charge;
    }
    hit.position += pitch * moment / total;
    return hit;
  }
  hit.position += pitch * (edges[f + 1] + edges[l]) / 2;
  double width = std::abs(incidence.thickness * (incidence.origin_along - hit.position) / incidence.origin_above +
                          incidence.lorentz);
  hit.is_at_switch = l == f + 1 && std::abs(width / pitch - 1) < 1e-5;
  const bool is_plausible = l == f + 1 && width <= pitch;
  if (!is_plausible) width = pitch * (width_in_pitches(axis, f) + width_in_pitches(axis, l)) / 2;
  hit.position += width * (last_charge - first_charge) / (2 * (last_charge + first_charge));
  return hit;
}

/// Moves the first of the cells, and all that are connected to it, into a cluster.
template <class Cells>
Cells flood_from_first(Cells& cells) {
  Cells cluster;
  for (std::vector pending{cells.begin()->first}; !pending.empty();) {
    const auto [module, column, row] = pending.back();
    auto node = cells.extract(pending.back());
    pending.pop_back();
    if (node.empty()) continue;
    cluster.insert(std::move(node));
    for (int k = 0; k < 9; ++k) pending.push_back({module, column + k / 3 - 1, row + k % 3 - 1});
  }
  return cluster;
}

}  // namespace

PlainHitFinder::PlainHitFinder(const pixels::Parameters& parameters, const pixels::Conditions& conditions)
    : parameters_(parameters) {
  for (const pixels::Sensor& sensor : conditions.sensors) {
    designs_[sensor.sensor] = {sensor, {edges_in_pitches(sensor.u), edges_in_pitches(sensor.v)}};
  }
  for (const pixels::Module& module : conditions.modules) modules_[module.module] = module;
  for (const pixels::Gain& gain : conditions.gains) gains_[{gain.module, gain.column, gain.block}] = gain;
}

PlainHits PlainHitFinder::run(const PixelRows& event) const {
  PlainHits result{{}, std::vector(event.size(), -1)};
  Cells cells = calibrate(event, result);
  std::erase_if(cells, [&](const auto& entry) {
    const std::size_t rows = entry.second.rows.size();
    if (rows > 1) result.repeated += static_cast<int>(rows);
    return rows > 1 && parameters_.duplicates == pixels::Duplicates::drop;
  });
  while (!cells.empty()) {
    const Cells cluster = flood_from_first(cells);
    const PlainHit hit = locate(cluster);
    if (hit.charge < designs_.at(modules_.at(hit.module).sensor).sensor.cluster_charge_min) {
      ++result.cut_clusters;
      continue;
    }
    for (const auto& [place, cell] : cluster) {
      for (const int row : cell.rows) result.pixel_hit[row] = static_cast<int>(result.hits.size());
    }
    result.hits.push_back(hit);
  }
  return result;
}

PlainHitFinder::Cells PlainHitFinder::calibrate(const PixelRows& event, PlainHits& result) const {
  Cells cells;
  for (int number = 0; number < std::ssize(event); ++number) {
    const auto& [unused, id, row, column, adc] = event[number];
    const auto found = modules_.find(id);
    const pixels::Sensor* const sensor = found == modules_.end() ? nullptr : &designs_.at(found->second.sensor).sensor;
    if (sensor == nullptr || row < 0 || row >= sensor->u.pixels || column < 0 || column >= sensor->v.pixels ||
        adc < 0 || adc > 65535) {
      ++result.bad;
      continue;
    }
    const auto own = gains_.find({id, column, row / sensor->gain_rows.value_or(sensor->u.pixels)});
    const float gain = own == gains_.end() ? found->second.gain : own->second.gain;
    const float pedestal = own == gains_.end() ? found->second.pedestal : own->second.pedestal;
    if (gain == 0) {
      ++result.masked;
      continue;
    }
    const float electrons = pixel_electrons(*sensor, adc, gain, pedestal);
    if (electrons >= 65536) ++result.saturated;
    Cell& cell = cells[{id, column, row}];
    cell.charge +=
        static_cast<int>(std::fmin(std::fmax(electrons, static_cast<float>(sensor->pixel_charge_min)), 65535.0f));
    cell.rows.push_back(number);
  }
  return cells;
}

PlainHit PlainHitFinder::locate(const Cells& cluster) const {
  const pixels::Module& module = modules_.at(cluster.begin()->first[0]);
  const auto& [sensor, edges] = designs_.at(module.sensor);
  PlainHit hit{module.module, 0, {}, {}, {}};
  std::map<int, double> by_row;
  std::map<int, double> by_column;
  for (const auto& [place, cell] : cluster) {
    hit.charge += cell.charge;
    by_column[place[1]] += static_cast<double>(cell.charge);
    by_row[place[2]] += static_cast<double>(cell.charge);
  }
  const auto vector = [](const std::array<float, 3>& a) { return Eigen::Vector3d(a[0], a[1], a[2]); };
  const Eigen::Vector3d u = vector(module.u);
  const Eigen::Vector3d v = vector(module.v);
  const Eigen::Vector3d origin = vector(parameters_.origin) - vector(module.centre);
  const double above = origin.dot(u.cross(v));
  hit.u = locate_along(sensor.u, edges[0], by_row, parameters_.estimator,
                       {sensor.thickness, module.lorentz_u, origin.dot(u), above});
  hit.v = locate_along(sensor.v, edges[1], by_column, parameters_.estimator,
                       {sensor.thickness, module.lorentz_v, origin.dot(v), above});
  Eigen::Vector3d::Map(hit.position.data()) = vector(module.centre) + hit.u.position * u + hit.v.position * v;
  return hit;
}

}  // namespace kreco::reference
