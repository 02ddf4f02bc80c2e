// kreco tune, kreco info <app>, kreco scale and the time by step. No check depends on how long anything takes.

#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "kreco/apps/tuning/duel.hpp"
#include "kreco/apps/tuning/memory_dataset.hpp"
#include "kreco/tests/support/mpirun.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Of 500 duels on a machine that jitters by 5 %, stalls now and then, and doubles its speed as it warms up.
int wins_at_speed(double speed) {
  std::mt19937 random(1);
  std::normal_distribution jitter(1.0, 0.05);
  std::bernoulli_distribution stall(0.05);
  int wins = 0;
  for (int duel = 0; duel < 500; ++duel) {
    double coldness = 1;
    const auto time = [&] { return (1 + (coldness *= 0.98)) * jitter(random) * (stall(random) ? 3 : 1); };
    const auto rounds = [](std::size_t so_far) { return so_far < 30; };
    if (apps::run_duel(time, [&] { return time() / speed; }, rounds).challenger_wins()) ++wins;
  }
  return wins;
}

TEST_CASE("Noise does not pick the winner of a duel", "[tuning]") {
  CHECK(wins_at_speed(0.9) == 0);
  CHECK(wins_at_speed(1.0) <= 10);
  CHECK(wins_at_speed(1.2) >= 490);
  CHECK(!apps::Duel{std::vector(6, 2.0), std::vector(6, 1.0)}.challenger_wins());
  CHECK(apps::Duel{std::vector(7, 2.0), std::vector(7, 1.0)}.challenger_wins());
  CHECK(!apps::Duel{std::vector(50, 1.01), std::vector(50, 1.0)}.challenger_wins());
}

TEST_CASE("The tuner compares outputs bit by bit", "[tuning]") {
  const auto dataset = [](const std::vector<float>& values) {
    io::Table table({"t", {{"x", io::Type::float32}}});
    table.resize(values.size());
    std::ranges::copy(values, table.column<float>("x").begin());
    apps::MemoryDataset memory("test");
    memory.append(table);
    return memory;
  };
  CHECK(dataset({NAN, 0}).has_same_bits(dataset({NAN, 0})));
  CHECK(!dataset({1, 0}).has_same_bits(dataset({1, -0.0f})));
  CHECK(!dataset({1, 0}).has_same_bits(dataset({1})));
}

TEST_CASE("A tuned configuration gives the same output, and keeps the user's keys", "[tuning]") {
  const std::string app = GENERATE("ecal", "clusters", "tracks", "vertices", "dedx");
  CAPTURE(app);
  const Sandbox sandbox;
  sandbox.write("my: #1/given.yaml",
                "input: in\nvertices: {pt_min: 0.9}\nlaunch: {cuda: {team_size: 64}}\n"
                "simulation: {events: 4, ecal: {readout_fraction: 0.01, regions: endcap}, tracks: {pileup: 5},\n"
                "  clusters: {pileup: 5}, dedx: {tracks: 20, vertices: [2, 2, 2, 2, 2]}}\n");
  sandbox.succeed(fmt::format(
      "cd my* && kreco simulate {0} given.yaml --output in && kreco-{0} given.yaml --output ../plain", app));
  CHECK_THAT(sandbox.succeed("kreco tune " + app + " my*/given.yaml --seconds 0.5 --output tuned.yaml"),
             ContainsSubstring("batch_events") && ContainsSubstring(".scratch_level"));
  CHECK_THAT(sandbox.read("tuned.yaml"), ContainsSubstring("2 threads") && ContainsSubstring("team_size: 64"));
  sandbox.succeed("kreco-" + app + " tuned.yaml --output fast && kreco compare plain fast");
}

TEST_CASE("The tuner simulates its input if it is given none, and refuses what the app would", "[tuning]") {
  const Sandbox sandbox;
  CHECK_THAT(sandbox.succeed("kreco tune tracks --rows 5000 --seconds 0.2 --output tuned.yaml"),
             ContainsSubstring("simulated input"));
  sandbox.refuse("kreco tune tracks tuned.yaml --rows 1 --output tuned.yaml", "would overwrite the configuration");
  sandbox.refuse("kreco tune tracks --seconds 0 --output t.yaml", "--seconds must be above 0");
  sandbox.refuse("kreco tune tracks --set tracks.metod=riemann --output t.yaml", "tracks.method");
  sandbox.refuse("kreco tune dedx --set dedx.mode=fit --output t.yaml", "give --input");
  sandbox.write("in/tracks.csv", "event,track,z0,z0_error,pt\n");
  sandbox.refuse("kreco tune vertices --input in --output t.yaml", "no rows");
  sandbox.write("in/tracks.csv", "event,track,z0,z0_error,pt\n1,0,0,0.1,1\n1,0,0,0.1,1\n");
  sandbox.refuse("kreco tune vertices --input in --output t.yaml", "in/tracks.csv, row 2");
}

TEST_CASE("info lists an app's kernels with their ranges", "[tuning]") {
  const Sandbox sandbox;
  const std::string table = sandbox.succeed("kreco info vertices --set launch.kernels.split.team_size=2");
  CHECK_THAT(table, ContainsSubstring("cluster     1 to ") && ContainsSubstring(" (now 2)"));
  // A GPU's ranges depend on the card.
  if (table.find("(openmp,") != std::string::npos) CHECK_THAT(table, ContainsSubstring("split       1 to 2 (now 2)"));
}

TEST_CASE("The report's steps add up to the time of compute", "[tuning]") {
  const Sandbox sandbox;
  sandbox.succeed("kreco simulate vertices --events 5 --output in");
  CHECK_THAT(sandbox.succeed("kreco-vertices --input in --output out --steps --report report.json"),
             ContainsSubstring("step     rank"));
  const std::string report = sandbox.read("report.json");
  const std::string steps = report.substr(report.find("\"steps\": {") + 10);
  CHECK(figure(steps, "cluster") > 0);
  double sum = 0;
  for (std::size_t at = steps.find("\": "); at != std::string::npos; at = steps.find("\": ", at + 1)) {
    sum += std::stod(steps.substr(at + 3));
  }
  CHECK_THAT(sum, Catch::Matchers::WithinRel(figure(report, "compute_seconds"), 1e-9));
}

TEST_CASE("A study of a user's input leaves out the scans of the simulation", "[tuning]") {
  const Sandbox sandbox;
  sandbox.succeed("kreco simulate vertices --events 2 --output in");
  sandbox.write("s.yaml",
                "{input: in, study: {app: vertices, scans: {a: {vary: simulation.vertices.pileup, values: [1]}}}}");
  CHECK_THAT(sandbox.succeed("kreco scale s.yaml --output r"), ContainsSubstring("the study has an input"));
}

TEST_CASE("A study leaves out the points that its input or its launcher cannot serve", "[tuning]") {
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

TEST_CASE("A study runs each point, and resumes with the runs that are missing", "[tuning]") {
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

TEST_CASE("The shipped studies are accepted", "[tuning]") {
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
