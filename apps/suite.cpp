#include "kreco/apps/suite.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/apps/job/shared_settings.hpp"
#include "kreco/candidates/parameters.hpp"
#include "kreco/candidates/stage/stage.hpp"
#include "kreco/clusters/stage/stage.hpp"
#include "kreco/core/io/text.hpp"
#include "kreco/dedx/stage/stage.hpp"
#include "kreco/ecal/stage/stage.hpp"
#include "kreco/pixels/stage/stage.hpp"
#include "kreco/simulation/candidates/simulation.hpp"
#include "kreco/simulation/clusters/simulation.hpp"
#include "kreco/simulation/dedx/simulation.hpp"
#include "kreco/simulation/ecal/simulation.hpp"
#include "kreco/simulation/pixels/simulation.hpp"
#include "kreco/simulation/tracks/simulation.hpp"
#include "kreco/simulation/vertices/simulation.hpp"
#include "kreco/tracks/parameters.hpp"
#include "kreco/tracks/stage/stage.hpp"
#include "kreco/vertices/stage/stage.hpp"

namespace kreco::apps {

const std::vector<Algorithm>& suite() {
  static const std::vector<Algorithm> algorithms{
      {.name = "ecal",
       .purpose = "Crystal amplitudes, energies and times from ADC samples, by the CMS ECAL multifit.",
       .kernels = {ecal::kernel_names.begin(), ecal::kernel_names.end()},
       .make_stage = ecal::make_stage,
       .known_tables = ecal::known_tables,
       .make_simulator = simulation::make_ecal_simulator,
       .validated_table = "rechits",
       .validate = simulation::validate_ecal,
       .make_deriver = simulation::make_pulse_deriver},
      {.name = "clusters",
       .purpose = "Clusters from calorimeter hits, by CMS's particle-flow clustering.",
       .kernels = {clusters::kernel_names.begin(), clusters::kernel_names.end()},
       .make_stage = clusters::make_stage,
       .known_tables = clusters::known_tables,
       .make_simulator = simulation::make_cluster_simulator,
       .validated_table = "clusters",
       .validate = simulation::validate_clusters,
       .make_deriver = simulation::make_neighbour_deriver},
      {.name = "pixels",
       .purpose = "Hits from the fired pixels of a silicon detector, by the method of CMS's pixel tracking.",
       .kernels = {pixels::kernel_names.begin(), pixels::kernel_names.end()},
       .make_stage = pixels::make_stage,
       .known_tables = pixels::known_tables,
       .make_simulator = simulation::make_pixel_simulator,
       .validated_table = "hits",
       .validate = simulation::validate_pixels,
       .label_with_truth = simulation::label_pixel_hits},
      {.name = "candidates",
       .purpose = "Track candidates from pixel hits, by the cellular automaton of CMS's pixel tracking.",
       .kernels = {candidates::kernel_names.begin(), candidates::kernel_names.end()},
       .make_stage = candidates::make_stage,
       .known_tables = candidates::known_tables,
       .make_simulator = simulation::make_hit_simulator,
       .validated_table = "candidates",
       .validate = simulation::validate_candidates,
       .make_deriver = simulation::make_layer_deriver},
      {.name = "tracks",
       .purpose = "Helix parameters from the hits of track candidates, by the Broken Line or the Riemann fit.",
       .kernels = {tracks::kernel_names.begin(), tracks::kernel_names.end()},
       .make_stage = tracks::make_stage,
       .known_tables = tracks::known_tables,
       .make_simulator = simulation::make_track_simulator,
       .validated_table = "tracks",
       .validate = simulation::validate_tracks},
      {.name = "vertices",
       .purpose = "Primary vertices along z from tracks, by the method of the CMS pixel vertex finder.",
       .kernels = {vertices::kernel_names.begin(), vertices::kernel_names.end()},
       .make_stage = vertices::make_stage,
       .known_tables = vertices::known_tables,
       .make_simulator = simulation::make_vertex_simulator,
       .validated_table = "vertices",
       .validate = simulation::validate_vertices},
      {.name = "dedx",
       .purpose = "Energy loss of tracks in the ALICE TPC, and the evaluation and fit of piecewise polynomials.",
       .kernels = {dedx::kernel_names.begin(), dedx::kernel_names.end()},
       .make_stage = dedx::make_stage,
       .known_tables = dedx::known_tables,
       .make_simulator = simulation::make_tpc_simulator,
       .validated_table = "dedx",
       .validate = simulation::validate_tpc},
      {.name = "chain", .purpose = "The apps of chain.apps in one process, with nothing copied between them."},
  };
  return algorithms;
}

const Algorithm& algorithm_named(const std::string& name) {
  const auto found = std::ranges::find(suite(), name, &Algorithm::name);
  if (found == suite().end()) throw InputError("there is no app " + name);
  return *found;
}

Chain read_chain(const Algorithm& algorithm, io::Config& config) {
  std::vector<std::string> names{algorithm.name};
  std::vector<std::string> keep;
  if (algorithm.is_chain()) {
    names = {"tracks", "vertices"};
    config.read("chain.apps", names);
    config.read("chain.keep", keep);
  }
  const std::vector<std::string> valid = sections_of_others("chain");
  std::vector<Chain::Link> links;
  for (const std::string& name : names) {
    if (std::ranges::count(valid, name) == 0) {
      throw ParameterError("chain.apps",
                           fmt::format("must list some of {}, not {}", fmt::join(valid, ", "), io::quote(name)));
    }
    if (std::ranges::count(names, name) > 1) throw ParameterError("chain.apps", "has " + name + " twice");
    links.push_back({name, algorithm_named(name).make_stage(config)});
  }
  require_one_field_and_beam(names, config);
  return {std::move(links), keep, algorithm.is_chain(), check_of_defaults(names, config)};
}

io::Schema usual_schema(const std::string& table) {
  io::Schema usual{table, {}};
  for (const Algorithm& algorithm : suite()) {
    if (algorithm.is_chain()) continue;
    for (const io::Schema& known : algorithm.known_tables()) {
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

std::vector<std::string> sections_of_others(const Chain& chain) {
  std::vector<std::string> sections = sections_of_others(chain.names_apps() ? "chain" : "");
  for (const Chain::Link& link : chain.links()) std::erase(sections, link.app);
  return sections;
}

}  // namespace kreco::apps
