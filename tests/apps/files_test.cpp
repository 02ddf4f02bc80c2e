// The programs on files as people have them.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/io/dataset.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("An app that reads one table takes one CSV file of any name", "[files]") {
  const Sandbox sandbox;
  const auto [app, table] = GENERATE(Catch::Generators::table<std::string, std::string>(
      {{"vertices", "tracks"}, {"ecal", "digis"}, {"clusters", "rechits"}, {"dedx", "clusters"}}));
  sandbox.bring("tests/data/" + app + "_edge_cases", "case");
  sandbox.write("run 7.txt", sandbox.read("case/input/" + table + ".csv"));
  const std::string command =
      "kreco-" + app + " case/config.yaml" + (app == "vertices" ? "" : " --conditions case/conditions");
  sandbox.succeed(command + " --input case/input --output whole");
  sandbox.succeed(command + " --input 'run 7.txt' --output single && kreco compare whole single");
  sandbox.succeed("kreco compare 'run 7.txt' case/input/" + table + ".csv");
  sandbox.refuse(command + " --input 'run 7.txt' --output out --report 'run 7.txt'", "would overwrite the input");
}

TEST_CASE("A table without events is one event, if its companion has none either", "[files]") {
  const Sandbox sandbox;
  sandbox.write("in/hits.csv", "hit,x,y,z,cov_0,cov_1,cov_2,cov_3,cov_4,cov_5\n0,3,0,0,1e-6,0,0,1e-6,0,1e-6\n");
  sandbox.write("in/candidates.csv", "track,hit,order\n4,0,0\n");
  CHECK_THAT(sandbox.succeed("kreco-tracks --input in --output out"), ContainsSubstring("1 event (1 track)"));
  CHECK_THAT(sandbox.read("out/tracks.csv"), ContainsSubstring("\n0,4,1,"));
  sandbox.refuse("kreco-tracks --input in/hits.csv --output more", "in/hits.csv is a single table");
  sandbox.write("in/candidates.csv", "event,track,hit,order\n0,4,0,0\n");
  sandbox.refuse("kreco-tracks --input in --output more", "in/hits.csv: column event is missing, though");
}

TEST_CASE("Scattered events are refused with the command that groups them", "[files]") {
  const Sandbox sandbox;
  sandbox.write("run.csv", "event,track,z0,z0_error,pt,note\n9.0,5,1,0.01,2,a\n2.0,0,3,0.01,2,b\n9.0,1,1,0.01,2,c\n");
  sandbox.refuse("kreco-vertices --input run.csv --output out", "kreco convert --group-events");
  const std::string grouped = io::hdf5_is_built() ? "grouped.h5" : "grouped";
  const std::string group = "kreco convert --group-events run.csv " + grouped;
  sandbox.refuse(group, "--drop NAME leaves out a column");
  sandbox.refuse(group + " --table ../tracks", "give a table's name");
  sandbox.succeed(group + " --table tracks --drop Note && kreco-vertices --output out --input " + grouped);
  CHECK_THAT(sandbox.read("out/track_vertex.csv"), ContainsSubstring("\n2,0,-1\n9,5,") && ContainsSubstring("\n9,1,"));
}

TEST_CASE("Grouping gives two tables one order, and leaves other tables alone", "[files]") {
  const Sandbox sandbox;
  sandbox.write("in/a.csv", "event,x\n2,0\n1,1\n");
  sandbox.write("in/b.csv", "x,event\n0,1\n1,2\n2,1\n");
  sandbox.write("in/c.csv", "x\n2\n1\n");
  sandbox.write("in/notes.csv", "x\nwords\n");
  sandbox.succeed("kreco convert --group-events in out --drop notes");
  CHECK(sandbox.read("out/a.csv") == "event,x\n1,1\n2,0\n");
  CHECK(sandbox.read("out/b.csv") == "x,event\n0,1\n2,1\n1,2\n");
  CHECK(sandbox.read("out/c.csv") == "x\n2\n1\n");
  sandbox.refuse("kreco convert in more --table a", "a single CSV file");
}

TEST_CASE("Grouping keeps apart the runs that reuse an event number", "[files]") {
  const Sandbox sandbox;
  sandbox.write("in/a.csv", "event,run,x\n1,8,0\n1,7,1\n0,8,2\n1,7,3\n1,8,4\n");
  sandbox.write("in/b.csv", "run,x\n8,0\n7,1\n8,2\n");
  sandbox.succeed("kreco convert --group-events in out");
  CHECK(sandbox.read("out/a.csv") == "event,run,x\n1,7,1\n1,7,3\n0,8,2\n1,8,0\n1,8,4\n");
  CHECK(sandbox.read("out/b.csv") == "run,x\n7,1\n8,0\n8,2\n");
}

TEST_CASE("An output that is named like a ROOT file is said to be CSV", "[files]") {
  const Sandbox sandbox;
  sandbox.write("run.csv", "track,z0,z0_error,pt\n0,1,0.01,2\n");
  const std::string command = std::string("kreco-vertices --input run.csv") + GENERATE("", " --resume") + " --output ";
  CHECK_THAT(sandbox.run(command + "out.root").error, ContainsSubstring("out.root is a folder of CSV files"));
  CHECK(sandbox.run(command + "out.v2").error.empty());
  sandbox.succeed("kreco compare out.root out.v2");
}

TEST_CASE("Datasets and configurations of format version 1 still open whole", "[files]") {
  const std::string ending = GENERATE("", ".h5");
  if (!ending.empty() && !io::hdf5_is_built()) SKIP("this build has no HDF5");
  const Sandbox sandbox;
  sandbox.bring("tests/data/version_1", "v1");
  for (const auto& [dataset, table] : {std::pair("input", "tracks"), {"output", "vertices"}, {"arrays", "digis"}}) {
    const std::string name = dataset;
    std::string command = "kreco convert v1/" + name;
    sandbox.succeed(command.append(ending).append(" ").append(name));
    const std::string file = name + "/" + table + ".csv";
    CHECK(sandbox.read(file) == sandbox.read("v1/" + file));
  }
  const io::Metadata metadata = io::open_dataset(sandbox / ("v1/output" + ending))->metadata().value_or(io::Metadata{});
  CHECK(metadata.program_version == "0.1.0");
  CHECK_THAT(metadata.configuration, ContainsSubstring("clusterizer: density"));
  sandbox.write("stored.yaml", metadata.configuration);
  sandbox.succeed("kreco-vertices stored.yaml --output again --input v1/input" + ending);
  sandbox.succeed("kreco compare again --relative 1e-5 v1/output" + ending);
}

}  // namespace
}  // namespace kreco::testing
