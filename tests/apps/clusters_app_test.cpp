// kreco-clusters, alone and after kreco-ecal.

#include <algorithm>
#include <array>
#include <cmath>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/io/dataset.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr const char* cluster_them = "kreco-clusters --input in --output out ";

/// Channels 7 and 8 are neighbours, and 9 lies at depth 2 of the endcap.
void write_three_cells(const Sandbox& sandbox, const std::string& rechits = "event,channel,energy\n1,7,2\n") {
  sandbox.write("in/rechits.csv", rechits);
  sandbox.write("in/channels.csv",
                "channel,layer,depth,x,y,z,neighbours_0,neighbours_1,neighbours_2,neighbours_3,neighbours_4,"
                "neighbours_5,neighbours_6,neighbours_7,spare\n"
                "7,0,1,180,0,0,8,-1,-1,-1,-1,-1,-1,-1,1\n"
                "8,0,1,180,15,0,7,-1,-1,-1,-1,-1,-1,-1,1.5\n"
                "9,1,2,0,90,400,-1,-1,-1,-1,-1,-1,-1,-1,3\n");
}

std::vector<float> read_reals(const io::Path& dataset, const std::string& table, const std::string& column) {
  const io::Table rows = io::open_dataset(dataset)->read_all({table, {{column, io::Type::float32}}});
  return {rows.column<float>(column).begin(), rows.column<float>(column).end()};
}

TEST_CASE("kreco-clusters gives CMSSW's clusters on the edge cases", "[clusters_app]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/clusters_edge_cases", "case");
  const Outcome outcome =
      sandbox.run("kreco-clusters case/config.yaml --input case/input --conditions case/conditions --output out");
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.error, ContainsSubstring("6 of 614 hits are skipped"));
  sandbox.succeed(
      "kreco compare case/expected out --tolerance energy=0,2e-4 --tolerance x=5e-3 --tolerance y=5e-3 "
      "--tolerance z=5e-3 --tolerance eta=1e-4 --tolerance phi=1e-4 --tolerance fraction=0,1e-2");
}

TEST_CASE("Input with no cluster gives both tables, empty", "[clusters_app]") {
  const Sandbox sandbox;
  for (const std::string rows : {"", "1,7,0.1\n", "1,7,0.5\n"}) {
    write_three_cells(sandbox, "event,channel,energy\n" + rows);
    sandbox.succeed(cluster_them);
    CHECK(sandbox.read("out/clusters.csv") == "event,cluster,seed_channel,topo,energy,x,y,z,eta,phi,n_hits\n");
    CHECK(sandbox.read("out/fractions.csv") == "event,cluster,channel,fraction\n");
  }
}

TEST_CASE("A hit with no measured time does not enter its cluster's", "[clusters_app]") {
  const Sandbox sandbox;
  write_three_cells(sandbox,
                    "event,channel,energy,time,time_error\n"
                    "1,7,2,1,0.5\n1,8,1,6,0.5\n"
                    "2,7,2,0,-1\n2,8,1,6,0.5\n"
                    "3,7,2,nan,0.5\n3,8,1,6,0\n"
                    "4,7,2,inf,0.5\n4,8,1,-1000,0.5\n");
  sandbox.succeed(cluster_them);
  CHECK(read_reals(sandbox / "out", "clusters", "time") == std::vector<float>{2, 6, 6, -999});
}

TEST_CASE("A key overrides one value of a preset, and a column overrides a key", "[clusters_app]") {
  const Sandbox sandbox;
  write_three_cells(sandbox, "event,channel,energy\n1,7,2\n1,8,1\n1,9,1\n");
  const auto energies = [&](const std::string& flags) {
    sandbox.succeed(cluster_them + flags);
    return read_reals(sandbox / "out", "clusters", "energy");
  };
  CHECK(energies("") == std::vector<float>{3, 1});
  CHECK(energies("--set clusters.barrel.threshold=1.5") == std::vector<float>{2, 1});
  CHECK_THAT(sandbox.read("out/metadata.yaml"), ContainsSubstring("seed_threshold: [0.6, 0.5, 0.5, 0.5]"));
  CHECK(energies("--set clusters.endcap.seed_pt=[0,0.22]") == std::vector<float>{3});
  sandbox.edit("in/channels.csv", "spare", "seed_threshold");
  CHECK(energies("--set clusters.endcap.seed_threshold=[0]") == std::vector<float>{3});
  sandbox.edit("in/channels.csv", "seed_threshold", "threshold");
  CHECK(energies("--set clusters.endcap.threshold=[0.1]") == std::vector<float>{2});
}

TEST_CASE("kreco-clusters refuses bad settings", "[clusters_app]") {
  const Sandbox sandbox;
  write_three_cells(sandbox);
  for (const auto& [setting, message] : std::vector<std::pair<std::string, std::string>>{
           {"shower_sigmas=1", "clusters.shower_sigmas"},
           {"preset=hf", "clusters.preset must be one of"},
           {"endcap.threshold=[0.1]", "clusters.endcap.threshold is too short: channel 9 has depth 2"},
           {"endcap.seed_threshold=[0.1]", "clusters.endcap.seed_threshold is too short"},
           {"barrel.seed_pt=[]", "clusters.barrel.seed_pt is too short"},
           {"barrel.threshold=0", "clusters.barrel.threshold"},
           {"endcap.threshold=[1,-1]", "clusters.endcap.threshold"},
           {"shower_sigma=0", "clusters.shower_sigma"},
           {"min_weight=1e-26", "clusters.min_weight"},
           {"barrel.seed_threshold=-1", "clusters.barrel.seed_threshold"},
           {"endcap.seed_pt=-1", "clusters.endcap.seed_pt"},
           {"barrel.log_weight_scale=-1", "clusters.barrel.log_weight_scale"},
           {"stop_tolerance=-1", "clusters.stop_tolerance"},
           {"min_fraction=-1", "clusters.min_fraction"},
           {"shower_sigma=.inf", "clusters.shower_sigma"},
           {"barrel.threshold=[nan]", "clusters.barrel.threshold"},
           {"max_iterations=0", "clusters.max_iterations"},
           {"min_fraction=1", "clusters.min_fraction must be below 1"},
           {"seed_neighbours=6", "clusters.seed_neighbours must be 4 or 8"},
           {"topo_neighbours=0", "clusters.topo_neighbours must be 4 or 8"},
           {"position_neighbours=9", "clusters.position_neighbours must be 4 or 8"}}) {
    sandbox.refuse(cluster_them + ("--set 'clusters." + setting + "'"), message);
  }
  sandbox.refuse("kreco simulate clusters --set simulation.clusters.digis=true --output out",
                 "clusters.preset to be ecal");
}

TEST_CASE("kreco-clusters refuses bad channels", "[clusters_app]") {
  const Sandbox sandbox;
  for (const auto& [from, to, message] : std::vector<std::array<std::string, 3>>{
           {"9,1,2", "8,1,2", "channel 8 is repeated"},
           {"9,1,2", "-9,1,2", "channel -9 is not from 0"},
           {"400,-1", "400,6", "channel 9 has the neighbour 6"},
           {"400,-1", "400,-2", "channel 9 has the neighbour -2"},
           {"9,1,2", "9,2,2", "channel 9 has 2, but it must be 0 (barrel) or 1"},
           {"9,1,2", "9,1,0", "channel 9 has 0, but it must be at least 1"},
           {"90,400", "90,inf", "channel 9 has inf"},
           {"neighbours_3", "neighbour3", "column neighbours_3 is missing"},
           {"spare\n7,0,1,180,0,0,8,-1,-1,-1,-1,-1,-1,-1,1", "threshold\n7,0,1,180,0,0,8,-1,-1,-1,-1,-1,-1,-1,0",
            "channel 7 has 0"},
           {"spare\n7,0,1,180,0,0,8,-1,-1,-1,-1,-1,-1,-1,1", "seed_threshold\n7,0,1,180,0,0,8,-1,-1,-1,-1,-1,-1,-1,nan",
            "channel 7 has nan"}}) {
    write_three_cells(sandbox);
    sandbox.edit("in/channels.csv", from, to);
    sandbox.refuse(cluster_them, message);
  }
  std::filesystem::remove(sandbox / "in/channels.csv");
  sandbox.refuse(cluster_them, "--conditions");
}

TEST_CASE("kreco-clusters names a bad hit, or skips it", "[clusters_app]") {
  const Sandbox sandbox;
  for (const auto& [row, message] :
       std::vector<std::pair<std::string, std::string>>{{"0,1", "channel 0 is not in the conditions"},
                                                        {"-1,1", "channel -1 is not in the conditions"},
                                                        {"4294967304,1", "channel 4294967304 is not in the conditions"},
                                                        {"8,nan", "channel 8 has nan GeV"},
                                                        {"8,-inf", "channel 8 has -inf GeV"},
                                                        {"8,1.5e6", "channel 8 has 1500000 GeV"},
                                                        {"7,0.01", "channel 7 comes twice"}}) {
    write_three_cells(sandbox, "event,channel,energy\n5,7,1\n42,7,2\n42," + row + "\n");
    sandbox.refuse(cluster_them, "in event 42, " + message);
  }
  const Outcome skipping = sandbox.run(cluster_them + std::string("--set clusters.bad_hits=skip"));
  CHECK_THAT(skipping.error, ContainsSubstring("1 of 3 hits are skipped"));
  CHECK(read_reals(sandbox / "out", "clusters", "energy") == std::vector<float>{1, 2});
}

TEST_CASE("Simulated HCAL showers are found, with the same bits for any threads, teams and batches", "[clusters_app]") {
  const Sandbox sandbox;
  sandbox.succeed(
      "kreco simulate clusters --events 3 --output in && kreco-clusters --input in --output one "
      "--kokkos-num-threads=1");
  sandbox.succeed(
      cluster_them +
      std::string("--kokkos-num-threads=2 --set launch.batch_events=2 --set launch.kernels.connect.team_size=2"));
  sandbox.succeed("kreco compare one out && kreco validate clusters in out --report figures.json");
  CHECK(read_reals(sandbox / "in", "channels", "x").size() == 15'840);
  const std::string figures = sandbox.read("figures.json");
  CHECK(figure(figures, "high_efficiency") > 0.7);
  CHECK(std::abs(figure(figures, "high_response") - 1) < 0.3);
  CHECK(figure(figures, "high_eta_rms") < 0.087);  // the smallest cell

  sandbox.succeed("kreco simulate clusters --events 3 --seed 2 --output other");
  sandbox.refuse("kreco validate clusters other out", "this is not the result of that input");
}

TEST_CASE("kreco-ecal feeds kreco-clusters, from one channels table", "[clusters_app]") {
  const Sandbox sandbox;
  sandbox.bring("configs", "configs");
  const std::string config = " configs/clusters_ecal_chain.yaml ";
  const std::string digis = io::hdf5_is_built() ? "digis.h5" : "digis";
  sandbox.succeed("kreco simulate clusters" + config + "--events 1 --set simulation.clusters.pileup=0 --output " +
                  digis);
  sandbox.succeed("kreco-ecal" + config + "--output hits --input " + digis);
  sandbox.succeed("kreco-clusters" + config + "--input hits --output out --conditions " + digis);
  sandbox.succeed("kreco validate clusters " + digis + " out --report figures.json");
  const std::string figures = sandbox.read("figures.json");
  CHECK(figure(figures, "high_efficiency") > 0.8);
  CHECK(std::abs(figure(figures, "high_response") - 1) < 0.1);
  CHECK(figure(figures, "high_phi_rms") < 0.005);

  // With no time measured, kreco-ecal still writes a number, and marks it by its error.
  const std::vector<float> times = read_reals(sandbox / "out", "clusters", "time");
  CHECK(std::ranges::count_if(times, [](float time) { return std::abs(time) < 5; }) > 20);
  sandbox.succeed("kreco-ecal" + config + "--output hits --set ecal.time_method=none --input " + digis);
  sandbox.succeed("kreco-clusters" + config + "--input hits --output out --conditions " + digis);
  CHECK(read_reals(sandbox / "out", "clusters", "time") == std::vector(times.size(), -999.0f));
}

}  // namespace
}  // namespace kreco::testing
