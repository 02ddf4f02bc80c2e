#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "kreco/tests/support/mpirun.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Simulates `in`, and runs the track fit and the vertex finder one by one into `apart`.
void fit_one_by_one(const Sandbox& sandbox) {
  sandbox.succeed("kreco simulate chain --events 5 --set simulation.tracks.pileup=3 --output in");
  sandbox.succeed("kreco-tracks --input in --output fitted && kreco-vertices --input fitted --output apart");
  sandbox.succeed("cp fitted/tracks.csv apart");
}

TEST_CASE("A chain gives the tables of its apps one by one, however the job is divided", "[chain]") {
  const Sandbox sandbox;
  fit_one_by_one(sandbox);
  for (const std::string flags : {"", "--set launch.batch_events=2", "--resume", "--events 0:9"}) {
    CAPTURE(flags);
    sandbox.succeed("kreco-chain --input in --output out " + flags);
    sandbox.succeed("kreco compare apart out");
  }
  sandbox.succeed("kreco-chain --input in --output out --set 'chain.keep=[track_vertex]'");
  CHECK(sandbox.read("out/track_vertex.csv") == sandbox.read("apart/track_vertex.csv"));
  CHECK_FALSE(sandbox.contents().contains("out/tracks.csv"));
}

TEST_CASE("Ranks divide a chain, and add up its counts", "[chain]") {
  const Sandbox sandbox;
  require_mpi(sandbox);
  fit_one_by_one(sandbox);
  sandbox.succeed("kreco-chain --input in --output out --report one.json");
  sandbox.succeed(mpirun(2) + "kreco-chain --input in --output out --report two.json");
  sandbox.succeed("kreco compare apart out");
  const auto one = nlohmann::json::parse(sandbox.read("one.json"));
  const auto two = nlohmann::json::parse(sandbox.read("two.json"));
  CHECK(one["counts"] == two["counts"]);
  CHECK(one["apps"]["vertices"]["items"] == two["apps"]["vertices"]["items"]);
}

TEST_CASE("An event that loses all its rows in one app keeps its place for the next", "[chain]") {
  const Sandbox sandbox;
  sandbox.write("c.yaml",
                "{chain: {apps: [ecal, clusters]}, ecal: {unknown_channels: skip}, clusters: {preset: ecal}}");
  sandbox.succeed("kreco simulate chain c.yaml --events 2 --set simulation.clusters.pileup=0 --output in");
  std::string frame = "77,4000000000";
  for (int entry = 0; entry < 20; ++entry) frame += entry < 10 ? ",200" : ",1";
  sandbox.edit("in/digis.csv", "\n2,", "\n" + frame + "\n2,");
  sandbox.succeed("kreco-ecal c.yaml --input in --output hits");
  sandbox.succeed("kreco-clusters c.yaml --input hits --conditions in --output apart && cp hits/rechits.csv apart");
  const Outcome chained = sandbox.run("kreco-chain c.yaml --input in --output out --report r.json");
  CHECK_THAT(chained.error, ContainsSubstring("warning: ecal: 1 of"));
  CHECK(figure(sandbox.read("r.json"), "events") == 3);
  sandbox.succeed("kreco compare apart out");
}

TEST_CASE("Apps with no table in common may have different events", "[chain]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/ecal_edge_cases", "ecal");
  sandbox.succeed("kreco simulate vertices --events 3 --output in && cp ecal/input/digis.csv in");
  sandbox.succeed("kreco-vertices --input in --output apart");
  sandbox.succeed("kreco-ecal ecal/config.yaml --input in --conditions ecal/conditions --output apart");
  for (const std::string flags : {"", "--resume"}) {
    sandbox.succeed(
        "kreco-chain ecal/config.yaml --set 'chain.apps=[vertices, ecal]' --input in --conditions ecal/conditions "
        "--output out " +
        flags);
    sandbox.succeed("kreco compare apart out");
  }
}

TEST_CASE("A chain that cannot work is refused before any event is read", "[chain]") {
  const Sandbox sandbox;
  sandbox.write("in/rechits.csv", "event,channel,energy\nnever read\n");
  sandbox.write("in/points.csv", "x,y\nnever read\n");
  sandbox.write("in/tracks.csv", "event,track,z0,z0_error,pt\nnever read\n");
  const auto [settings, message] = GENERATE(table<std::string, std::string>(
      {{"'chain.apps=[vertex]'", "chain.apps must list some of"},
       {"'chain.apps=[chain]'", "chain.apps must list some of"},
       {"'chain.apps=[]'", "chain.apps must list at least one"},
       {"'chain.apps=[vertices, vertices]'", "has vertices twice"},
       {"'chain.apps=[vertices, ecal]'", "digis.csv: no such table"},
       {"'chain.apps=[clusters, dedx]'",
        "table clusters, as clusters makes it: column track is missing, and dedx needs it"},
       {"'chain.apps=[vertices]' --set 'chain.keep=[tracks]'", "which no app makes"},
       {"'chain.apps=[dedx]' --set dedx.mode=fit", "needs all rows at once"}}));
  sandbox.refuse("kreco-chain --input in --output out --set " + settings, message);
}

TEST_CASE("No app takes a default field or beam spot for hits that were made with another", "[chain]") {
  const Sandbox sandbox;
  for (const std::string setting : {"field=2", "beam_spot=[0.1,0,0]"}) {
    const std::string key = setting.substr(0, setting.find('='));
    const std::string finder = " --set 'candidates." + setting + "'";
    const std::string fit = " --set 'tracks." + setting + "'";
    sandbox.succeed(fmt::format("kreco simulate candidates --events 1 --output hits{}{}", finder, fit));
    sandbox.refuse("kreco-candidates --input hits --output links", "candidates." + key + " must be given");
    sandbox.succeed("kreco-candidates --input hits --output links" + finder);
    sandbox.refuse("kreco-tracks --input links --conditions hits --output fits", "tracks." + key + " must be given");
    sandbox.succeed("kreco-tracks --input links --conditions hits --output fits" + fit);
  }
}

TEST_CASE("An ECAL's hits are not clustered with the HCAL's defaults", "[chain]") {
  const Sandbox sandbox;
  sandbox.succeed(
      "kreco simulate clusters --set clusters.preset=ecal --set simulation.clusters.digis=true --events 1 --output in"
      " && kreco-ecal --input in --output hits && mkdir own && cp in/channels.csv own");
  for (const std::string conditions : {"in", "own"}) {
    const std::string job = "kreco-clusters --input hits --output out --conditions " + conditions;
    sandbox.refuse(job, "clusters.preset must be given");
    sandbox.succeed(job + " --set clusters.preset=ecal");
  }
  sandbox.refuse("kreco-chain --set 'chain.apps=[ecal, clusters]' --input in --output both", "clusters.preset");
}

TEST_CASE("Pixel hits and energy losses are not validated against another simulation", "[chain]") {
  const Sandbox sandbox;
  for (const std::string app : {"pixels", "dedx"}) {
    const std::string simulate = "kreco simulate " + app + " --events 1 --force --set simulation.dedx.tracks=50";
    sandbox.succeed(fmt::format("{0} --seed 1 --output {1}_1 && {0} --seed 2 --output {1}_2", simulate, app));
    sandbox.succeed(fmt::format("kreco-{0} --input {0}_1 --output {0} && kreco validate {0} {0}_1 {0}", app));
    sandbox.refuse(fmt::format("kreco validate {0} {0}_2 {0}", app), "not the result of that input");
  }
}

TEST_CASE("A chain names kernels and counts with their app, and a bare name serves too", "[chain]") {
  const Sandbox sandbox;
  sandbox.succeed("kreco simulate chain --events 2 --set simulation.tracks.pileup=3 --output in");
  const std::string launch =
      " --set launch.kernels.split.scratch_level=1 --set launch.kernels.vertices.rank.scratch_level=1";
  sandbox.succeed("kreco-chain --input in --output out --report r.json" + launch);
  const auto report = nlohmann::json::parse(sandbox.read("r.json"));
  CHECK(report["kernels"]["vertices.split"]["scratch_level"] == 1);
  CHECK(report["kernels"]["vertices.rank"]["scratch_level"] == 1);
  CHECK(report["kernels"]["tracks.bin"]["scratch_level"] == 0);
  CHECK(report["items"] == report["apps"]["tracks"]["items"]);
  CHECK(report["counts"]["vertices.low_pt"] > 0);
  CHECK(report["counts"]["vertices.low_pt"] == report["apps"]["vertices"]["counts"]["low_pt"]);

  sandbox.succeed("kreco-vertices --input out --output alone --report r.json" + launch);
  CHECK(nlohmann::json::parse(sandbox.read("r.json"))["kernels"]["rank"]["scratch_level"] == 1);
}

TEST_CASE("A chain is tuned and validated like any app", "[chain]") {
  const Sandbox sandbox;
  fit_one_by_one(sandbox);
  CHECK_THAT(sandbox.succeed("kreco tune chain --input in --seconds 0.2 --output tuned.yaml"),
             ContainsSubstring("kernels.vertices.rank.scratch_level"));
  sandbox.succeed("kreco-chain tuned.yaml --input in --output out && kreco compare apart out");
  sandbox.succeed(
      "kreco validate chain in out --report chain.json && kreco validate vertices in out --report alone.json");
  const auto figures = nlohmann::json::parse(sandbox.read("chain.json"));
  CHECK(figures["vertices.efficiency"] == nlohmann::json::parse(sandbox.read("alone.json")).at("efficiency"));
  CHECK(figures.begin().key().starts_with("tracks."));
}

}  // namespace
}  // namespace kreco::testing
