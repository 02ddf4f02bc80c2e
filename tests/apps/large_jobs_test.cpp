// Ranks, several inputs, ranges of events and --resume. Each must give the output of one plain run.

#include <map>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "kreco/core/io/dataset.hpp"
#include "kreco/tests/support/mpirun.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

void simulate_few(const Sandbox& sandbox, const std::string& app, int events, const std::string& output) {
  const std::map<std::string, std::string> small{{"ecal", "{readout_fraction: 0.01, regions: endcap}"},
                                                 {"clusters", "{pileup: 5, jets: 1}"},
                                                 {"pixels", "{pileup: 1}"},
                                                 {"tracks", "{pileup: 5}"},
                                                 {"vertices", "{pileup: 5}"},
                                                 {"dedx", "{tracks: 20, vertices: [2, 2, 2, 2, 2]}"}};
  sandbox.succeed(fmt::format("kreco simulate {0} --events {1} --output {2} --set 'simulation.{0}={3}'", app, events,
                              output, small.at(app)));
}

void require_same_files(const Sandbox& sandbox, const std::string& expected, const std::string& actual) {
  sandbox.succeed(io::is_hdf5(actual) ? fmt::format("kreco compare {} {}", expected, actual)
                                      : fmt::format("diff -r -x metadata.yaml {} {}", expected, actual));
  CHECK(!std::filesystem::exists(sandbox / (actual + ".parts")));
}

/// Copies the header, and the rows whose first cell `$1` meets the condition.
void take_rows(const Sandbox& sandbox, const std::string& table, const std::string& condition, const std::string& from,
               const std::string& to) {
  sandbox.succeed(
      fmt::format("mkdir -p {3} && awk -F, 'NR == 1 || ({1})' {2}/{0}.csv >{3}/{0}.csv", table, condition, from, to));
}

void write_points(const Sandbox& sandbox) {
  std::string points = "x,y\n";
  for (int x = 0; x < 50; ++x) points += fmt::format("{},{}\n", x / 7.0, x * x % 11);
  sandbox.write("points/points.csv", points);
}

TEST_CASE("One, two and three ranks write what a single process does", "[large_jobs]") {
  const Sandbox sandbox;
  require_mpi(sandbox);
  const std::string app = GENERATE("ecal", "clusters", "pixels", "tracks", "vertices", "dedx");
  const std::string format = GENERATE("", ".h5");
  if (!format.empty() && !io::hdf5_is_built()) SKIP("this build has no HDF5");
  CAPTURE(app, format);
  simulate_few(sandbox, app, 7, "in" + format);
  const std::string job = fmt::format("kreco-{} --kokkos-num-threads=1 --input in{} ", app, format);
  sandbox.succeed(job + "--report alone.json --output alone" + format);
  for (const int ranks : {1, 2, 3}) {
    const std::string output = fmt::format("out{}{}", ranks, format);
    sandbox.succeed(fmt::format("{}{}--report ranks.json --output {}", mpirun(ranks), job, output));
    require_same_files(sandbox, "alone" + format, output);
    CHECK(figure(sandbox.read("ranks.json"), "ranks") == ranks);
    CHECK(figure(sandbox.read("ranks.json"), "items") == figure(sandbox.read("alone.json"), "items"));
  }
  // More ranks than events.
  sandbox.succeed(job + "--events 2:4 --output two" + format);
  sandbox.succeed(mpirun(3) + job + "--events 2:4 --output divided" + format);
  require_same_files(sandbox, "two" + format, "divided" + format);
}

TEST_CASE("Rows without events are divided, and a fit sees all of them", "[large_jobs]") {
  const Sandbox sandbox;
  write_points(sandbox);
  take_rows(sandbox, "points", "$1 < 3", "points", "low");
  take_rows(sandbox, "points", "$1 >= 3", "points", "high");
  const std::string fit = "kreco-dedx --set dedx.mode=fit ";
  const std::string evaluate = "kreco-dedx --set dedx.mode=evaluate --conditions fitted ";
  sandbox.succeed(fit + "--input points --output fitted && " + evaluate + "--input points --output values");
  sandbox.succeed(fit + "--input low high --output refitted");
  require_same_files(sandbox, "fitted", "refitted");

  require_mpi(sandbox);
  sandbox.succeed(mpirun(2) + fit + "--input low high --output divided_fit");
  require_same_files(sandbox, "fitted", "divided_fit");
  sandbox.succeed(mpirun(3) + evaluate + "--input low high --output divided_values");
  require_same_files(sandbox, "values", "divided_values");

  // So many rows that the index grows coarser, and a rank has to seek.
  sandbox.succeed("mkdir many && (echo x && seq 250000) >many/points.csv && " + evaluate + "--input many --output all");
  sandbox.succeed(mpirun(2) + evaluate + "--input many --output divided_all");
  require_same_files(sandbox, "all", "divided_all");
}

TEST_CASE("Several inputs are read as one, and a range counts through them", "[large_jobs]") {
  const Sandbox sandbox;
  simulate_few(sandbox, "tracks", 6, "all");
  // Event 3 has hits and no candidates.
  sandbox.succeed("sed -i /^3,/d all/candidates.csv");
  for (const char* table : {"hits", "candidates"}) {
    take_rows(sandbox, table, "$1 <= 3", "all", "a");
    take_rows(sandbox, table, "0", "all", "empty");
    take_rows(sandbox, table, "$1 > 3", "all", "b");
  }
  sandbox.succeed("cp all/modules.csv a && kreco-tracks --input all --output whole");
  sandbox.write("list.yaml", "input: [a, empty, b]\n");
  sandbox.succeed("kreco-tracks list.yaml --output listed");
  require_same_files(sandbox, "whole", "listed");

  const std::map<std::string, std::string> ranges{
      {":", "1"}, {":2", "$1 <= 2"}, {"1:5", "$1 > 1 && $1 <= 5"}, {"4:99", "$1 > 4"}, {"6:", "0"}};
  for (const auto& [range, condition] : ranges) {
    CAPTURE(range);
    take_rows(sandbox, "tracks", condition, "whole", "expected");
    sandbox.succeed("kreco-tracks --input a empty b --output out --events " + range);
    require_same_files(sandbox, "expected", "out");
  }
  // The configuration may follow the input, and the stored one repeats the run.
  sandbox.write("stored.yaml", io::open_dataset(sandbox / "listed")->metadata().value_or(io::Metadata()).configuration);
  sandbox.succeed("rm -r listed && kreco-tracks stored.yaml && kreco-tracks --input all list.yaml --output after");
  require_same_files(sandbox, "listed", "after");

  sandbox.refuse("kreco-tracks --input a all --output x",
                 "all/hits.csv, row 1, column event: event 1 is in an earlier");
  sandbox.refuse("kreco-tracks --input a b --output b", "would overwrite the input");
  for (const std::string range : {"5", "5:2", "a:b", "1:2:3", "-1:4"}) {
    sandbox.refuse("kreco-tracks --input a --output x --events=" + range, "must be A:B");
  }
  take_rows(sandbox, "modules", "NR > 2", "all", "b");
  sandbox.refuse("kreco-tracks --input a b --output x", "b/modules.csv: these conditions differ");
  sandbox.succeed("kreco simulate tracks --events 1 --set simulation.tracks.global_errors=true --output global");
  sandbox.refuse("kreco-tracks --input a global --output x", "global/hits.csv: its columns are");
}

TEST_CASE("A bad row is named by its place in the file, whoever meets it", "[large_jobs]") {
  const Sandbox sandbox;
  const std::string last_row = GENERATE("4,0,oops,0.01,1\n", "3,0,0.5,0.01,1\n", "1,1,0.5,0.01,1\n");
  sandbox.write("in/tracks.csv", "event,track,z0,z0_error,pt\n1,0,0,0.01,1\n2,0,0,0.01,1\n3,0,0,0.01,1\n" + last_row);
  const std::string job = "kreco-vertices --input in --output out ";
  const std::string message = sandbox.run(job).error;
  REQUIRE_THAT(message, ContainsSubstring("tracks.csv, row 4"));
  sandbox.refuse(job + "--events 1:", message);

  require_mpi(sandbox);
  const Outcome divided = sandbox.run(mpirun(2) + job);
  CHECK(divided.status == 2);
  CHECK_THAT(divided.error, ContainsSubstring(message));
  CHECK(!std::filesystem::exists(sandbox / "out"));
}

TEST_CASE("After a rank is killed, --resume does only what is left", "[large_jobs]") {
  const Sandbox sandbox;
  require_mpi(sandbox);
  const std::string format = GENERATE("", ".h5");
  if (!format.empty() && !io::hdf5_is_built()) SKIP("this build has no HDF5");
  sandbox.succeed("kreco simulate vertices --events 512 --output in" + format);
  const std::string job =
      "kreco-vertices --kokkos-num-threads=1 --set vertices.clusterizer=mixture --set launch.batch_events=1 --input "
      "in" +
      format;
  const std::string output = "out" + format;
  sandbox.succeed(job + " --output alone" + format);

  // The second rank watches for its own first part, and then kills itself.
  sandbox.write("rank.sh", fmt::format(R"(if [ "$OMPI_COMM_WORLD_RANK" = 1 ]; then
  (while [ ! -e {1}.parts/000001{2} ] && kill -0 $$; do :; done; kill -9 $$) &
fi
exec nice {0} --output {1})",
                                       job, output, format));
  const Outcome killed = sandbox.run(mpirun(2) + "sh rank.sh");
  CHECK(killed.status != 0);
  CHECK_THAT(killed.error, ContainsSubstring("signal 9"));
  REQUIRE(!std::filesystem::exists(sandbox / output));

  const std::string resume = job + " --resume --report report.json --output " + output;
  sandbox.refuse(resume + " --set vertices.pt_min=1", "these parts come from other input, settings");
  sandbox.succeed(mpirun(format.empty() ? 3 : 1) + resume);
  require_same_files(sandbox, "alone" + format, output);
  CHECK(figure(sandbox.read("report.json"), "resumed_parts") >= 1);
  CHECK(figure(sandbox.read("report.json"), "events") < 512);
}

TEST_CASE("Conditions that only a later input has are not silently left out", "[large_jobs]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/dedx_edge_cases", "case");
  sandbox.succeed("mkdir first && head -n 1 case/input/clusters.csv >first/clusters.csv");
  sandbox.succeed("cp case/conditions/pads.csv case/input && cp case/conditions/pads.csv Pads.csv");
  const std::string job = "kreco-dedx --set dedx.topology=none --input ";
  sandbox.refuse(job + "first case/input --output out", "pads.csv: the first input has no such conditions");
  sandbox.succeed(job + "case/input --output alone");
  sandbox.succeed(job + "first case/input --conditions Pads.csv --output out");
  require_same_files(sandbox, "alone", "out");
}

TEST_CASE("Clusters of a range of events are not validated against all", "[large_jobs]") {
  const Sandbox sandbox;
  simulate_few(sandbox, "clusters", 2, "in");
  sandbox.succeed("kreco-clusters --input in --events 1: --output out");
  sandbox.refuse("kreco validate clusters in out", "this covers a range of events");
}

TEST_CASE("Parts never take the place of a user's files", "[large_jobs]") {
  const Sandbox sandbox;
  simulate_few(sandbox, "vertices", 2, "in");
  sandbox.write("out.parts/notes.txt", "mine");
  sandbox.refuse("kreco-vertices --input in --output out --resume", "kreco did not make this");
}

TEST_CASE("Ranks that name different outputs each work alone, and a common error is told once", "[large_jobs]") {
  const Sandbox sandbox;
  require_mpi(sandbox);
  simulate_few(sandbox, "vertices", 4, "in");
  sandbox.succeed("kreco-vertices --input in --output alone");
  sandbox.succeed(mpirun(2) + "sh -c 'kreco-vertices --input in --output out$OMPI_COMM_WORLD_RANK'");
  for (const char* output : {"out0", "out1"}) require_same_files(sandbox, "alone", output);

  const Outcome outcome = sandbox.run(mpirun(3) + "kreco-vertices --input absent --output out");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.error, ContainsSubstring("absent: no such file"));
  CHECK(outcome.error.find("absent") == outcome.error.rfind("absent"));
}

}  // namespace
}  // namespace kreco::testing
