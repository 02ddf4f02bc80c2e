// kreco-candidates, kreco derive, and the chain from hits to vertices through the finder.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

const std::string find_in_case =
    "kreco-candidates case/config.yaml --input case/input --conditions case/conditions --output out ";

TEST_CASE("kreco-candidates gives the expected candidates on the edge cases", "[candidates_app]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/candidates_edge_cases", "case");
  sandbox.refuse(find_in_case + "--set candidates.over_limit=fail",
                 "event 13 has more than 2000 triplets. Raise candidates.combinations_max");
  const Outcome outcome = sandbox.run(find_in_case + "--report report.json");
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.error, ContainsSubstring("2 of 17 events are over") && ContainsSubstring("hits are unusable"));
  CHECK(sandbox.succeed("cut -d, -f1-4 out/candidates.csv") == sandbox.read("case/expected/candidates.csv"));
  CHECK(sandbox.read("out/skipped_events.csv") == sandbox.read("case/expected/skipped_events.csv"));
  CHECK_THAT(sandbox.read("out/hits.csv"), StartsWith("event,hit,x,y,z,module,var_u,var_v\n"));
  const std::string report = sandbox.read("report.json");
  CHECK(figure(report, "items") == 565);
  CHECK(figure(report, "skipped_events") == 2);
  CHECK(figure(report, "unusable_hits") > 0);
}

TEST_CASE("kreco-candidates names the file and row of a fault", "[candidates_app]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/candidates_edge_cases", "case");
  sandbox.refuse("kreco-candidates --input case/input --output out", "--conditions");
  sandbox.refuse(find_in_case + "--set candidates.min_hits=2", "candidates.min_hits must be at least 3");
  sandbox.refuse(
      "kreco-chain --set 'chain.apps=[candidates, tracks]' --set tracks.field=2 --input case/input --output out",
      "tracks.field differs from candidates.field");
  sandbox.edit("case/input/hits.csv", "\n2,3,", "\n2,1,");
  sandbox.refuse(find_in_case, "hit 1 is repeated");
  sandbox.edit("case/conditions/layer_pairs.csv", "\n1,2,", "\n1,0,");
  sandbox.refuse(find_in_case, "layer_pairs.csv, row 4");
}

TEST_CASE("The Phase-1 chain finds the true tracks, and its apps one by one do the same", "[candidates_app]") {
  const Sandbox sandbox;
  sandbox.bring("configs", "configs");
  const std::string config = " configs/candidates_phase1.yaml ";
  sandbox.succeed("kreco simulate chain" + config + "--events 3 --output in");
  const Outcome chain = sandbox.run("kreco-chain" + config + "--input in --output out");
  REQUIRE(chain.status == 0);
  CHECK_THAT(chain.error, !ContainsSubstring("tracks"));
  sandbox.succeed("kreco validate chain in out --report figures.json");
  const std::string figures = sandbox.read("figures.json");
  INFO(figures);
  CHECK(figure(figures, "candidates.efficiency") > 0.98);
  CHECK(figure(figures, "candidates.fake") > 0.8);
  CHECK(figure(figures, "candidates.good_efficiency") > 0.97);
  CHECK(figure(figures, "candidates.good_fake") < 0.15);
  CHECK(figure(figures, "candidates.good_duplicate") < 0.005);
  CHECK(figure(figures, "tracks.z0_resolution") < 0.02);
  CHECK(figure(figures, "vertices.efficiency") > 0.7);

  sandbox.succeed("kreco-candidates" + config + "--input in --output found");
  sandbox.succeed("kreco-tracks" + config + "--input found --conditions in --output fit");
  CHECK((sandbox.read("fit/tracks.csv") == sandbox.read("out/tracks.csv")));
  sandbox.succeed("kreco validate candidates in found fit --report apart.json");
  CHECK(figure(sandbox.read("apart.json"), "good_fake") == figure(figures, "candidates.good_fake"));
  sandbox.refuse("kreco validate tracks in fit", "cannot be matched to the truth");
}

TEST_CASE("The chain from fired pixels finds the true tracks and vertices", "[candidates_app]") {
  const Sandbox sandbox;
  sandbox.bring("configs/chain_phase1.yaml", "chain.yaml");
  sandbox.succeed("kreco simulate chain chain.yaml --set simulation.pixels.pileup=15 --events 2 --output in");
  sandbox.succeed(
      "kreco-chain chain.yaml --input in --output out && kreco validate chain in out --report figures.json");
  const std::string figures = sandbox.read("figures.json");
  INFO(figures);
  CHECK(figure(figures, "candidates.good_efficiency") > 0.95);
  CHECK(figure(figures, "candidates.good_fake") < 0.05);
  CHECK(figure(figures, "vertices.efficiency") > 0.7);
}

TEST_CASE("By default the fit cleans a finder's candidates, and no others", "[candidates_app]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/candidates_edge_cases", "case");
  sandbox.succeed(find_in_case);
  const auto fit_header = [&] {
    sandbox.succeed("kreco-tracks --input out --conditions case/conditions --output fit");
    return sandbox.succeed("head -n 1 fit/tracks.csv");
  };
  CHECK_THAT(fit_header(), ContainsSubstring(",chi2_ndof,cleaned\n"));
  sandbox.write("out/candidates.csv", sandbox.read("case/expected/candidates.csv"));
  CHECK_THAT(fit_header(), ContainsSubstring(",chi2_ndof\n"));
}

TEST_CASE("Derived tables find the tracks of other events", "[candidates_app]") {
  const Sandbox sandbox;
  sandbox.write("few.yaml", "simulation: {tracks: {pileup: 20}, candidates: {background: 0}}\n");
  sandbox.succeed("kreco simulate candidates few.yaml --events 12 --output learn");
  sandbox.succeed("kreco derive candidates few.yaml --input learn --output tables");
  CHECK(sandbox.read("tables/modules.csv") == sandbox.read("learn/modules.csv"));
  sandbox.succeed("kreco simulate candidates few.yaml --events 2 --seed 2 --output in");
  sandbox.succeed("kreco-candidates --input in --conditions tables --output found");
  sandbox.succeed("kreco validate candidates in found --report figures.json");
  CHECK(figure(sandbox.read("figures.json"), "efficiency") > 0.97);
  sandbox.refuse("kreco derive candidates --set candidates.doublet_pt_min=200 --input learn --output none",
                 "Give more events");
  sandbox.refuse("kreco derive candidates --input learn --output learn", "input");
  sandbox.refuse("kreco derive tracks --input learn --output none", "no conditions that can be derived");
}

TEST_CASE("The tables in configs are those of the simulation", "[candidates_app]") {
  const std::string name = GENERATE("configs/candidates_phase1", "configs/candidates_phase2");
  const Sandbox sandbox;
  sandbox.bring(name, "tables");
  sandbox.bring(name + ".yaml", "config.yaml");
  sandbox.succeed("kreco simulate candidates config.yaml --set simulation.tracks.pileup=5 --events 1 --output in");
  sandbox.succeed(
      "kreco-candidates --input in --output own && cp tables/* in && kreco-candidates --input in --output given");
  CHECK(sandbox.read("own/candidates.csv").size() > 1000);
  CHECK((sandbox.read("own/candidates.csv") == sandbox.read("given/candidates.csv")));
}

}  // namespace
}  // namespace kreco::testing
