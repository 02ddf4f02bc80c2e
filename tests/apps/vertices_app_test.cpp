// kreco-vertices, and through it the driver that all apps share.

#include <cmath>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/io/dataset.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr const char* three_tracks =
    "event,track,z0,z0_error,pt\n1,7,0.001,0.002,1\n1,3,0,0.002,1\n1,5,-0.001,0.002,1\n";

TEST_CASE("kreco-vertices gives the expected vertices on the edge cases", "[vertices_app]") {
  const auto [clusterizer, expected] =
      GENERATE(table<std::string, std::string>({{"density", "expected"}, {"dbscan", "expected_dbscan"}}));
  const Sandbox sandbox;
  sandbox.bring("tests/data/vertices_edge_cases", "case");
  sandbox.succeed("kreco-vertices case/config.yaml --input case/input --output out --set vertices.clusterizer=" +
                  clusterizer);
  sandbox.succeed(
      "kreco compare case/" + expected +
      " out --relative 2e-5 --tolerance z=2e-6,4e-6 --tolerance chi2=2e-3,1e-3 --tolerance z_error=1e-5,1e-3");
}

TEST_CASE("kreco-vertices reaches the CMS finder's figures on simulated events", "[vertices_app]") {
  const Sandbox sandbox;
  sandbox.succeed("kreco simulate vertices --events 150 --output in && kreco-vertices --input in --output out");
  sandbox.succeed("kreco validate vertices in out --report figures.json");
  const std::string figures = sandbox.read("figures.json");
  CHECK(std::abs(figure(figures, "efficiency") - 0.830) < 0.02);
  CHECK(std::abs(figure(figures, "merge") - 0.123) < 0.02);
  CHECK(std::abs(figure(figures, "fake") - 0.019) < 0.007);
  CHECK(std::abs(figure(figures, "duplicate") - 0.052) < 0.012);
  CHECK(figure(figures, "lead") > 0.95);
}

TEST_CASE("The mixture finds more vertices than CMS's annealing, with few false ones", "[vertices_app]") {
  const Sandbox sandbox;
  sandbox.succeed("kreco simulate vertices --events 40 --set simulation.vertices.pileup=200 --output in");
  sandbox.succeed("kreco-vertices --input in --output out --set vertices.clusterizer=mixture");
  sandbox.succeed("kreco validate vertices in out --report figures.json");
  const std::string figures = sandbox.read("figures.json");
  CHECK(figure(figures, "efficiency") > 0.78);
  CHECK(figure(figures, "fake") + figure(figures, "duplicate") < 0.045);
  CHECK(figure(figures, "lead") > 0.9);
}

TEST_CASE("Threads, teams, batches and formats change no bit", "[vertices_app]") {
  const Sandbox sandbox;
  sandbox.succeed(
      "kreco simulate vertices --events 12 --output in && kreco-vertices --input in --output one "
      "--kokkos-num-threads=1");
  sandbox.succeed(
      "kreco-vertices --input in --output many --kokkos-num-threads=4 --set launch.batch_events=5 --set "
      "launch.team_size=4 --report report.json");
  for (const std::string table : {"/vertices.csv", "/track_vertex.csv"}) {
    CHECK(sandbox.read("one" + table) == sandbox.read("many" + table));
  }
  const std::string report = sandbox.read("report.json");
  CHECK(figure(report, "events") == 12);
  CHECK(figure(report, "batches") == 3);
  CHECK(figure(report, "threads") == 4);
  CHECK(figure(report, "team_size") == 4);
  CHECK(figure(report, "compute_seconds") < figure(report, "total_seconds"));
  if (io::hdf5_is_built()) {
    sandbox.succeed(
        "kreco convert in in.h5 && kreco-vertices --input in.h5 --output out.h5 && kreco compare one out.h5");
  }
}

TEST_CASE("Paths in a file start from that file, and the output records the configuration", "[vertices_app]") {
  const Sandbox sandbox;
  sandbox.write("my job/in/tracks.csv", three_tracks);
  sandbox.write("my job/c.yaml",
                "input: in\noutput: out\nvertices: {eps: 0.5}\necal: {max_iterations: 2}\nlaunch: {kernels: {minimize: "
                "{team_size: 64}}}");
  CHECK_THAT(sandbox.succeed("kreco-vertices 'my job/c.yaml'"), ContainsSubstring("1 event (3 tracks)"));
  CHECK(sandbox.read("my job/out/track_vertex.csv") == "event,track,vertex\n1,7,0\n1,3,0\n1,5,0\n");
  CHECK_THAT(sandbox.read("my job/out/metadata.yaml"), ContainsSubstring("format_version: 1") &&
                                                           ContainsSubstring("eps: 0.5") &&
                                                           ContainsSubstring("min_tracks: 2"));
}

TEST_CASE("Bad usage is refused in one line", "[vertices_app]") {
  const Sandbox sandbox;
  sandbox.write("in/tracks.csv", three_tracks);
  sandbox.write("c.yaml", "vertices:\n  eps: 0");
  sandbox.write("text.h5", "no HDF5");
  const std::string app = "kreco-vertices --input in --output out ";
  sandbox.refuse("kreco-vertices", "no input");
  sandbox.refuse("kreco-vertices --input in", "no output");
  sandbox.refuse("kreco-vertices --input nowhere --output out", "nowhere: no such file");
  sandbox.refuse("kreco-vertices --input text.h5 --output out", "text.h5");
  sandbox.refuse("kreco-vertices --input in --output c.yaml/out", "cannot write there");
  sandbox.refuse("kreco-vertices --input in --output ./in/", "would overwrite the input");
  sandbox.refuse(app + "--report in/tracks.csv", "would overwrite the input");
  sandbox.write("job/metadata.yaml", "vertices: {eps: 1}");
  sandbox.succeed("mkdir links && ln -s ../in/tracks.csv links");
  sandbox.refuse("kreco-vertices --input links --output out --report in/tracks.csv", "would overwrite the input");
  sandbox.refuse("kreco-vertices job/metadata.yaml --input in --output job", "would overwrite the configuration");
  sandbox.refuse("kreco-vertices --input in --output job", "which kreco did not write");
  sandbox.refuse(app + "--frobnicate", "--frobnicate");
  sandbox.refuse(app + "--kokkos-threads=2", "Kokkos has no such flag");
  sandbox.refuse(app + "--kokkos-num-threads=0", "at least 1");
  if (sandbox.succeed("kreco info").find("openmp") != std::string::npos) {
    sandbox.refuse("OMP_THREAD_LIMIT=1 " + app + "--kokkos-num-threads=2", "2 threads exceed OMP_THREAD_LIMIT");
    sandbox.refuse("OMP_THREAD_LIMIT=1 KOKKOS_NUM_THREADS=2 " + app, "2 threads exceed OMP_THREAD_LIMIT");
  }
  sandbox.refuse(app + "absent.yaml", "absent.yaml");
  sandbox.refuse(app + "c.yaml", "c.yaml, line 2: vertices.eps must be above 0");
  sandbox.refuse(app + "--set eps", "KEY=VALUE");
  sandbox.refuse(app + "--set vertices.esp=1", "The nearest valid key is vertices.eps");
  sandbox.refuse(app + "--set launch.kernels.spilt.team_size=1", "launch.kernels.split.team_size");
  for (const std::string size : {"0", "2048"}) {
    sandbox.refuse("kreco-vertices --input in --output out --set launch.team_size=" + size, "launch.team_size");
  }
  CHECK_THAT(sandbox.succeed("kreco-vertices --help"), ContainsSubstring("--conditions"));
  CHECK_THAT(sandbox.succeed("kreco-vertices --version"), ContainsSubstring("kreco-vertices 0."));
}

TEST_CASE("A failure keeps the old output, and a success keeps the user's other files", "[vertices_app]") {
  const Sandbox sandbox;
  sandbox.write("out/vertices.csv", "old");
  sandbox.write("out/notes.txt", "mine");
  sandbox.write("in/tracks.csv", std::string(three_tracks) + "2,4,0,1,1\n2,-1,0,1,1\n2,4,0,1,1\n");
  const std::string app = "kreco-vertices --input in --output out --force --set launch.batch_events=1";
  sandbox.refuse(app, "in/tracks.csv, row 6, column track: track 4 is repeated in event 2");
  CHECK(sandbox.read("out/vertices.csv") == "old");
  sandbox.write("in/tracks.csv", "event,track,z0,z0_error,pt\n");
  sandbox.succeed(app);
  CHECK(sandbox.read("out/vertices.csv") == "event,vertex,z,z_error,chi2,ndof,n_tracks,sum_pt2\n");
  CHECK(sandbox.read("out/notes.txt") == "mine");
}

TEST_CASE("A write that fails leaves nothing behind", "[vertices_app]") {
  const Sandbox sandbox;
  sandbox.succeed("kreco simulate vertices --events 20 --output in");
  const auto before = sandbox.contents();
  for (const std::string output : {"out", "out.h5"}) {
    if (io::is_hdf5(output) && !io::hdf5_is_built()) SKIP("this build has no HDF5");
    const Outcome outcome = sandbox.run("ulimit -f 40; kreco-vertices --input in --output " + output);
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.error, ContainsSubstring("cannot write"));
    CHECK(sandbox.contents() == before);
  }
}

}  // namespace
}  // namespace kreco::testing
