#include "kreco/apps/suite.hpp"

#include <algorithm>

#include "kreco/clusters/stage/stage.hpp"
#include "kreco/dedx/stage/stage.hpp"
#include "kreco/ecal/stage/stage.hpp"
#include "kreco/simulation/clusters/simulation.hpp"
#include "kreco/simulation/dedx/simulation.hpp"
#include "kreco/simulation/ecal/simulation.hpp"
#include "kreco/simulation/tracks/simulation.hpp"
#include "kreco/simulation/vertices/simulation.hpp"
#include "kreco/tracks/stage/stage.hpp"
#include "kreco/vertices/stage/stage.hpp"

namespace kreco::apps {

const std::vector<Algorithm>& suite() {
  static const std::vector<Algorithm> algorithms{
      {.name = "ecal",
       .purpose = "Crystal amplitudes, energies and times from ADC samples, by the CMS ECAL multifit.",
       .item = "frame",
       .kernels = {ecal::kernel_names.begin(), ecal::kernel_names.end()},
       .make_stage = ecal::make_stage,
       .make_simulator = simulation::make_ecal_simulator,
       .validate = simulation::validate_ecal},
      {.name = "clusters",
       .purpose = "Clusters from calorimeter hits, by CMS's particle-flow clustering.",
       .item = "hit",
       .kernels = {clusters::kernel_names.begin(), clusters::kernel_names.end()},
       .make_stage = clusters::make_stage,
       .make_simulator = simulation::make_cluster_simulator,
       .validate = simulation::validate_clusters},
      {.name = "tracks",
       .purpose = "Helix parameters from the hits of track candidates, by the Broken Line or the Riemann fit.",
       .item = "track",
       .kernels = {tracks::kernel_names.begin(), tracks::kernel_names.end()},
       .make_stage = tracks::make_stage,
       .make_simulator = simulation::make_track_simulator,
       .validate = simulation::validate_tracks},
      {.name = "vertices",
       .purpose = "Primary vertices along z from tracks, by the method of the CMS pixel vertex finder.",
       .item = "track",
       .kernels = {vertices::kernel_names.begin(), vertices::kernel_names.end()},
       .make_stage = vertices::make_stage,
       .make_simulator = simulation::make_vertex_simulator,
       .validate = simulation::validate_vertices},
      {.name = "dedx",
       .purpose = "Energy loss of tracks in the ALICE TPC, and the evaluation and fit of piecewise polynomials.",
       .item = "cluster",
       .kernels = {dedx::kernel_names.begin(), dedx::kernel_names.end()},
       .make_stage = dedx::make_stage,
       .make_simulator = simulation::make_tpc_simulator,
       .validate = simulation::validate_tpc},
  };
  return algorithms;
}

const Algorithm& algorithm_named(const std::string& name) {
  const auto found = std::ranges::find(suite(), name, &Algorithm::name);
  if (found == suite().end()) throw InputError("there is no app " + name);
  return *found;
}

io::Schema usual_schema(const std::string& table) {
  io::Schema usual{table, {}};
  for (const Algorithm& algorithm : suite()) {
    const auto stage = algorithm.make_stage();
    std::vector<io::Schema> tables = stage->outputs();
    tables.push_back(stage->input());
    if (const auto companion = stage->companion()) tables.push_back(*companion);
    for (const io::Schema& other : stage->other_tables()) tables.push_back(other);
    for (const io::Schema& known : tables) {
      if (known.name == table) usual.fields.insert(usual.fields.end(), known.fields.begin(), known.fields.end());
    }
  }
  return usual;
}

std::vector<std::string> sections_of_others(const std::string& name, const std::string& parent) {
  std::vector<std::string> sections;
  for (const Algorithm& other : suite()) {
    if (other.name != name) sections.push_back(parent + other.name);
  }
  return sections;
}

}  // namespace kreco::apps
