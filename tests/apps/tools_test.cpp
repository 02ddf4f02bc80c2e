#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/io/dataset.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

TEST_CASE("A simulated event depends on its seed and number alone", "[tools]") {
  const Sandbox sandbox;
  const auto tracks = [&](const std::string& flags) {
    sandbox.succeed("kreco simulate vertices --output in " + flags);
    return sandbox.read("in/tracks.csv");
  };
  CHECK_THAT(tracks("--events 3 --seed 5"), StartsWith(tracks("--events 2 --seed 5")));
  CHECK(tracks("--events 1 --seed 5") != tracks("--events 1 --seed 6"));
  sandbox.refuse("kreco simulate vertices --output more --events -1", "simulation.events");
  sandbox.refuse("kreco simulate vertices --output more --set simulation.vertices.pile_up=1",
                 "simulation.vertices.pileup");
  sandbox.refuse("kreco simulate muons --output more", "muons");
}

TEST_CASE("An interrupted simulation leaves nothing behind", "[tools]") {
  const Sandbox sandbox;
  const Outcome outcome = sandbox.run(
      "kreco simulate vertices --events 20000 --output in & "
      "while kill -0 $! && [ -z \"$(ls -A)\" ]; do sleep 0.01; done; kill $!; wait $!");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.error, ContainsSubstring("interrupted"));
  CHECK(sandbox.contents().empty());
}

TEST_CASE("convert keeps every table, column and digit", "[tools]") {
  const Sandbox sandbox;
  const std::string table =
      "event,id,fine,coarse,v_0,v_1,\"odd,name\"\n18446744073709551615,-9007199254740993,0.1234567890123,0.1,1,nan,-0\n"
      "0,2,1e+300,-inf,3,4.5,1\n";
  sandbox.write("in/a.csv", table);
  sandbox.write("in/empty.csv", "x,y\n");
  const std::string middle = io::hdf5_is_built() ? "middle.h5" : "middle";
  sandbox.succeed("kreco convert in " + middle + " && kreco convert " + middle + " out && kreco compare in " + middle);
  CHECK(sandbox.read("out/a.csv") == table);
  CHECK(sandbox.read("out/empty.csv") == "x,y\n");
  sandbox.refuse("kreco convert in in", "would overwrite the input");
  sandbox.write("in/words.csv", "x,y\n1,one\n");
  sandbox.refuse("kreco convert in again", "words.csv, row 1 (line 2), column y");
}

TEST_CASE("convert gives the apps' columns their types, and warns of older tables", "[tools]") {
  const Sandbox sandbox;
  sandbox.write("in/vertices.csv", "sum_pt2,other\n12,12\n");
  sandbox.write("out/older.csv", "x\n");
  CHECK_THAT(sandbox.run("kreco convert in out").error, ContainsSubstring("still holds older.csv"));
  if (!io::hdf5_is_built()) SKIP("this build has no HDF5");
  sandbox.succeed("kreco convert in out.h5");
  const io::Schema stored = io::open_dataset(sandbox / "out.h5")->describe({"vertices", {}});
  CHECK(stored.fields[0].type == io::Type::float32);
  CHECK(stored.fields[1].type == io::Type::int32);
}

TEST_CASE("convert and compare neither round an id nor hide that it was rounded", "[tools]") {
  const Sandbox sandbox;
  sandbox.write("t.csv", "event,run,channel,stamp\n1096334500.0,7.0,838861300.0,1096334500.0\n");
  const std::string copy = io::hdf5_is_built() ? "copy.h5" : "copy";
  sandbox.succeed("kreco convert t.csv " + copy);
  const auto dataset = io::open_dataset(sandbox / copy);
  const io::Table table = dataset->read_all(dataset->describe({"t", {io::run_field(), {"stamp", io::Type::float64}}}));
  CHECK(table.column<std::uint64_t>("event")[0] == 1096334500);
  CHECK(table.column<std::uint64_t>("run")[0] == 7);
  CHECK(table.column<std::int32_t>("channel")[0] == 838861300);
  CHECK(table.column<double>("stamp")[0] == 1096334500);

  sandbox.write("next.csv", "event,run,channel,stamp\n1096334501.0,7,838861300,1096334500\n");
  CHECK(sandbox.run("kreco compare t.csv next.csv --relative 1e-5").status == 1);
  for (const std::string column : {"event", "run", "EventID", "channel"}) {
    sandbox.write("rounded.csv", column + "\n1.09633e+09\n");
    sandbox.refuse("kreco convert rounded.csv out", "may have lost digits");
    sandbox.refuse("kreco compare rounded.csv rounded.csv", "may have lost digits");
  }
}

TEST_CASE("compare applies its tolerances, and says what differs", "[tools]") {
  const Sandbox sandbox;
  sandbox.write("a/t.csv", "event,z\n18446744073709551615,1.5\n2,100\n");
  const auto compare = [&](const std::string& table, const std::string& flags) {
    sandbox.write("b/t.csv", table);
    return sandbox.run("kreco compare a b " + flags);
  };
  const std::string shifted = "z,event\n1.5,18446744073709551615\n100.5,2\n";
  CHECK(compare(shifted, "").status == 1);
  CHECK(compare("event,z\n18446744073709551615,1.50000001\n2,100\n", "").status == 1);
  CHECK_THAT(compare(shifted, "").out, ContainsSubstring("z in row 2: 100 against 100.5"));
  for (const char* flags : {"--absolute 0.5", "--relative 0.006", "--tolerance z=0.5", "--tolerance t.z=0,0.006"}) {
    CHECK(compare(shifted, flags).status == 0);
  }
  CHECK(compare(shifted, "--absolute 1 --tolerance z=0.4").status == 1);
  CHECK(compare("event,z\n18446744073709551614,1.5\n2,100\n", "--absolute 9").status == 1);
  CHECK(compare("event,z\n18446744073709551615,nan\n2,100\n", "--absolute 9").status == 1);
  CHECK_THAT(compare("event,z\n18446744073709551615,1.5\n", "").out, ContainsSubstring("2 rows against 1"));
  CHECK_THAT(compare("event\n18446744073709551615\n2\n", "").out, ContainsSubstring("has no column z"));
  sandbox.refuse("kreco compare a b --tolerance zz=1", "The nearest is z");
}

TEST_CASE("validate counts as the definitions say", "[tools]") {
  // True vertices 0 to 2 have four tracks each. Found: 0 with most of 1, the rest of 1 far from its z, and 2 twice.
  const Sandbox sandbox;
  std::string tracks = "event,track,z0,z0_error,pt,true_vertex\n";
  std::string links = "event,track,vertex\n";
  for (int track = 0; const int found : {0, 0, 0, 0, 0, 0, 0, 1, 2, 2, 3, 3}) {
    tracks += "1," + std::to_string(track) + ",0,0.01,1," + std::to_string(track / 4) + "\n";
    links += "1," + std::to_string(track++) + "," + std::to_string(found) + "\n";
  }
  sandbox.write("in/tracks.csv", tracks);
  sandbox.write("in/true_vertices.csv", "event,vertex,z\n1,0,0\n1,1,0.5\n1,2,3\n");
  sandbox.write("out/track_vertex.csv", links);
  sandbox.write("out/vertices.csv", "event,vertex,z\n1,0,0\n1,1,0.7\n1,2,3\n1,3,3.05\n");
  sandbox.succeed("kreco validate vertices in out --report figures.json");
  const std::string figures = sandbox.read("figures.json");
  CHECK(figure(figures, "efficiency") == 2.0 / 3);
  for (const char* name : {"merge", "fake", "duplicate"}) CHECK(figure(figures, name) == 0.25);
  CHECK(figure(figures, "lead") == 1);
  sandbox.edit("out/track_vertex.csv", "1,11,3", "2,11,3");
  sandbox.refuse("kreco validate vertices in out", "not the result of that input");
}

TEST_CASE("The shipped configurations are accepted", "[tools]") {
  const Sandbox sandbox;
  sandbox.bring("configs", "configs");
  for (const auto& entry : std::filesystem::directory_iterator(sandbox / "configs")) {
    if (entry.is_directory()) continue;
    const std::string name = entry.path().stem();
    if (name == "chain_phase2") continue;  // the next test runs it, on smaller events
    const std::string app_and_config = name.substr(0, name.find('_')) + " configs/" + name + ".yaml ";
    std::string command = "kreco simulate " + app_and_config;
    command += "--events 1 --set simulation.ecal.readout_fraction=0.001 --output in && kreco-";
    command += name == "clusters_ecal_chain" ? "ecal configs/clusters_ecal_chain.yaml " : app_and_config;
    command += "--input in --output out && rm -r in out";
    CHECK_THAT(sandbox.succeed(command), ContainsSubstring("Reconstructed 1 event"));
  }
}

TEST_CASE("The Phase-2 chain runs on the simulated tables, and on tables derived from its pixels", "[tools]") {
  const Sandbox sandbox;
  sandbox.bring("configs", "configs");
  const std::string config = " configs/chain_phase2.yaml ";
  sandbox.succeed("kreco simulate chain" + config + "--events 2 --set simulation.pixels.pileup=30 --output pixels");
  sandbox.succeed("kreco-chain" + config + "--input pixels --output result");
  sandbox.succeed("kreco validate chain pixels result --report figures.json");
  CHECK(figure(sandbox.read("figures.json"), "candidates.good_efficiency") > 0.85);

  sandbox.succeed("kreco-pixels" + config + "--input pixels --output hits");
  sandbox.succeed("kreco validate pixels pixels hits --output labelled");
  sandbox.succeed("kreco derive candidates" + config + "--input labelled --conditions pixels --output tables");
  sandbox.succeed("kreco-chain" + config + "--input pixels --conditions tables --output result");
  sandbox.succeed("kreco validate chain pixels result --report figures.json");
  CHECK(figure(sandbox.read("figures.json"), "candidates.efficiency") > 0.5);
}

TEST_CASE("The shipped launch settings are accepted", "[tools]") {
  const Sandbox sandbox;
  sandbox.bring("configs/launch", "launch");
  sandbox.succeed("kreco simulate vertices --events 1 --output in");
  for (const std::string file : {"launch/nvidia.yaml", "launch/amd.yaml"}) {
    CHECK_THAT(sandbox.succeed("kreco-vertices --input in --output out " + file),
               ContainsSubstring("Reconstructed 1 event"));
  }
}

TEST_CASE("info describes the machine", "[tools]") {
  const Sandbox sandbox;
  CHECK_THAT(sandbox.succeed("kreco info --kokkos-num-threads=3"), ContainsSubstring("threads            3") &&
                                                                       ContainsSubstring("vector width") &&
                                                                       ContainsSubstring("back end"));
  sandbox.refuse("kreco", "name a command");
  sandbox.refuse("kreco vertices --input in", "run kreco-vertices");
}

}  // namespace
}  // namespace kreco::testing
