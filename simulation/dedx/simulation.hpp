#pragma once

// Tracks through the ALICE TPC, and the charges that they leave. docs/dedx.md has the model.

#include <memory>

#include "kreco/core/io/records.hpp"
#include "kreco/dedx/conditions.hpp"
#include "kreco/simulation/simulator.hpp"

namespace kreco::simulation {

/// The `simulation.dedx:` section.
struct TpcSettings {
  int tracks = 1000;                         ///< in an event
  std::vector<int> vertices{6, 5, 5, 5, 5};  ///< of the polynomials' grids
  int degree = 3;
};

struct SimulatedCluster {
  std::uint64_t event = 0;
  std::uint32_t track = 0;
  int sector = 0;
  int row = 0;
  float pad = 0.0f;
  float q_tot = 0.0f;
  float q_max = 0.0f;
  float snp = 0.0f;
  float tgl = 0.0f;
  float z = 0.0f;
  float rel_time = 0.0f;
  int sub_threshold = 0;
};

struct TrueEnergyLoss {
  std::uint64_t event = 0;
  std::uint32_t track = 0;
  int pdg = 0;
  float p = 0.0f;  ///< GeV
  float dedx = 0.0f;
};

struct TpcEvent {
  std::vector<SimulatedCluster> clusters;
  std::vector<TrueEnergyLoss> tracks;
};

/// How a track crosses a row of pads: the first three coordinates of the topology correction.
struct RowCrossing {
  double abs_z;
  double slope;  ///< |dz/dx|
  double abs_snp;
};

/// The model's topology factors, over the pad's height.
double tot_topology(const RowCrossing& crossing, double threshold, double charge);
double max_topology(const RowCrossing& crossing, const dedx::Region& region, double pad_offset, double rel_time);

/// Every pad and stack, in order, and polynomials fitted to the model. Kokkos must be running.
dedx::Conditions simulate_tpc_conditions(const TpcSettings& settings, std::uint64_t seed);

/// `conditions` are those of simulate_tpc_conditions.
TpcEvent simulate_tpc_event(const TpcSettings& settings, const dedx::Conditions& conditions, std::uint64_t seed,
                            std::uint64_t event);

io::RecordLayout<SimulatedCluster> tpc_clusters_layout();
io::RecordLayout<TrueEnergyLoss> tpc_truth_layout();

std::unique_ptr<Simulator> make_tpc_simulator(io::Config& config, std::uint64_t seed);
Validation validate_tpc(const io::DatasetReader& truth, const io::DatasetReader& result, io::DatasetWriter* matches);

}  // namespace kreco::simulation
