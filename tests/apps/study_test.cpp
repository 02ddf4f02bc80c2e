// kreco scale. No check depends on how long anything takes.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/tests/support/mpirun.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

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
  launcher: [sh, -c, 'echo There are not enough slots available in the system >&2; exit 1']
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
  const std::string first = sandbox.read("r/s.json");
  CHECK(figure(first.substr(first.find(R"("value": "100")")), "items") > 3 * figure(first, "items"));

  sandbox.succeed("kreco scale s.yaml --output r --resume --set study.repeats=2");
  const std::size_t list = first.find("\"compute_seconds\": [");
  CHECK_THAT(sandbox.read("r/s.json"), ContainsSubstring(first.substr(list, first.find(']', list) - list) + ", "));
  CHECK(figure(sandbox.read("r/s.json"), "runs") == 2);
  CHECK(sandbox.contents().size() == 4);

  const std::string again = "kreco scale s.yaml --output r ";
  sandbox.refuse(again + "--resume --set simulation.events=4", "not results of this study");
  sandbox.refuse(again + "--scan team", "no scan team");
  sandbox.refuse(again + "--set study.repeat=2", "study.repeats");
  sandbox.refuse(again + "--set study.scans.teams.vary=cores", "must be threads, ranks, events or a dotted key");
  sandbox.refuse(again + "--set study.scans.pileup.vary=vertices.esp", "vertices.eps");

  require_mpi(sandbox);
  sandbox.write("m.yaml",
                "simulation: {events: 2}\nstudy: {app: vertices, repeats: 1, scans: {s: {vary: ranks, values: [2]}}}");
  sandbox.succeed(mpi_environment + "kreco scale m.yaml --output r");
  CHECK(figure(sandbox.read("r/m.json"), "ranks") == 2);
}

TEST_CASE("The shipped studies are accepted", "[study]") {
  const Sandbox sandbox;
  sandbox.bring("configs/studies", "studies");
  sandbox.succeed(
      "kreco scale studies/* --output r --scan threads_strong --set study.scans.threads_strong.values=1 "
      "--set study.repeats=1 --set simulation.events=1 --set simulation.ecal.readout_fraction=0.001 "
      "--set 'simulation.dedx.vertices=[2, 2, 2, 2, 2]'");
  for (const std::string app : {"ecal", "clusters", "tracks", "vertices", "dedx"}) {
    CHECK(figure(sandbox.read("r/" + app + ".json"), "items_per_second") > 0);
  }
}

}  // namespace
}  // namespace kreco::testing
