// kreco tune, kreco info <app> and the time by step. No check depends on how long anything takes.

#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "kreco/apps/tuning/duel.hpp"
#include "kreco/core/io/memory_dataset.hpp"
#include "kreco/tests/support/sandbox.hpp"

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
    io::MemoryDataset memory("test");
    memory.append(table);
    return memory;
  };
  CHECK(dataset({NAN, 0}).has_same_bits(dataset({NAN, 0})));
  CHECK(!dataset({1, 0}).has_same_bits(dataset({1, -0.0f})));
  CHECK(!dataset({1, 0}).has_same_bits(dataset({1})));
}

TEST_CASE("A tuned configuration gives the same output, and keeps the user's keys", "[tuning]") {
  const std::string app = GENERATE("ecal", "clusters", "pixels", "candidates", "tracks", "vertices", "dedx");
  CAPTURE(app);
  const Sandbox sandbox;
  sandbox.write("my: #1/given.yaml",
                "input: in\nvertices: {pt_min: 0.9}\nlaunch: {cuda: {team_size: 64}}\n"
                "simulation: {events: 4, ecal: {readout_fraction: 0.01, regions: endcap}, tracks: {pileup: 5},\n"
                "  clusters: {pileup: 5}, pixels: {pileup: 2}, dedx: {tracks: 20, vertices: [2, 2, 2, 2, 2]}}\n");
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

}  // namespace
}  // namespace kreco::testing
