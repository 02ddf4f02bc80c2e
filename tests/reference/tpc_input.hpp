#pragma once

// Simulated TPC events as the Views that the estimator takes.

#include "kreco/dedx/data.hpp"
#include "kreco/simulation/dedx/simulation.hpp"
#include "kreco/tests/reference/device_input.hpp"

namespace kreco::reference {

using TpcEvents = std::vector<std::vector<simulation::SimulatedCluster>>;

inline TpcEvents simulate_tpc(const dedx::Conditions& conditions, int events, int tracks, std::uint64_t seed = 1) {
  TpcEvents all(events);
  for (int event = 0; event < events; ++event) {
    all[event] = simulation::simulate_tpc_event({.tracks = tracks}, conditions, seed, event).clusters;
  }
  return all;
}

inline dedx::Clusters to_device(const TpcEvents& events) {
  using Cluster = simulation::SimulatedCluster;
  std::vector<Cluster> rows;
  std::vector<int> offsets{0};
  for (const std::vector<Cluster>& event : events) {
    rows.insert(rows.end(), event.begin(), event.end());
    offsets.push_back(static_cast<int>(rows.size()));
  }
  const auto column = [&](auto member) { return column_of(rows, member); };
  return {copy_to_device<int>("offsets", offsets),
          column(&Cluster::track),
          column(&Cluster::sector),
          column(&Cluster::row),
          column(&Cluster::pad),
          column(&Cluster::q_tot),
          column(&Cluster::q_max),
          column(&Cluster::snp),
          column(&Cluster::tgl),
          column(&Cluster::z),
          column(&Cluster::rel_time),
          column(&Cluster::sub_threshold)};
}

}  // namespace kreco::reference
