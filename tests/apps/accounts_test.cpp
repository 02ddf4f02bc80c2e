// What a run keeps apart, and what it tells of: runs, counts, warnings and paths.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

/// Three tracks that make one vertex, each after `lead`.
std::string vertex_tracks(const std::string& lead, double z, double error = 0.003) {
  return fmt::format("{0}0,{1},{2},2\n{0}1,{1},{2},2\n{0}2,{1},{2},2\n", lead, z, error);
}

TEST_CASE("Runs that use the same event number stay apart, and outputs carry both numbers", "[accounts]") {
  const Sandbox sandbox;
  const std::string header = "run,event,track,z0,z0_error,pt\n";
  sandbox.write("both.csv", header + vertex_tracks("102,7,", 1) + vertex_tracks("101,7,", 2));
  sandbox.write("a.csv", header + vertex_tracks("102,7,", 1));
  sandbox.write("b.csv", header + vertex_tracks("101,7,", 2));
  sandbox.succeed("kreco-vertices --input both.csv --output out");
  CHECK_THAT(sandbox.read("out/vertices.csv"), StartsWith("run,event,vertex,z,") && ContainsSubstring("\n102,7,0,1,") &&
                                                   ContainsSubstring("\n101,7,0,2,"));
  CHECK_THAT(sandbox.read("out/track_vertex.csv"), StartsWith("run,event,track,vertex\n102,7,0,0\n"));
  for (const std::string input : {"a.csv b.csv", "both.csv --resume"}) {
    sandbox.succeed("kreco-vertices --output again --input " + input + " && kreco compare out again");
  }
  sandbox.refuse("kreco-vertices --input both.csv b.csv --output x", "event 7 of run 101 is in an earlier input too");
  sandbox.write("c.csv", "event,track,z0,z0_error,pt\n" + vertex_tracks("8,", 2));
  sandbox.refuse("kreco-vertices --input a.csv c.csv --output x", "but the first input's are run, event");
}

TEST_CASE("A result keeps the input's list of events, with those that have no rows", "[accounts]") {
  const Sandbox sandbox;
  sandbox.write("in/tracks.csv", "event,track,z0,z0_error,pt\n" + vertex_tracks("7,", 1));
  sandbox.write("in/events.csv", "event,weight\n6,0.5\n7,1\n8,2\n");
  sandbox.succeed("kreco-vertices --input in --output out && kreco-vertices --input in --output parts --resume");
  CHECK(sandbox.read("out/events.csv") == "event\n6\n7\n8\n");
  CHECK(sandbox.read("parts/events.csv") == "event\n6\n7\n8\n");

  sandbox.write("mine/events.csv", "event\n7\n");
  sandbox.succeed("kreco-vertices --input in --output mine --force");
  CHECK(sandbox.read("mine/events.csv") == "event\n7\n");

  sandbox.write("next/tracks.csv", "event,track,z0,z0_error,pt\n" + vertex_tracks("8,", 1));
  sandbox.write("next/events.csv", "event\n8\n");
  sandbox.refuse("kreco-vertices --input in next --output both", "event 8 is in an earlier input too");
  sandbox.write("in/events.csv", "event\nfill started\n");
  sandbox.succeed("kreco-vertices --input in --output out");
  CHECK_FALSE(sandbox.contents().contains("out/events.csv"));
}

TEST_CASE("Validation keeps runs apart", "[accounts]") {
  const Sandbox sandbox;
  sandbox.succeed("kreco simulate vertices --events 2 --output in && mkdir runs");
  sandbox.succeed("for table in in/*.csv; do sed '1s/^event/event,run/; 2,$s/^/0,/' $table >runs/${table#in/}; done");
  const auto figures = [&](const std::string& input) {
    return sandbox.succeed(
        fmt::format("kreco-vertices --input {0} --output out >/dev/null && kreco validate vertices {0} out", input));
  };
  CHECK(figures("runs") == figures("in"));
}

TEST_CASE("A resumed run counts the rows of the parts that it keeps", "[accounts]") {
  const Sandbox sandbox;
  sandbox.succeed("kreco simulate vertices --events 128 --set simulation.vertices.pileup=5 --output in");
  const std::string job = "kreco-vertices --input in --output out --set launch.batch_events=1 --report r.json";
  // The limit lets the parts be written, and stops the join.
  CHECK(sandbox.run("ulimit -f 200; " + job + " --resume").status == 1);
  sandbox.succeed(job + " --resume");
  const auto resumed = nlohmann::json::parse(sandbox.read("r.json"));
  sandbox.succeed(job);
  CHECK(resumed["resumed_parts"] > 0);
  CHECK(resumed["counts"] == nlohmann::json::parse(sandbox.read("r.json"))["counts"]);
}

TEST_CASE("A calibration that would go unread is named", "[accounts]") {
  const Sandbox sandbox;
  sandbox.write("in/clusters.csv", "track,sector,row,pad,q_tot,q_max,snp,tgl,z\n");
  sandbox.write("in/pads.csv.gz", "packed");
  sandbox.write("in/pads.png", "a plot");
  const std::string job = "kreco-dedx --set dedx.topology=none --input in --output out";
  sandbox.refuse(job, "pads.csv.gz: this would not be read");
  sandbox.succeed("rm in/pads.csv.gz && " + job + " && touch in/pads.csv && mkdir other");
  CHECK_THAT(sandbox.run(job + " --conditions other").error, ContainsSubstring("pads.csv is not used"));
}

TEST_CASE("A slip in a pixel detector's tables is refused or warned of", "[accounts]") {
  const Sandbox sandbox;
  const std::string job = "kreco-pixels --input in --output out";
  const auto write = [&](const std::string& sensor_columns, const std::string& sensor_values, const std::string& v) {
    sandbox.write("in/sensors.csv", "sensor,rows,columns,pitch_u,pitch_v,thickness" + sensor_columns +
                                        "\n0,336,80,0.005,0.025,0.02" + sensor_values);
    sandbox.write("in/modules.csv",
                  "module,sensor,centre_0,centre_1,centre_2,u_0,u_1,u_2,v_0,v_1,v_2\n0,0,0,0,0,1,0,0," + v);
  };
  sandbox.write("in/pixels.csv", "event,module,row,column,adc\n1,0,5,5,9\n");
  write("", "", "1,0,0");
  sandbox.refuse(job, "parallel to u");
  write(",error_u_1,error_u_2", ",0.001,0.002", "0,1,0");
  sandbox.refuse(job, "error_u_0, error_u_1 and so on with no gap");
  write(",gain", ",2", "0,1,0");
  sandbox.refuse(job, "column gain is read from the table modules");
  write(",error_u", ",14", "0,1,0");
  CHECK_THAT(sandbox.run(job).error, ContainsSubstring("must be in cm"));

  write("", "", "0,1,0");
  sandbox.write("in/pixels.csv", "event,module,row,column,ToT\n1,0,5,5,9\n");
  sandbox.refuse(job, "no column adc, but there is 'ToT'");
  sandbox.write("in/pixels.csv", "trigger,module,row,column,adc\n1,0,5,5,9\n2,0,5,6,9\n");
  sandbox.refuse(job, "trigger");
  sandbox.write("in/pixels.csv", "event,module,row,column,adc\n1,0,5,5,9\n");
  sandbox.write("in/gains.csv", "module,column,row,gain,pedestal\n0,5,100,0,0\n");
  sandbox.refuse(job, "column row would be ignored");
}

TEST_CASE("A fit counts the points that it skips", "[accounts]") {
  const Sandbox sandbox;
  sandbox.write("in/polynomials.csv", "polynomial,dim,degree\n0,1,0\n");
  sandbox.write("in/polynomial_axes.csv", "polynomial,axis,min,max,vertices\n0,0,0,1,2\n");
  sandbox.write("in/points.csv", "x,y,weight\n0.5,1,1\n0.5,1,0\n2,1,1\n3,1,1\n4,1,1\n");
  CHECK_THAT(sandbox.run("kreco-dedx --set dedx.mode=fit --input in --output out --report r.json").error,
             ContainsSubstring("3 of 5 points are skipped"));
  CHECK(figure(sandbox.read("r.json"), "zero_weight") == 1);
}

TEST_CASE("A flag without effect and a pt in MeV get a warning", "[accounts]") {
  const Sandbox sandbox;
  sandbox.write("in/tracks.csv", "track,z0,z0_error,pt\n0,1,0.01,900\n1,1,0.01,1500\n");
  CHECK_THAT(sandbox.run("kreco-vertices --input in --output out --set tracks.field=2 --set vertices.eps=0.1").error,
             ContainsSubstring("--set tracks.field has no effect") && !ContainsSubstring("eps") &&
                 ContainsSubstring("Is it in MeV?"));
  CHECK_THAT(sandbox.run("kreco simulate vertices --events 1 --output made --set simulation.tracks.pileup=5").error,
             ContainsSubstring("--set simulation.tracks.pileup has no effect"));
  CHECK(sandbox.run("kreco convert in copy --drop PT --drop qualty").error ==
        "warning: --drop qualty names no table or column\n");
}

TEST_CASE("Tracks that lead inwards get a warning, and the fit does not ignore the finder's field", "[accounts]") {
  const Sandbox sandbox;
  sandbox.write("in/hits.csv", "hit,x,y,z\n5,3,0.01,1\n6,7,0.05,2.3\n7,11,0.12,3.6\n");
  const std::string fit = "kreco-tracks --set tracks.var_u=1e-5 --set tracks.var_v=1e-5 --input in --output out";
  sandbox.write("in/candidates.csv", "track,hit,order\n0,5,2\n0,6,1\n0,7,0\n");
  CHECK_THAT(sandbox.run(fit).error, ContainsSubstring("1 of 1 sampled tracks lead inwards"));
  sandbox.write("in/candidates.csv", "track,hit,order\n0,7,2\n0,6,1\n0,5,0\n");
  CHECK_THAT(sandbox.run(fit).error, !ContainsSubstring("inwards"));

  sandbox.refuse(fit + " --set candidates.field=2", "candidates.field differs from tracks.field");
  sandbox.refuse("kreco-candidates --input in --output out --set 'tracks.beam_spot=[0.1, 0, 0]'",
                 "tracks.beam_spot differs from candidates.beam_spot");
  sandbox.succeed(fit + " --set candidates.field=2 --set tracks.field=2");
}

TEST_CASE("Neither a report nor the tuner replaces a user's file", "[accounts]") {
  const Sandbox sandbox;
  sandbox.write("a.csv", "track,z0,z0_error,pt\n" + vertex_tracks("", 1));
  sandbox.write("mine.h5", "data");
  sandbox.write("mine.yaml", "vertices: {eps: 0.05}");
  sandbox.refuse("kreco-vertices --input a.csv --output out --report mine.h5", "this is a dataset");
  const std::string report = "kreco-vertices --input a.csv --output out --report ";
  sandbox.refuse(report + "mine.yaml", "this is not a report");
  sandbox.write("mine.json", R"({"app": "vertices", "events": 1})");
  sandbox.refuse(report + "mine.json", "this is not a report");
  sandbox.succeed("kreco simulate vertices --events 1 --output made && kreco-vertices --input made --output found");
  const std::string validate = "kreco validate vertices made found --report ";
  sandbox.refuse(validate + "mine.json", "this is not a report");
  sandbox.succeed(validate + "figures.json && " + validate + "figures.json");
  sandbox.refuse(report + "figures.json", "this is not a report");
  sandbox.succeed("echo note >old && " + report + "old --force && " + report + "old");
  const std::string tune = "kreco tune vertices --input a.csv --seconds 0.05 --output mine.yaml";
  sandbox.refuse(tune, "was not made by kreco tune");
  sandbox.succeed(tune + " --force && " + tune);
}

TEST_CASE("A number in single precision is not written as if all its digits were exact", "[accounts]") {
  const Sandbox sandbox;
  sandbox.write("tracks.csv", "z0,pt\n1096334500,16777215\n");
  sandbox.succeed("kreco convert tracks.csv out");
  CHECK(sandbox.read("out/tracks.csv") == "z0,pt\n1.0963345e+09,16777215\n");
}

TEST_CASE("Two tables agree on having a run column", "[accounts]") {
  const Sandbox sandbox;
  sandbox.write("in/hits.csv", "event,hit,x,y,z,cov_0,cov_1,cov_2,cov_3,cov_4,cov_5\n");
  sandbox.write("in/candidates.csv", "run,event,track,hit,order\n");
  sandbox.refuse("kreco-tracks --input in --output out", "hits.csv: column run is missing");
}

TEST_CASE("The report counts each row that is left out once, and a warning names a cause that takes most",
          "[accounts]") {
  const Sandbox sandbox;
  sandbox.write("a.csv",
                "track,z0,z0_error,pt,n_hits,quality\n0,1,0,0.1,3,0\n1,1,0,0.1,4,0\n2,nan,0,0.1,4,1\n3,1,0,0.1,4,1\n"
                "4,1,-1,2,4,1\n5,1,0.01,0.1,4,1\n6,1,0.01,2,4,1\n");
  CHECK(sandbox.run("kreco-vertices --input a.csv --output out --report r.json").error.empty());
  CHECK(nlohmann::json::parse(sandbox.read("r.json"))["counts"] ==
        nlohmann::json{{"few_hits", 1}, {"low_quality", 1}, {"bad_z0_or_pt", 1}, {"bad_z0_error", 2}, {"low_pt", 1}});

  const std::string header = "track,z0,z0_error,pt\n";
  sandbox.write("a.csv", header + vertex_tracks("", 1, 0));
  CHECK_THAT(sandbox.run("kreco-vertices --input a.csv --output out").error,
             ContainsSubstring("3 of 3 tracks are left out, as z0_error"));
  sandbox.write("a.csv", header + vertex_tracks("", 45, 0.03));
  CHECK_THAT(sandbox.run("kreco-vertices --input a.csv --output out").error, ContainsSubstring("must be in cm"));
}

TEST_CASE("A run in which every fit fails says why", "[accounts]") {
  const Sandbox sandbox;
  sandbox.write("in/hits.csv",
                "hit,x,y,z,cov_0,cov_1,cov_2,cov_3,cov_4,cov_5\n0,3,0,0,0,0,0,0,0,0\n1,7,0.1,0,0,0,0,0,0,0\n2,11,0.3,0,"
                "0,0,0,0,0,0\n");
  sandbox.write("in/candidates.csv", "track,hit,order\n0,0,0\n0,1,1\n0,2,2\n");
  CHECK_THAT(sandbox.run("kreco-tracks --input in --output out --report r.json").error,
             ContainsSubstring("1 of 1 tracks have status 2"));
  CHECK(figure(sandbox.read("r.json"), "bad_hit") == 1);
}

TEST_CASE("Neither a dataset nor a tuned configuration holds an absolute path", "[accounts]") {
  const Sandbox sandbox;
  sandbox.write("private/a.csv", "track,z0,z0_error,pt\n" + vertex_tracks("", 1));
  sandbox.write("c.yaml", "input: private/a.csv");
  sandbox.succeed(
      R"(kreco-vertices "$PWD/c.yaml" --output "$PWD/public/out" && kreco-vertices c.yaml --output beside)");
  CHECK_THAT(sandbox.read("public/out/metadata.yaml"), ContainsSubstring("input: a.csv") && !ContainsSubstring("/"));
  CHECK_THAT(sandbox.read("beside/metadata.yaml"), ContainsSubstring("input: private/a.csv"));
  sandbox.succeed(R"(kreco tune vertices "$PWD/c.yaml" --seconds 0.1 --output public/tuned.yaml)");
  CHECK_THAT(sandbox.read("public/tuned.yaml"), ContainsSubstring("input: ../private/a.csv"));
}

}  // namespace
}  // namespace kreco::testing
