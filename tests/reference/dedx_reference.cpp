#include "kreco/tests/reference/dedx_reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <Eigen/QR>

namespace kreco::reference {
namespace {

using simulation::SimulatedCluster;

bool is_positive(double value) { return std::isfinite(value) && value > 0; }

double product(const std::vector<int>& axes, const double* x) {
  return std::accumulate(axes.begin(), axes.end(), 1.0, [&](double so_far, int axis) { return so_far * x[axis]; });
}

double truncated_mean(std::vector<double> values, const dedx::Parameters& parameters) {
  std::ranges::sort(values);
  const auto lo = std::ssize(values) * parameters.truncate_low / 128;
  const auto hi = std::ssize(values) * parameters.truncate_high / 128;
  return hi > lo ? std::accumulate(values.begin() + lo, values.begin() + hi, 0.0) / static_cast<double>(hi - lo) : 0;
}

}  // namespace

std::vector<std::vector<int>> list_terms(const polynomials::Shape& shape) {
  std::vector<std::vector<int>> terms{{}};
  for (int axis = 0; axis < shape.dim; ++axis) {
    for (std::vector<int> term : std::vector(terms)) {
      while (std::ssize(term) < shape.degree) {
        term.push_back(axis);
        terms.push_back(term);
        if (shape.interaction_only) break;
      }
    }
  }
  std::ranges::sort(terms,
                    [](const auto& a, const auto& b) { return a.size() == b.size() ? a < b : a.size() < b.size(); });
  return terms;
}

PolynomialValue evaluate(const polynomials::Definition& definition, const std::vector<std::vector<int>>& terms,
                         std::span<const double> x) {
  std::vector<double> inside(x.begin(), x.end());
  std::size_t cell = 0;
  for (auto axis = std::ssize(definition.grid) - 1; axis >= 0; --axis) {
    const auto& [min, max, vertices] = definition.grid[axis];
    inside[axis] = std::clamp(x[axis], min, max);
    const int index = std::min(static_cast<int>((inside[axis] - min) / (max - min) * (vertices - 1)), vertices - 2);
    cell = cell * (vertices - 1) + index;
  }
  PolynomialValue result{0, 0};
  for (std::size_t k = 0; k < terms.size(); ++k) {
    const double term =
        definition.scale * definition.coefficients[cell * terms.size() + k] * product(terms[k], inside.data());
    result.value += term;
    result.magnitude += std::abs(term);
  }
  return result;
}

std::vector<double> least_squares(const polynomials::Shape& shape, const std::vector<double>& x,
                                  const std::vector<double>& y, const std::vector<double>& weight) {
  const std::vector<std::vector<int>> terms = list_terms(shape);
  Eigen::MatrixXd design(y.size(), terms.size());
  Eigen::VectorXd target(y.size());
  for (int point = 0; point < design.rows(); ++point) {
    const double root = std::sqrt(weight[point]);
    for (int k = 0; k < design.cols(); ++k) design(point, k) = root * product(terms[k], &x[point * shape.dim]);
    target(point) = root * y[point];
  }
  const Eigen::VectorXd solution = design.householderQr().solve(target);
  return {solution.begin(), solution.end()};
}

EnergyLossReference::EnergyLossReference(const dedx::Parameters& parameters, const dedx::Conditions& conditions)
    : parameters_(parameters),
      pads_(dedx::sector_count * dedx::pads_per_sector, {.threshold = parameters.default_threshold}),
      stacks_(dedx::sector_count * dedx::stack_count),
      topology_(conditions.topology) {
  for (const dedx::Pad& pad : conditions.pads) pads_[dedx::pad_number(pad.sector, pad.row, pad.pad)] = pad;
  for (const auto& stack : conditions.stack_corrections)
    stacks_[stack.sector * dedx::stack_count + stack.stack] = stack;
  for (const polynomials::Definition& definition : topology_) terms_.push_back(list_terms(definition.shape));
}

std::map<std::uint32_t, TrackLoss> EnergyLossReference::operator()(const std::vector<SimulatedCluster>& event) const {
  std::map<std::uint32_t, std::vector<SimulatedCluster>> by_track;
  for (const SimulatedCluster& cluster : event) by_track[cluster.track].push_back(cluster);
  std::map<std::uint32_t, TrackLoss> losses;
  for (const auto& [track, clusters] : by_track) losses[track] = average(clusters);
  return losses;
}

const dedx::Pad* EnergyLossReference::live_pad(const SimulatedCluster& cluster) const {
  if (!std::isfinite(cluster.pad)) return nullptr;
  const double nearest = std::clamp(std::floor(cluster.pad + 0.5), 0.0, dedx::pad_rows[cluster.row].pads - 1.0);
  const dedx::Pad& pad = pads_[dedx::pad_number(cluster.sector, cluster.row, static_cast<int>(nearest))];
  return is_positive(pad.gain) && is_positive(pad.residual_gain) ? &pad : nullptr;
}

auto EnergyLossReference::correct(const SimulatedCluster& cluster, const dedx::Pad& pad) const
    -> std::optional<Charges> {
  for (const float value : {cluster.snp, cluster.tgl, cluster.z, cluster.rel_time, cluster.q_tot, cluster.q_max}) {
    if (!std::isfinite(value)) return std::nullopt;
  }
  const dedx::PadRow& row = dedx::pad_rows[cluster.row];
  const double gain = std::min(pad.gain, parameters_.gain_max);
  const double residual_gain =
      std::clamp(pad.residual_gain, parameters_.residual_gain_min, parameters_.residual_gain_max);
  const double snp = cluster.snp;
  const double cos2 = 1 - std::min(snp * snp, 0.99);
  const double slope = std::abs(cluster.tgl) / std::sqrt(cos2);
  const double dip = std::min(std::abs(cluster.tgl), dedx::tgl_limits[row.stack]);
  const double offset = std::abs(cluster.pad - std::floor(cluster.pad + 0.5));
  const double raw_charge = cluster.q_tot * (parameters_.apply_gain ? 1 : gain);
  const dedx::StackCorrection& stack = stacks_[cluster.sector * dedx::stack_count + row.stack];

  Charges charges{cluster.q_tot, cluster.q_max};
  for (int q = 0; q < 2; ++q) {
    double topology = 1;
    if (parameters_.topology == dedx::Topology::path_length) topology = std::sqrt(slope * slope + 1 / cos2);
    if (parameters_.topology == dedx::Topology::polynomial) {
      const std::array<double, 5> x{std::abs(cluster.z), slope, std::abs(snp), q == 0 ? pad.threshold : offset,
                                    q == 0 ? raw_charge : cluster.rel_time};
      const int id = q * dedx::region_count + row.region;
      topology = evaluate(topology_[id], terms_[id], x).value;
    }
    const dedx::StackParameters& b = q == 0 ? stack.tot : stack.max;
    const double residual = b[0] + b[1] * dip + b[2] * std::pow(dip, 2) + b[3] * std::pow(dip, 3) +
                            b[4] * std::pow(dip, 4) + b[5] * snp + b[6] * snp * snp + b[7] * dip * snp;
    if (!is_positive(charges[q]) || !is_positive(topology) || !is_positive(residual)) return std::nullopt;
    charges[q] /= (parameters_.apply_gain ? gain : 1) * topology * residual * residual_gain;
  }
  return charges;
}

TrackLoss EnergyLossReference::average(const std::vector<SimulatedCluster>& clusters) const {
  TrackLoss loss;
  std::array<std::vector<Charges>, dedx::stack_count> by_stack;
  for (const SimulatedCluster& cluster : clusters) {
    const int stack = dedx::pad_rows[cluster.row].stack;
    const dedx::Pad* const pad = live_pad(cluster);
    if (pad == nullptr) continue;
    if (cluster.sub_threshold == 1) {
      loss.n_sub_threshold[stack] += static_cast<int>(parameters_.use_sub_threshold);
    } else if (const auto charges = correct(cluster, *pad)) {
      by_stack[stack].push_back(*charges);
      ++loss.n_clusters[stack];
    }
  }
  for (int q = 0; q < 2; ++q) {
    std::vector<double> all;
    for (int stack = 0; stack < dedx::stack_count; ++stack) {
      if (by_stack[stack].empty()) {
        loss.n_sub_threshold[stack] = 0;
        continue;
      }
      std::vector<double> values;
      for (const Charges& charges : by_stack[stack]) values.push_back(charges[q]);
      values.insert(values.end(), loss.n_sub_threshold[stack], std::ranges::min(values));
      loss.means[q][stack] = truncated_mean(values, parameters_);
      all.insert(all.end(), values.begin(), values.end());
    }
    loss.means[q].back() = truncated_mean(all, parameters_);
    loss.n_rejected = static_cast<int>(clusters.size() - all.size());
  }
  return loss;
}

}  // namespace kreco::reference
