#pragma once

#include <array>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "kreco/simulation/clusters/simulation.hpp"

namespace kreco::reference {

struct HitCluster {
  int seed_channel;
  int topo;
  double energy;
  std::array<double, 3> position;
  double time;
  std::map<int, double> fractions;  ///< by channel
};

/// Particle-flow clustering in double precision with no short cuts, written to be read beside docs/clusters.md.
class PlainClusterer {
 public:
  PlainClusterer(clusters::Parameters parameters, const clusters::Conditions& conditions);

  /// One event's clusters by seed channel. Its hits are not bad.
  /// A `nudge` of 1 or -1 moves the stop limit by 0.2 % plus 1e-7, which is what single precision can blur.
  [[nodiscard]] std::vector<HitCluster> run(std::span<const simulation::SimulatedHit> event, int nudge = 0) const;

  struct Cell {
    std::array<double, 3> position;
    clusters::Cuts cuts;
    std::vector<int> sides;
    std::vector<int> sides_and_corners;

    [[nodiscard]] const std::vector<int>& neighbours(int count) const { return count == 4 ? sides : sides_and_corners; }
  };

 private:
  clusters::Parameters parameters_;
  std::unordered_map<int, Cell> cells_;
};

}  // namespace kreco::reference
