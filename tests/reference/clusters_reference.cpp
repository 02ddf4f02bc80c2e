#include "kreco/tests/reference/clusters_reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <Eigen/Core>

namespace kreco::reference {
namespace {

using Position = Eigen::Vector3d;

struct KeptHit {
  const PlainClusterer::Cell* cell;
  double energy;
  double time;
  bool is_seed = false;

  [[nodiscard]] Position position() const { return Position(cell->position.data()); }
};

/// By channel.
using KeptHits = std::map<int, KeptHit>;

struct Shower {
  int seed;
  double energy;
  Position position;
  std::map<int, double> fractions;
};

void mark_seeds(const clusters::Parameters& parameters, KeptHits& hits) {
  for (auto& entry : hits) {
    const int channel = entry.first;
    KeptHit& hit = entry.second;
    const auto beats = [&](int other) {
      return !hits.contains(other) || std::pair(hit.energy, other) > std::pair(hits.at(other).energy, channel);
    };
    const double pt = hit.energy * hit.position().head<2>().norm() / hit.position().norm();
    hit.is_seed = hit.energy >= hit.cell->cuts.seed_threshold && pt >= hit.cell->cuts.seed_pt &&
                  std::ranges::all_of(hit.cell->neighbours(parameters.seed_neighbours), beats);
  }
}

/// Moves the lowest channel, and all that is connected to it, out of `hits`.
KeptHits extract_topo(const clusters::Parameters& parameters, KeptHits& hits) {
  KeptHits topo;
  for (std::vector<int> pending{hits.begin()->first}; !pending.empty();) {
    auto node = hits.extract(pending.back());
    pending.pop_back();
    if (!node) continue;
    std::ranges::copy(node.mapped().cell->neighbours(parameters.topo_neighbours), std::back_inserter(pending));
    topo.insert(std::move(node));
  }
  return topo;
}

void find_fractions(const clusters::Parameters& parameters, const KeptHits& topo, std::vector<Shower>& showers) {
  for (Shower& shower : showers) shower.fractions = {{shower.seed, 1.0}};
  Eigen::ArrayXd d2(showers.size());
  Eigen::ArrayXd weight(showers.size());
  for (const auto& [channel, hit] : topo) {
    if (hit.is_seed) continue;
    for (int c = 0; c < d2.size(); ++c) {
      d2[c] = ((hit.position() - showers[c].position) / parameters.shower_sigma).squaredNorm();
      weight[c] = showers[c].energy / hit.cell->cuts.threshold * std::exp(-d2[c] / 2);
    }
    const double total = weight.sum();
    if (total <= parameters.min_weight) continue;
    for (int c = 0; c < d2.size(); ++c) {
      if (d2[c] < 100 || weight[c] / total > 0.9999) showers[c].fractions[channel] = weight[c] / total;
    }
  }
}

void find_energy_and_position(const clusters::Parameters& parameters, const KeptHits& topo, bool is_lone,
                              Shower& shower) {
  const KeptHit& seed = topo.at(shower.seed);
  const std::vector<int>& around = seed.cell->neighbours(parameters.position_neighbours);
  Position moment = Position::Zero();
  double weights = 0;
  shower.energy = 0;
  for (const auto& [channel, fraction] : shower.fractions) {
    const KeptHit& hit = topo.at(channel);
    shower.energy += fraction * hit.energy;
    if (!is_lone && channel != shower.seed && std::ranges::count(around, channel) == 0) continue;
    const double weight = std::max(0.0, std::log(fraction * hit.energy / hit.cell->cuts.log_weight_scale));
    moment += weight * (hit.position() - seed.position());
    weights += weight;
  }
  shower.position = seed.position();
  if (weights > 0) shower.position += moment / weights;
}

double angle_between(const Position& a, const Position& b) {
  const auto eta = [](const Position& p) { return std::asinh(p.z() / p.head<2>().norm()); };
  const auto phi = [](const Position& p) { return std::atan2(p.y(), p.x()); };
  return std::hypot(eta(a) - eta(b), std::remainder(phi(a) - phi(b), 2 * std::numbers::pi));
}

std::vector<Shower> split_energy(const clusters::Parameters& parameters, const KeptHits& topo, int nudge) {
  std::vector<Shower> showers;
  for (const auto& [channel, hit] : topo) {
    if (hit.is_seed) showers.push_back({channel, hit.energy, hit.position(), {}});
  }
  const bool is_lone = showers.size() == 1;
  double limit = parameters.stop_tolerance * std::pow(std::max<double>(1, std::ssize(showers) - 1), 2);
  limit = std::max(0.0, limit + nudge * (0.002 * limit + 1e-7));
  for (int iteration = 0; iteration < parameters.max_iterations; ++iteration) {
    find_fractions(parameters, topo, showers);
    double largest_move = 0;
    for (Shower& shower : showers) {
      const Position before = shower.position;
      find_energy_and_position(parameters, topo, is_lone, shower);
      largest_move = std::max(largest_move, angle_between(before, shower.position));
    }
    if (largest_move <= limit) break;
  }
  for (Shower& shower : showers) {
    std::erase_if(shower.fractions, [&](const auto& entry) { return entry.second <= parameters.min_fraction; });
    find_energy_and_position(parameters, topo, is_lone, shower);
  }
  return showers;
}

double mean_time(const KeptHits& topo, const Shower& shower) {
  double moment = 0;
  double weights = 0;
  for (const auto& [channel, fraction] : shower.fractions) {
    const KeptHit& hit = topo.at(channel);
    if (!std::isfinite(hit.time) || hit.time <= clusters::no_time) continue;
    moment += fraction * hit.energy * hit.energy * hit.time;
    weights += fraction * hit.energy * hit.energy;
  }
  return weights > 0 ? moment / weights : clusters::no_time;
}

}  // namespace

PlainClusterer::PlainClusterer(clusters::Parameters parameters, const clusters::Conditions& conditions)
    : parameters_(std::move(parameters)) {
  std::unordered_map<std::int64_t, const clusters::Channel*> rows;
  for (const clusters::Channel& channel : conditions.channels) rows[channel.channel] = &channel;
  // 0 if the first slot that names `other` is a side, 1 if it is a corner, and 2 if there is none.
  const auto group_of = [](const clusters::Channel& row, std::int64_t other) {
    return (std::ranges::find(row.neighbours, other) - row.neighbours.begin()) / clusters::side_count;
  };
  for (const clusters::Channel& channel : conditions.channels) {
    Cell& cell = cells_[static_cast<int>(channel.channel)];
    cell = {{channel.x, channel.y, channel.z}, cuts_of(channel, conditions, parameters_), {}, {}};
    for (const std::int64_t other : channel.neighbours) {
      if (other == clusters::no_neighbour || other == channel.channel) continue;
      if (group_of(channel, other) != group_of(*rows.at(other), channel.channel)) continue;
      if (group_of(channel, other) == 0) cell.sides.push_back(static_cast<int>(other));
      cell.sides_and_corners.push_back(static_cast<int>(other));
    }
  }
}

std::vector<HitCluster> PlainClusterer::run(std::span<const simulation::SimulatedHit> event, int nudge) const {
  KeptHits hits;
  for (const simulation::SimulatedHit& hit : event) {
    const auto channel = static_cast<int>(hit.channel);
    const Cell& cell = cells_.at(channel);
    if (hit.energy >= cell.cuts.threshold) hits[channel] = {&cell, hit.energy, hit.time};
  }
  mark_seeds(parameters_, hits);
  std::vector<HitCluster> found;
  while (!hits.empty()) {
    const KeptHits topo = extract_topo(parameters_, hits);
    for (const Shower& shower : split_energy(parameters_, topo, nudge)) {
      const Position& p = shower.position;
      found.push_back({shower.seed,
                       topo.begin()->first,
                       shower.energy,
                       {p.x(), p.y(), p.z()},
                       mean_time(topo, shower),
                       shower.fractions});
    }
  }
  std::ranges::sort(found, {}, &HitCluster::seed_channel);
  return found;
}

}  // namespace kreco::reference
