// kreco scale. No check depends on how long anything takes.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/apps/cli/json_text.hpp"
#include "kreco/tests/support/mpirun.hpp"

namespace kreco::testing {
namespace {

using apps::Json;
using Catch::Matchers::ContainsSubstring;

Json points_in(const Sandbox& sandbox, const std::string& file) { return Json::parse(sandbox.read(file)).at("points"); }

TEST_CASE("A study of a user's input leaves out the scans of the simulation", "[study]") {
  const Sandbox sandbox;
  sandbox.succeed("kreco simulate vertices --events 2 --output in");
  sandbox.write("s.yaml",
                "{input: in, study: {app: vertices, scans: {a: {vary: simulation.vertices.pileup, values: [1]}}}}");
  CHECK_THAT(sandbox.succeed("kreco scale s.yaml --output r"), ContainsSubstring("the study has an input"));
}

TEST_CASE("A study leaves out the points that its input or its launcher cannot serve", "[study]") {
  const Sandbox sandbox;
  sandbox.succeed("kreco simulate vertices --events 3 --output in");
  sandbox.write("s.yaml", R"(input: in
simulation: {events: 2}
study:
  app: vertices
  repeats: 1
  launcher: [sh, -c, 'test $0 -le 2 && exec "$@"']
  scans:
    weak: {vary: threads, values: [1, 2], weak: true}
    ranks: {vary: ranks, values: [5000]}
)");
  CHECK_THAT(sandbox.succeed("kreco scale s.yaml --output r --scan weak"),
             ContainsSubstring("2  the input has only 3 events"));
  CHECK_THAT(sandbox.read("r/s.csv"), ContainsSubstring(",weak,1,") && !ContainsSubstring(",weak,2,"));
  require_mpi(sandbox);
  CHECK_THAT(sandbox.succeed("kreco scale s.yaml --output r --scan ranks"),
             ContainsSubstring("5000  not valid here: the launcher has too few slots"));
  sandbox.refuse("kreco scale s.yaml --output r --scan ranks --set study.scans.ranks.values=2", "MPI joined 1");
  const Outcome broken = sandbox.run("kreco scale s.yaml --output r --scan ranks --set study.launcher=false");
  CHECK(broken.status == 1);
  CHECK_THAT(broken.error, ContainsSubstring("scan ranks failed at ranks = 5000"));
}

TEST_CASE("A study runs each point, and resumes with the runs that are missing", "[study]") {
  const Sandbox sandbox;
  sandbox.write("s.yaml", R"(simulation: {events: 3, vertices: {pileup: 2}}
study:
  app: vertices
  repeats: 1
  scans:
    'weak, "too"': {vary: threads, values: [1, 2], weak: true}
    pileup: {vary: simulation.vertices.pileup, values: [1, 100]}
    teams: {vary: launch.team_size, values: [1, 2048]}
)");
  CHECK_THAT(sandbox.succeed("kreco scale s.yaml --output r"),
             ContainsSubstring("efficiency") && ContainsSubstring("2048  not valid here"));
  CHECK_THAT(sandbox.read("r/s.csv"), ContainsSubstring(R"("weak, ""too""",threads,weak,2,2,1,6,)"));
  const Json first = points_in(sandbox, "r/s.json");
  CHECK(first.at(1).at("value") == "100");
  CHECK(first.at(1).at("items") > 3 * first.at(0).at("items").get<int>());

  sandbox.succeed("kreco scale s.yaml --output r --resume --set study.repeats=2");
  CHECK(points_in(sandbox, "r/s.json").at(0).at("compute_seconds").at(0) == first.at(0).at("compute_seconds").at(0));
  CHECK(figure(sandbox.read("r/s.json"), "runs") == 2);
  CHECK(sandbox.contents().size() == 4);

  const std::string again = "kreco scale s.yaml --output r ";
  sandbox.refuse(again + "--resume --set simulation.events=4", "not results of this study");
  sandbox.refuse(again + "--scan team", "no scan team");
  sandbox.refuse(again + "--set study.repeat=2", "study.repeats");
  sandbox.refuse(again + "--set study.scans.teams.vary=cores", "must be threads, ranks, events or a dotted key");
  sandbox.refuse(again + "--set study.scans.pileup.vary=vertices.esp", "vertices.eps");
  sandbox.refuse(again + "--scan teams --set study.scans.teams.values=many", "must be auto or a whole number");

  require_mpi(sandbox);
  sandbox.write("m.yaml",
                "simulation: {events: 2}\nstudy: {app: vertices, repeats: 1, scans: {s: {vary: ranks, values: [2]}}}");
  sandbox.succeed(mpi_environment + "kreco scale m.yaml --output r");
  CHECK(figure(sandbox.read("r/m.json"), "ranks") == 2);
}

TEST_CASE("A study repeats a point for a given time, and records the machine", "[study]") {
  const Sandbox sandbox;
  sandbox.write("s.yaml", "study: {app: vertices, repeats: 1, scans: {s: {vary: events, values: [2]}}}");
  sandbox.succeed("kreco scale s.yaml --output r");
  const double first = points_in(sandbox, "r/s.json").at(0).at("total_seconds").at(0);
  sandbox.succeed("kreco scale s.yaml --output r --resume --seconds " + Json(first * 1.001).dump());
  const Json results = Json::parse(sandbox.read("r/s.json"));
  CHECK(results.at("points").at(0).at("runs") == 2);
  CHECK(results.at("points").at(0).at("run").at("threads") == 1);
  CHECK(results.at("machine").at("cores") >= 1);
  CHECK(results.at("build").at("compiler").is_string());
  sandbox.refuse("kreco scale s.yaml --output r --seconds -1", "study.seconds");
}

TEST_CASE("A study's results hold no absolute path, and still tell its inputs apart", "[study]") {
  const Sandbox sandbox;
  sandbox.succeed("kreco simulate vertices --events 2 --output a/in && mkdir b && cp -r a/in b");
  sandbox.write("s.yaml", "{input: a/in, study: {app: vertices, repeats: 1, scans: {s: {vary: events, values: [2]}}}}");
  const std::string study = "kreco scale s.yaml --output r --set \"study.launcher=[mpirun, --hostfile=$PWD/hosts]\" ";
  sandbox.succeed(study);
  CHECK_THAT(sandbox.read("r/s.json") + sandbox.read("r/s.csv"), !ContainsSubstring("kreco-test-"));
  sandbox.succeed(study + "--resume");
  sandbox.refuse(study + "--resume --set input=b/in", "not results of this study");
  sandbox.write("r/s.json", "{\"study\": ");
  sandbox.refuse(study + "--resume", "not results of this study");
}

TEST_CASE("A study resumes from results that name its input by the whole path", "[study]") {
  const Sandbox sandbox;
  sandbox.succeed("kreco simulate vertices --events 2 --output in");
  sandbox.write("s.yaml", "{input: in, study: {app: vertices, repeats: 1, scans: {s: {vary: events, values: [2]}}}}");
  sandbox.write("r/s.json", R"({
  "app": "vertices", "version": "0.1.0", "backend": "openmp", "device": "any",
  "study": "input: INPUT\u000astudy:\u000a  app: vertices\u000a  repeats: any\u000a  scans:\u000a    s:\u000a      values: [2]\u000a      vary: events\u000a",
  "points": [
    {"scan": "s", "value": "2", "threads": 1, "ranks": 1, "events": 2, "items": 50, "efficiency": null,
     "compute_seconds": [1e-05], "total_seconds": [7]}
  ]
})");
  sandbox.edit("r/s.json", "INPUT", std::filesystem::canonical(sandbox / "in"));
  sandbox.succeed("kreco scale s.yaml --output r --resume");
  CHECK(points_in(sandbox, "r/s.json").at(0).at("total_seconds") == Json::array({7}));
}

TEST_CASE("A study's CSV keeps names as text in a spreadsheet, and numbers as numbers", "[study]") {
  const Sandbox sandbox;
  sandbox.write("s.yaml", R"(simulation: {events: 1, vertices: {pileup: 2}}
study:
  app: vertices
  repeats: 1
  scans:
    "=1+1": {vary: events, values: [1]}
    "@a;b": {vary: vertices.pt_min, values: ["+0.5"]}
)");
  sandbox.succeed("kreco scale s.yaml --output r");
  CHECK_THAT(sandbox.read("r/s.csv"),
             ContainsSubstring(",'=1+1,events,") && ContainsSubstring(R"(,"'@a;b",vertices.pt_min,,+0.5,)"));
  CHECK(points_in(sandbox, "r/s.json").at(0).at("scan") == "=1+1");
}

TEST_CASE("A study does not replace a dataset's table of its name", "[study]") {
  const Sandbox sandbox;
  sandbox.write("data/vertices.csv", "event,z\n1,0.5\n");
  sandbox.write("vertices.yaml", "study: {app: vertices, repeats: 1, scans: {s: {vary: events, values: [1]}}}");
  sandbox.refuse("kreco scale vertices.yaml --output data", "--force");
  CHECK(sandbox.read("data/vertices.csv") == "event,z\n1,0.5\n");
  sandbox.succeed("kreco scale vertices.yaml --output data --force && kreco scale vertices.yaml --output data");
}

TEST_CASE("A study of a chain varies the keys and kernels of any of its apps", "[study]") {
  const Sandbox sandbox;
  sandbox.write("s.yaml", R"(chain: {apps: [tracks, vertices]}
simulation: {events: 2, tracks: {pileup: 2}}
study:
  app: chain
  repeats: 1
  scans:
    cut: {vary: vertices.pt_min, values: [1]}
    teams: {vary: launch.kernels.vertices.split.team_size, values: [1, 2048]}
)");
  CHECK_THAT(sandbox.succeed("kreco scale s.yaml --output r"),
             ContainsSubstring("2048  not valid here: launch.kernels.vertices.split.team_size"));
  const Json points = points_in(sandbox, "r/s.json");
  REQUIRE(points.size() == 2);
  sandbox.succeed(
      "kreco simulate chain s.yaml --output in && kreco-chain s.yaml --input in --output out --report report");
  CHECK(points.at(1).at("items") == Json::parse(sandbox.read("report")).at("items"));
}

TEST_CASE("The shipped studies are accepted", "[study]") {
  const Sandbox sandbox;
  sandbox.bring("configs/studies", "studies");
  sandbox.succeed(
      "kreco scale studies/* --output r --scan threads_strong --set study.scans.threads_strong.values=1 "
      "--set study.repeats=1 --set simulation.events=1 --set simulation.ecal.readout_fraction=0.001 "
      "--set 'simulation.dedx.vertices=[2, 2, 2, 2, 2]'");
  for (const std::string app : {"ecal", "clusters", "candidates", "tracks", "vertices", "dedx", "chain"}) {
    CHECK(figure(sandbox.read("r/" + app + ".json"), "items_per_second") > 0);
  }
}

}  // namespace
}  // namespace kreco::testing
