// kreco-pixels, and its simulation and validation.

#include <cmath>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/io/dataset.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr const char* find_pixel_hits = "kreco-pixels --input in --output out ";
constexpr const char* hits_header = "event,hit,x,y,z,module,var_u,var_v,charge,size_u,size_v\n";

/// One plane of 8 x 8 pixels of 1 cm, with only the columns that are required.
void write_one_plane(const Sandbox& sandbox, const std::string& pixels) {
  sandbox.write("in/pixels.csv", pixels);
  sandbox.write("in/sensors.csv", "sensor,rows,columns,pitch_u,pitch_v,thickness\n0,8,8,1,1,0.03\n");
  sandbox.write("in/modules.csv",
                "module,sensor,centre_0,centre_1,centre_2,u_0,u_1,u_2,v_0,v_1,v_2\n5,0,0,0,10,1,0,0,0,1,0\n");
}

void add_sensor_columns(const Sandbox& sandbox, const std::string& names, const std::string& values) {
  sandbox.edit("in/sensors.csv", "thickness", "thickness," + names);
  sandbox.edit("in/sensors.csv", "0.03", "0.03," + values);
}

TEST_CASE("kreco-pixels gives pixeltrack-standalone's hits", "[pixels_app]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/pixels_phase2", "case");
  sandbox.succeed("kreco-pixels case/config.yaml --input case/input --conditions case/conditions --output out");
  sandbox.succeed(
      "kreco compare case/expected out --tolerance x=2e-5 --tolerance y=2e-5 --tolerance z=2e-5 "
      "--tolerance var_u=0,2e-5 --tolerance var_v=0,2e-5");
}

TEST_CASE("A binary read-out needs no adc, and its pixels are linked to their hits", "[pixels_app]") {
  const Sandbox sandbox;
  write_one_plane(sandbox, "event,module,row,column\n9,5,4,6\n9,5,0,1\n9,5,5,6\n3,5,2,2\n");
  add_sensor_columns(sandbox, "error_u_0,error_u_1,error_v_0", "0.5,0.25,2");
  sandbox.succeed(std::string(find_pixel_hits) + "--set pixels.links=true");
  CHECK(sandbox.read("out/hits.csv") == std::string(hits_header) +
                                            "9,0,-3.5,-2.5,10,5,0.25,4,1,-1,1\n"
                                            "9,1,1,2.5,10,5,0.0625,4,2,2,1\n"
                                            "3,0,-1.5,-1.5,10,5,0.25,4,1,1,1\n");
  CHECK(sandbox.read("out/pixel_hit.csv") ==
        "event,module,row,column,hit\n9,5,4,6,1\n9,5,0,1,0\n9,5,5,6,1\n3,5,2,2,0\n");
}

TEST_CASE("Input with no hit gives an empty table", "[pixels_app]") {
  const Sandbox sandbox;
  for (const std::string rows : {"", "1,5,2,2\n"}) {
    write_one_plane(sandbox, "event,module,row,column\n" + rows);
    add_sensor_columns(sandbox, "cluster_charge_min", "2");
    sandbox.succeed(find_pixel_hits);
    CHECK(sandbox.read("out/hits.csv") == hits_header);
  }
}

TEST_CASE("Every pixel that is set aside or changed is counted", "[pixels_app]") {
  const Sandbox sandbox;
  write_one_plane(sandbox,
                  "event,module,row,column,adc\n1,5,0,0,3\n1,5,2,2,1\n1,5,4,4,60000\n"
                  "2,5,1,1,9\n2,5,1,1,9\n2,5,8,0,1\n2,5,3,7,9\n");
  add_sensor_columns(sandbox, "charge_scale,cluster_charge_min", "2,3");
  sandbox.write("in/gains.csv", "module,column,gain,pedestal\n5,7,0,0\n");
  sandbox.refuse(std::string(find_pixel_hits) + "--set launch.batch_events=1",
                 "column row: in event 2, module 5 has rows 0 to 7, not 8");
  sandbox.refuse(std::string(find_pixel_hits) + "--set launch.batch_events=1", "pixels.csv, row 6");

  const Outcome outcome = sandbox.run(std::string(find_pixel_hits) + "--set pixels.bad_pixels=drop --report r.json");
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.error, ContainsSubstring("1 of 7 pixels are dropped") &&
                                ContainsSubstring("1 of 7 pixels are saturated") &&
                                ContainsSubstring("2 of 7 rows are of repeated pixels"));
  const std::string report = sandbox.read("r.json");
  for (const char* name : {"cut_clusters", "bad", "masked", "saturated"}) CHECK(figure(report, name) == 1);
  CHECK(figure(report, "hits") == 3);
  CHECK(figure(report, "repeated") == 2);
}

TEST_CASE("A misspelt optional column or table of the pixels is refused", "[pixels_app]") {
  const Sandbox sandbox;
  write_one_plane(sandbox, "event,module,row,column\n1,5,2,2\n");
  SECTION("adc") {
    sandbox.write("in/pixels.csv", "event,module,row,column,adcs\n1,5,2,2,7\n");
    sandbox.refuse(find_pixel_hits, "adcs");
  }
  SECTION("of the sensors") {
    add_sensor_columns(sandbox, "cluster_charge_mn", "2");
    sandbox.refuse(find_pixel_hits, "cluster_charge_mn");
  }
  SECTION("gains") {
    sandbox.write("in/gain.csv", "module,column,gain,pedestal\n5,7,0,0\n");
    sandbox.refuse(find_pixel_hits, "gain");
  }
}

TEST_CASE("Bad pixel conditions are refused by their file, row and column", "[pixels_app]") {
  const Sandbox sandbox;
  write_one_plane(sandbox, "event,module,row,column\n1,5,2,2\n");
  add_sensor_columns(sandbox, "chip_rows", "3");
  sandbox.refuse(find_pixel_hits, "sensors.csv, row 1");
  sandbox.refuse(find_pixel_hits, "column chip_rows: must be a positive divisor of the 8 rows, not 3");
}

TEST_CASE("Simulated pixels have the occupancy, resolution and pulls of the manual", "[pixels_app]") {
  struct Expected {
    const char* detector;
    double pixels_per_hit, layer_0_fraction, resolution_u, resolution_v, pull_u, pull_v, disk_charge;
  };
  const auto expected = GENERATE(Expected{"phase1", 3.63, 0.213, 9.6e-4, 21e-4, 0.98, 1.02, 24000},
                                 Expected{"phase2", 2.15, 0.082, 4.5e-4, 23e-4, 0.95, 0.95, 11000});
  CAPTURE(expected.detector);
  const Sandbox sandbox;
  sandbox.succeed(std::string("kreco simulate pixels --events 2 --output in --set simulation.pixels.pileup=15 "
                              "--set 'tracks.beam_spot=[0.1, 0, 2]' --set simulation.pixels.detector=") +
                  expected.detector);
  sandbox.succeed(std::string(find_pixel_hits) + "--set 'pixels.origin=[0.1, 0, 2]'");
  sandbox.succeed("kreco validate pixels in out --report r.json");
  const std::string report = sandbox.read("r.json");
  const auto is_near = [](double value, double goal) { return std::abs(value / goal - 1) < 0.1; };
  const double hits = figure(report, "all_hits_per_event");
  CHECK(is_near(figure(report, "all_pixels_per_event") / hits, expected.pixels_per_hit));
  CHECK(is_near(figure(report, "layer_0_hits_per_event") / hits, expected.layer_0_fraction));
  CHECK(is_near(figure(report, "all_resolution_u"), expected.resolution_u));
  CHECK(is_near(figure(report, "all_resolution_v"), expected.resolution_v));
  CHECK(is_near(figure(report, "all_pull_u"), expected.pull_u));
  CHECK(is_near(figure(report, "all_pull_v"), expected.pull_v));
  CHECK(is_near(figure(report, "disks_median_charge"), expected.disk_charge));
  CHECK(figure(report, "all_efficiency") > 0.995);
  CHECK(std::abs(figure(report, "all_bias_u")) < 1e-4);
}

TEST_CASE("The validation matches true hits to the nearest hit, and labels that with the nearest of them",
          "[pixels_app]") {
  const Sandbox sandbox;
  write_one_plane(sandbox, "event,module,row,column\n2,5,1,1\n2,5,4,4\n2,5,6,6\n");
  sandbox.edit("in/modules.csv", "v_2\n", "v_2,layer\n");
  sandbox.edit("in/modules.csv", "0,1,0\n", "0,1,0,7\n");
  sandbox.write("in/true_vertices.csv", "event,vertex,z\n1,0,0\n2,0,0\n");
  sandbox.write("in/truth.csv", "event,track,phi,d0,q_over_pt,cot_theta,z0\n2,4,0,0,1,0,0\n");
  sandbox.write(
      "in/true_hits.csv",
      "event,module,track,x,y,z\n1,5,0,0,0,10\n2,5,3,-2.52,-2.5,10\n2,5,4,-2.49,-2.5,10\n2,5,6,0.5,0.53125,10\n");
  sandbox.succeed(find_pixel_hits);
  sandbox.succeed("kreco validate pixels in out --report r.json --output labelled");
  const std::string report = sandbox.read("r.json");
  CHECK(figure(report, "disks_efficiency") == 0.75);
  CHECK(figure(report, "disks_merged") == 2.0 / 3);
  CHECK(figure(report, "disks_unmatched") == 1.0 / 3);
  CHECK(figure(report, "disks_bias_v") == -0.03125);
  const auto labelled = io::open_dataset(sandbox / "labelled");
  const io::Table hits = labelled->read_all({"hits", {{"true_track", io::Type::int32}}});
  CHECK(std::ranges::equal(hits.column<int>("true_track"), std::array{4, 6, -1}));
  CHECK(labelled->tables() == std::vector<std::string>{"hits", "hits_found", "hits_true", "modules", "truth"});
  sandbox.refuse("kreco validate pixels in out --output in", "truth");
}

TEST_CASE("Pixel hits feed the track fit, through a file or in a chain", "[pixels_app]") {
  const Sandbox sandbox;
  write_one_plane(sandbox, "event,module,row,column\n1,0,4,4\n1,1,4,4\n1,2,5,4\n");
  sandbox.write("in/sensors.csv", "sensor,rows,columns,pitch_u,pitch_v,thickness\n0,9,9,0.01,0.01,0.03\n");
  sandbox.write("in/modules.csv",
                "module,sensor,centre_0,centre_1,centre_2,u_0,u_1,u_2,v_0,v_1,v_2\n"
                "0,0,3,0,1,0,1,0,0,0,1\n1,0,6,0,2,0,1,0,0,0,1\n2,0,9,0,3,0,1,0,0,0,1\n");
  sandbox.write("in/candidates.csv", "event,track,hit,order\n1,0,0,0\n1,0,1,1\n1,0,2,2\n");
  sandbox.succeed("kreco-chain --set 'chain.apps=[pixels, tracks]' --input in --output both");
  sandbox.succeed(std::string(find_pixel_hits) + "&& mkdir next && cp out/hits.csv in/candidates.csv next");
  sandbox.succeed("kreco-tracks --input next --conditions in --output fitted");
  CHECK(sandbox.read("both/hits.csv") == sandbox.read("out/hits.csv"));
  CHECK(sandbox.read("both/tracks.csv") == sandbox.read("fitted/tracks.csv"));
  CHECK_THAT(sandbox.read("both/tracks.csv"), ContainsSubstring("\n1,0,3,0,"));  // 3 hits, and fitted
}

}  // namespace
}  // namespace kreco::testing
