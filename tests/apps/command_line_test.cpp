// What all the programs' command lines have in common: error reports, printing, inputs and launchers.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/apps/cli/json_text.hpp"
#include "kreco/tests/support/mpirun.hpp"

namespace kreco::testing {
namespace {

using apps::Json;
using Catch::Matchers::ContainsSubstring;

/// The input of kreco-vertices for one event with one vertex.
std::string tracks_of_event(int event) {
  std::string table = "event,track,z0,z0_error,pt\n";
  for (const char* const track : {"0,0.499", "1,0.5", "2,0.501"}) {
    table += std::to_string(event) + "," + track + ",0.003,2\n";
  }
  return table;
}

/// The report of a command that must end with `status`.
Json error_report_of(const Sandbox& sandbox, const std::string& command, int status) {
  const Outcome outcome = sandbox.run(command + " --error-report error.json");
  INFO(command << '\n' << outcome.error);
  REQUIRE(outcome.status == status);
  Json report = Json::parse(sandbox.read("error.json"));
  CHECK_THAT(outcome.error, ContainsSubstring(report.at("message").get<std::string>()));
  return report;
}

TEST_CASE("JSON text is valid whatever the values", "[command line]") {
  CHECK(apps::json_text({{"z", NAN}, {"a", "caf\xe9"}}) == "{\n  \"z\": null,\n  \"a\": \"caf\uFFFD\"\n}\n");
}

TEST_CASE("An error report names the key, or the row and column", "[command line]") {
  const Sandbox sandbox;
  sandbox.write("in.csv", tracks_of_event(1));
  sandbox.succeed("kreco-vertices --input in.csv --output good --error-report error.json && test ! -e error.json");

  sandbox.write("run.yaml", "vertices:\n  eps: -1\n");
  for (const std::string command :
       {"kreco-vertices run.yaml --input in.csv --output out", "kreco info vertices run.yaml"}) {
    CHECK(error_report_of(sandbox, command, 2) ==
          Json{{"kind", "parameter"},
               {"message", "run.yaml, line 2: vertices.eps must be above 0, not -1"},
               {"key", "vertices.eps"},
               {"complaint", "must be above 0, not -1"}});
  }

  sandbox.write("twice.csv", tracks_of_event(1) + "1,1,0.5,0.003,2\n");
  const Json row = error_report_of(sandbox, "kreco-vertices --input twice.csv --output out", 2);
  CHECK(row.at("kind") == "row");
  CHECK(row.at("location") == "twice.csv");
  CHECK(row.at("row") == 3);
  CHECK(row.at("column") == "track");
  CHECK(row.at("message") == "twice.csv, row 4, column track: " + row.at("complaint").get<std::string>());

  CHECK(error_report_of(sandbox, "kreco info >/dev/full", 1).at("kind") == "other");
}

TEST_CASE("Every command writes an error report, even for a bad command line", "[command line]") {
  const std::string command =
      GENERATE("kreco", "kreco-chain --no-such-flag", "kreco-tracks --input '' --output out", "kreco simulate nothing",
               "kreco validate vertices absent too", "kreco convert absent out", "kreco compare absent too",
               "kreco info nothing", "kreco tune vertices --seconds long", "kreco scale absent.yaml --output out");
  const Sandbox sandbox;
  CHECK(error_report_of(sandbox, command, 2).at("kind") == "input");
}

TEST_CASE("An error report overwrites no input", "[command line]") {
  const Sandbox sandbox;
  sandbox.write("in/tracks.csv", tracks_of_event(1));
  sandbox.write("broken.yaml", "input: in\nvertices: {\n");
  const std::string job = "kreco-vertices --input in --output out --error-report ";
  sandbox.refuse(job + "in/tracks.csv", "would overwrite");
  sandbox.refuse(job + "in/modules.csv", "would overwrite");
  sandbox.refuse(job + "out", "would overwrite");
  sandbox.refuse("kreco-vertices broken.yaml --output out --error-report in/tracks.csv", "would overwrite");
  sandbox.refuse("kreco-vertices --inptu in/tracks.csv --error-report in/tracks.csv", "would overwrite");
  sandbox.refuse("kreco convert in out --error-report in/tracks.csv", "would overwrite");
  CHECK(sandbox.read("in/tracks.csv") == tracks_of_event(1));

  sandbox.write("error.json", "");
  CHECK(error_report_of(sandbox, "kreco convert absent out", 2).at("kind") == "input");
}

TEST_CASE("A result that cannot be printed is a failure", "[command line]") {
  const Sandbox sandbox;
  sandbox.succeed("kreco simulate vertices --events 2 --output in && kreco-vertices --input in --output good");
  // The last is a pipe whose reader has gone.
  const std::string redirection = GENERATE(">/dev/full", ">&-", "3<>pipe >pipe 3<&-");
  sandbox.succeed("mkfifo pipe");
  for (const std::string command : {"kreco validate vertices in good ", "kreco compare good good ", "kreco --version ",
                                    "kreco-vertices --help ", "kreco-vertices --input in --output out "}) {
    const Outcome outcome = sandbox.run(command + redirection);
    CAPTURE(command, redirection);
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.error, ContainsSubstring("cannot write to standard output"));
  }
  sandbox.succeed("kreco compare good out");
}

TEST_CASE("Each command that writes a dataset takes --force", "[command line]") {
  const Sandbox sandbox;
  sandbox.write("in.csv", tracks_of_event(1));
  sandbox.write("out/tracks.csv", tracks_of_event(2));
  sandbox.write("out/vertices.csv", "event,z\n2,0.5\n");
  for (const std::string command :
       {"kreco simulate vertices --events 1 --output out", "kreco convert in.csv out --table tracks",
        "kreco-vertices --input in.csv --output out"}) {
    sandbox.refuse(command, "--force");
    sandbox.succeed(command + " --force");
    sandbox.succeed(command);
  }
}

TEST_CASE("convert can write in another command's name", "[command line]") {
  const Sandbox sandbox;
  sandbox.write("in.csv", tracks_of_event(1));
  sandbox.succeed("kreco convert in.csv out --made-by script && kreco convert in.csv out --made-by script");
  sandbox.refuse("kreco convert in.csv out", "script");
  sandbox.refuse("kreco convert in.csv out --made-by ''", "the name is empty");
}

TEST_CASE("After --input, only a YAML file is the configuration", "[command line]") {
  const Sandbox sandbox;
  sandbox.write("a.txt", tracks_of_event(1));
  sandbox.write("b.txt", tracks_of_event(2));
  sandbox.write("c", tracks_of_event(3));
  sandbox.write("d.yaml/tracks.csv", tracks_of_event(4));
  sandbox.write("run.YML", "output: configured\n");
  CHECK_THAT(sandbox.succeed("kreco-vertices --input a.txt b.txt --output out"), ContainsSubstring("2 events"));
  CHECK_THAT(sandbox.succeed("kreco-vertices --input a.txt c d.yaml run.YML b.txt"),
             ContainsSubstring("4 events") && ContainsSubstring("configured"));
  sandbox.refuse("kreco-vertices --input a.txt run.YML more.yaml", "Give only one");
}

TEST_CASE("A program warns under a launcher that MPI did not join", "[command line]") {
  const Sandbox sandbox;
  sandbox.write("in.csv", tracks_of_event(1));
  const auto warnings_of = [&](const std::string& command) {
    const Outcome outcome = sandbox.run(mpi_environment + command);
    INFO(command << '\n' << outcome.error);
    CHECK(outcome.status == 0);
    return outcome.error;
  };
  const std::string job = " kreco-vertices --input in.csv --output out";
  for (const std::string sign : {"SLURM_STEP_NUM_TASKS=4", "PMI_SIZE=2", "PALS_RANKID=1"}) {
    CHECK_THAT(warnings_of(sign + job), ContainsSubstring(sign) && ContainsSubstring("MPI"));
    CHECK(warnings_of(sign + job + " --no-mpi").empty());
  }
  // A batch script, a step of one task, and an mpirun of one rank whose daemons are a step.
  for (const std::string alone :
       {"SLURM_NTASKS=4 SLURM_PROCID=0", "SLURM_STEP_NUM_TASKS=1", "SLURM_STEP_NUM_TASKS=4 OMPI_COMM_WORLD_SIZE=1"}) {
    CHECK(warnings_of(alone + job).empty());
  }
  const std::string tool = "SLURM_STEP_NUM_TASKS=4 kreco convert in.csv copy";
  CHECK_THAT(warnings_of(tool), ContainsSubstring("does not use MPI"));
  CHECK(warnings_of(tool + " --no-mpi").empty());

  require_mpi(sandbox);
  CHECK_THAT(warnings_of("SLURM_STEP_NUM_TASKS=4 " + mpirun(2) + job), !ContainsSubstring("launcher"));
}

}  // namespace
}  // namespace kreco::testing
