// kreco score as a user runs it. tests/score has the workloads. No check depends on how long anything takes.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/apps/cli/json_text.hpp"
#include "kreco/apps/mpi/processors.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using apps::Json;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("A score has its workloads' rates, and the record of the machine", "[score]") {
  const Sandbox sandbox;
  const int copies = std::min(2, static_cast<int>(apps::allowed_processors().size()));
  sandbox.succeed("OMP_NUM_THREADS=1 kreco score --workload vertices --seconds 1e-9 --output a.json --copies " +
                  std::to_string(copies));
  const Json score = Json::parse(sandbox.read("a.json"));
  const Json& entry = score.at("workloads").at("vertices");
  CHECK(entry.at("correct") == true);
  CHECK(entry.at("events_per_second") > 0);
  CHECK(entry.at("passes") == copies);
  CHECK(entry.at("pass_events") > 2);
  CHECK(score.at("score").is_null());
  CHECK(score.at("machine").at("cores") >= 1);
  CHECK(score.at("build").at("commit").is_string());
  CHECK(score.at("run").at("threads") == 1);
  CHECK_THAT(sandbox.succeed("kreco score --compare a.json a.json"), ContainsSubstring("1.00x"));
}

TEST_CASE("A tuned file serves its own app's workloads, with its launch settings only", "[score]") {
  const Sandbox sandbox;
  sandbox.write("t.yaml", "{vertices: {pt_min: 5}, launch: {kernels: {split: {team_size: 1}}}}");
  sandbox.succeed("kreco tune vertices t.yaml --rows 100 --seconds 1e-3 --output tuned.yaml");
  const std::string command = "kreco score tuned.yaml --seconds 0 --workload ";
  CHECK_THAT(sandbox.succeed(command + "vertices"), ContainsSubstring("correct"));
  sandbox.edit("tuned.yaml", "batch_events: auto", "batch_events: -1");
  sandbox.refuse(command + "vertices", "tuned.yaml, line");
  sandbox.succeed(command + "tracks");
  sandbox.edit("tuned.yaml", "kreco-vertices", "kreco-chain");
  sandbox.refuse(command + "tracks", "tuned for a chain that is not among the workloads");
}

TEST_CASE("A score refuses bad arguments, and replaces only a score", "[score]") {
  const Sandbox sandbox;
  sandbox.refuse("kreco score --seconds nan", "--seconds");
  sandbox.refuse("kreco score --copies 100000", "each needs a processor");
  sandbox.refuse("kreco score --set vertices.eps=1", "the workloads are fixed");
  sandbox.refuse("kreco score --set launch.teamsize=1", "launch.team_size");
  const std::string command = "kreco score --seconds 0 --workload vertices --output notes.json";
  sandbox.write("notes.json", "{\"score\": 3}");
  sandbox.refuse(command, "was not made by kreco score");
  sandbox.succeed(command + " --force && " + command);
}

TEST_CASE("Scores are compared where both are correct and of one version", "[score]") {
  const Sandbox sandbox;
  const auto write = [&](const std::string& name, int version, double rate, bool correct) {
    const Json entries{{"ecal", {{"events_per_second", rate}, {"correct", true}}},
                       {"dedx", {{"events_per_second", 7 * rate * rate}, {"correct", correct}}}};
    sandbox.write(name, apps::json_text({{"score", nullptr},
                                         {"workloads_version", version},
                                         {"copies", 1},
                                         {"workloads", entries},
                                         {"machine", {{"card", "H100"}}},
                                         {"build", {{"backend", "cuda"}}}}));
  };
  write("a.json", 1, 10, true);
  write("b.json", 1, 30, false);
  write("c.json", 2, 10, true);
  sandbox.write("report.json", "{\"events\": 1}");
  CHECK_THAT(sandbox.succeed("kreco score --compare a.json b.json"),
             ContainsSubstring("3.00x") && ContainsSubstring("WRONG") && !ContainsSubstring("9.00x"));
  sandbox.refuse("kreco score --compare a.json c.json", "version 1, and c.json of version 2");
  sandbox.refuse("kreco score --compare a.json report.json", "not a JSON file that kreco score wrote");
  sandbox.refuse("kreco score --compare a.json absent.json", "No such file");
}

}  // namespace
}  // namespace kreco::testing
