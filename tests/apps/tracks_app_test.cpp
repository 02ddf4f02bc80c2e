// kreco-tracks, its two tables of input, and the chain from hits to vertices.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/io/dataset.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

constexpr std::array helix_parameters{"phi", "d0", "q_over_pt", "cot_theta", "z0"};

/// The errors set the scale of each tolerance, which `kreco compare` cannot do.
void check_tracks(const io::Path& actual_folder, const io::Path& expected_folder, const std::string& expected_name) {
  io::Schema schema{"tracks", {{"cov", io::Type::float64, 15}}};
  for (const char* name : {"event", "track", "n_hits", "status", "quality", "phi", "d0", "q_over_pt", "cot_theta", "z0",
                           "z0_error", "pt", "eta", "chi2_ndof"}) {
    schema.fields.push_back({name, io::Type::float64});
  }
  const io::Table actual = io::open_dataset(actual_folder)->read_all(schema);
  const io::Table expected = io::open_dataset(expected_folder)->read_all({expected_name, schema.fields});
  REQUIRE(actual.rows() == expected.rows());
  for (std::size_t row = 0; row < actual.rows(); ++row) {
    CAPTURE(row);
    const auto got = [&](const char* name) { return actual.column<double>(name)[row]; };
    const auto want = [&](const char* name) { return expected.column<double>(name)[row]; };
    const auto cov = [&](const io::Table& table, int entry) { return table.column<double>("cov")[15 * row + entry]; };
    const auto sigma = [&](int n) { return std::sqrt(cov(expected, std::array{0, 5, 9, 12, 14}[n])); };
    for (const char* name : {"event", "track", "n_hits", "status", "quality"}) CHECK(got(name) == want(name));
    for (int i = 0, entry = 0; i < 5; ++i) {
      const double miss = got(helix_parameters[i]) - want(helix_parameters[i]);
      CHECK(std::abs(i == 0 ? std::remainder(miss, 2 * std::numbers::pi) : miss) <= 0.02 * sigma(i));
      for (int j = i; j < 5; ++j, ++entry)
        CHECK(std::abs(cov(actual, entry) - cov(expected, entry)) <= 0.01 * sigma(i) * sigma(j));
    }
    CHECK(std::abs(got("chi2_ndof") - want("chi2_ndof")) <= 0.01 * (1 + want("chi2_ndof")));
    CHECK(std::abs(got("eta") - std::asinh(got("cot_theta"))) < 1e-6);
    CHECK(std::abs(got("z0_error") - std::sqrt(cov(actual, 14))) <= 1e-6 * sigma(4));
    if (want("status") == 0) CHECK(std::abs(got("pt") * std::max(std::abs(got("q_over_pt")), 1e-6) - 1) < 1e-6);
  }
}

TEST_CASE("kreco-tracks gives the expected tracks on the edge cases", "[tracks_app]") {
  const Sandbox sandbox;
  sandbox.bring(GENERATE("tests/data/tracks_edge_riemann", "tests/data/tracks_edge_broken_line"), "case");
  sandbox.succeed("kreco-tracks case/config.yaml --input case/input --output cms");
  sandbox.succeed(
      "kreco-tracks case/config.yaml --input case/input --output corrected --set tracks.formulas=corrected");
  check_tracks(sandbox / "cms", sandbox / "case/expected", "tracks");
  check_tracks(sandbox / "corrected", sandbox / "case/expected", "tracks_corrected");
}

TEST_CASE("The corrected pulls have unit width from 10 to 100 GeV", "[tracks_app]") {
  const Sandbox sandbox;
  sandbox.write("stiff.yaml",
                "tracks: {beam_spot: [0.1, -0.05, 1]}\nsimulation: {events: 12, tracks: {hard_fraction: 1, hard_pt: "
                "[10, 100]}}\n");
  sandbox.succeed(
      "kreco simulate tracks stiff.yaml --output in && kreco convert in/modules.csv uniform --drop material");
  // The default scattering_pt_max would narrow the Riemann fit's pull of cot_theta to 0.93, as the manual says.
  for (const std::string method :
       {"riemann --conditions uniform --set tracks.scattering_pt_max=100", "broken_line --conditions uniform",
        "broken_line --set tracks.scattering_pt_max=100"}) {
    sandbox.succeed("kreco-tracks stiff.yaml --input in --output out --set tracks.method=" + method);
    sandbox.succeed("kreco validate tracks in out --report figures.json");
    const std::string figures = sandbox.read("figures.json");
    INFO(method << figures);
    for (const std::string name : helix_parameters) CHECK(std::abs(figure(figures, name + "_pull") - 1) < 0.07);
    CHECK(std::abs(figure(figures, "mean_chi2_ndof") - 1) < 0.07);
    CHECK(figure(figures, "fitted") == figure(figures, "tracks"));
  }
}

TEST_CASE("With material, the pulls of soft tracks have unit width too", "[tracks_app]") {
  const Sandbox sandbox;
  const std::string method = GENERATE("riemann", "broken_line");
  const std::string has_cov = method == "riemann" ? "true" : "false";
  sandbox.succeed("kreco simulate tracks --events 6 --output in --set simulation.tracks.global_errors=" + has_cov);
  sandbox.succeed("kreco-tracks --input in --output out --set tracks.method=" + method);
  sandbox.succeed("kreco validate tracks in out --report figures.json");
  const std::string figures = sandbox.read("figures.json");
  INFO(method << figures);
  for (const std::string name : helix_parameters) CHECK(std::abs(figure(figures, name + "_pull") - 1) < 0.05);
}

TEST_CASE("Hits become vertices, on the files as they are", "[tracks_app]") {
  const Sandbox sandbox;
  sandbox.succeed("kreco simulate tracks --events 10 --output hits && kreco-tracks --input hits --output tracks");
  sandbox.succeed("kreco-vertices --input tracks --output vertices");
  sandbox.succeed("kreco validate tracks hits tracks --report tracks.json");
  sandbox.succeed("kreco validate vertices hits vertices --report vertices.json");
  const std::string tracks = sandbox.read("tracks.json");
  CHECK(std::abs(figure(tracks, "phi_resolution") / 3.6e-3 - 1) < 0.1);
  CHECK(std::abs(figure(tracks, "d0_resolution") / 98e-4 - 1) < 0.1);
  CHECK(std::abs(figure(tracks, "z0_resolution") / 180e-4 - 1) < 0.1);
  CHECK(figure(sandbox.read("vertices.json"), "efficiency") > 0.7);
  CHECK(figure(sandbox.read("vertices.json"), "fake") < 0.05);

  sandbox.succeed("kreco simulate tracks --events 11 --output other");
  sandbox.refuse("kreco validate tracks other tracks", "not the result of that input");
}

TEST_CASE("Threads, teams and batches change no bit of the tracks", "[tracks_app]") {
  const Sandbox sandbox;
  const std::string errors = GENERATE("false", "true");
  sandbox.succeed(
      "kreco simulate tracks --events 7 --output in --set simulation.tracks.pileup=15 --set "
      "simulation.tracks.global_errors=" +
      errors);
  sandbox.succeed("kreco-tracks --input in --output one --kokkos-num-threads=1");
  sandbox.succeed(
      "kreco-tracks --input in --output many --kokkos-num-threads=4 --set launch.batch_events=2 --set "
      "launch.team_size=4 --report report.json");
  const std::string tracks = sandbox.read("one/tracks.csv");
  CHECK(tracks == sandbox.read("many/tracks.csv"));
  CHECK(figure(sandbox.read("report.json"), "items") == static_cast<double>(std::ranges::count(tracks, '\n') - 1));
}

/// Events 9 and 4 have a track, and event 6 has only a hit.
void write_small_input(const Sandbox& sandbox) {
  sandbox.write("in/modules.csv", "module,u_0,u_1,u_2,v_0,v_1,v_2\n5,0,1,0,0,0,1\n8,0,1,0,0,0,1\n");
  sandbox.write("in/hits.csv",
                "event,hit,x,y,z,module,var_u,var_v\n"
                "9,1,3,0,1,5,1e-6,4e-6\n9,2,7,0.1,2,5,1e-6,4e-6\n9,3,11,0.4,3,5,1e-6,4e-6\n"
                "6,1,3,0,1,5,1e-6,4e-6\n"
                "4,1,3,0,1,8,1e-6,4e-6\n4,2,7,0.1,2,5,1e-6,4e-6\n");
  sandbox.write("in/candidates.csv", "event,track,hit,order\n9,7,1,0\n9,7,2,1\n9,7,3,2\n4,0,1,0\n4,0,2,1\n");
}

TEST_CASE("Events may have no candidates, and global errors win over local ones", "[tracks_app]") {
  using Catch::Matchers::ContainsSubstring;
  const Sandbox sandbox;
  write_small_input(sandbox);
  const std::string fit =
      "kreco-tracks --input in --output out --set launch.batch_events=" + std::to_string(GENERATE(1, 2, 3));
  sandbox.succeed(fit);
  CHECK_THAT(sandbox.read("out/tracks.csv"),
             ContainsSubstring("\n9,7,3,0,1,") && ContainsSubstring("\n4,0,2,1,0,0,0,"));

  sandbox.write("in/hits.csv",
                "event,hit,x,y,z,module,var_u,var_v,cov_0,cov_1,cov_2,cov_3,cov_4,cov_5\n"
                "9,1,3,0,1,77,1,1,0,0,0,0,0,0\n9,2,7,0,2,77,1,1,1,0,0,1,0,1\n9,3,11,0,3,77,1,1,1,0,0,1,0,1\n");
  sandbox.edit("in/candidates.csv", "4,0,1,0\n4,0,2,1\n", "");
  sandbox.succeed(fit);
  CHECK_THAT(sandbox.read("out/tracks.csv"), ContainsSubstring("\n9,7,3,2,0,0,"));

  sandbox.write("in/candidates.csv", "event,track,hit,order\n");
  sandbox.succeed(fit);
  CHECK(std::ranges::count(sandbox.read("out/tracks.csv"), '\n') == 1);
}

TEST_CASE("Hits without errors take them from their modules, or from two keys", "[tracks_app]") {
  const Sandbox sandbox;
  sandbox.write("in/candidates.csv", "track,hit,order\n7,1,0\n7,2,1\n7,3,2\n");
  const auto fit = [&](const std::string& hits, const std::string& modules, const std::string& keys) {
    sandbox.write("in/hits.csv", "hit,x,y,z" + hits);
    sandbox.write("in/modules.csv", "module,u_0,u_1,u_2,v_0,v_1,v_2" + modules);
    sandbox.succeed("kreco-tracks --input in --output out " + keys);
    return sandbox.read("out/tracks.csv");
  };
  const std::string axes = "\n5,0,1,0,0,0,1\n8,0,1,0,0,0,1\n";
  const std::string on_modules = ",module\n1,2,0,1,5\n2,4,0,2,8\n3,8,0,3,5\n";
  const std::string keys = "--set tracks.var_u=1e-6 --set tracks.var_v=4e-6";
  const std::string alike =
      fit(",module,var_u,var_v\n1,2,0,1,5,1e-6,4e-6\n2,4,0,2,8,1e-6,4e-6\n3,8,0,3,5,1e-6,4e-6\n", axes, "");
  CHECK(fit(on_modules, axes, keys) == alike);
  CHECK(fit("\n1,2,0,1\n2,4,0,2\n3,8,0,3\n", axes, keys) == alike);
  sandbox.refuse("kreco-tracks --input in --output other", "the hits need errors");

  const std::string unlike =
      fit(",module,var_u,var_v\n1,2,0,1,5,1e-6,4e-6\n2,4,0,2,8,2e-5,3e-5\n3,8,0,3,5,1e-6,4e-6\n", axes, keys);
  CHECK(unlike != alike);
  CHECK(fit(on_modules, ",var_u,var_v\n8,0,1,0,0,0,1,2e-5,3e-5\n5,0,1,0,0,0,1,1e-6,4e-6\n", keys) == unlike);
  sandbox.edit("in/modules.csv", "3e-5", "0");
  sandbox.refuse("kreco-tracks --input in --output other",
                 "modules.csv, row 1, column var_v: it must be finite and above 0");
}

TEST_CASE("kreco-tracks names the fault in bad input", "[tracks_app]") {
  const auto [name, from, to, message] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"candidates", "4,0,2,1", "4,0,3,1", "candidates.csv, row 5, column hit: hit 3 is not in this event's hits"},
      {"candidates", "4,0,2,1", "4,0,2,0", "candidates.csv, row 5, column order: order 0 is repeated in track 0"},
      {"candidates", "4,0,2,1", "6,0,1,1", "row 5, column event: event 6 comes earlier in in/hits.csv. Sort both"},
      {"candidates", "4,0,2,1", "3,0,1,1", "row 5, column event: event 3 has no rows in in/hits.csv"},
      {"candidates", "4,0,2,1", "9,0,1,1", "row 5, column event: event 9 comes back"},
      {"hits", "4,2,7", "4,1,7", "hits.csv, row 6, column hit: hit 1 is repeated"},
      {"hits", "6,1,3,0,1,5", "6,1,3,0,1,6", "hits.csv, row 4, column module: module 6 is not in"},
      {"hits", "module", "sensor", "the hits need errors"},
      {"hits", "var_v", "cov_0", "column cov_1 is missing"},
      {"modules", "8,0,1", "5,0,1", "modules.csv, row 2, column module: module 5 is repeated"},
      {"modules", "8,0,1", "8,0,10", "See modules, row 2, column u: it must be a unit vector"},
      {"modules", "8,0,1,0", "8,0,0,-1", "See modules, row 2, column v: it is parallel to u"},
      {"modules", "v_2\n5,0,1,0,0,0,1\n8,0,1,0,0,0,1", "v_2,material\n5,0,1,0,0,0,1,0\n8,0,1,0,0,0,1,-1",
       "modules.csv, row 2, column material: it must be finite and at least 0"},
      {"modules", "0,0,1\n", "0,0,nan\n", "See modules, row 1, column v"},
  }));
  const Sandbox sandbox;
  write_small_input(sandbox);
  sandbox.edit("in/" + name + ".csv", from, to);
  sandbox.refuse("kreco-tracks --input in --output out --set launch.batch_events=1", message);
}

TEST_CASE("kreco-tracks refuses bad settings and absent tables", "[tracks_app]") {
  const Sandbox sandbox;
  write_small_input(sandbox);
  const std::string fit = "kreco-tracks --input in --output out";
  for (const std::string setting :
       {"field=0", "method=kalman", "radiation_length=0", "scattering_riemann=-1", "scattering_pt_max=0",
        "beam_spot=[1,2]", "chi2_coefficients=[1,2,3,.nan]", "triplet_d0_max=-1", "mass=-1", "beam_pipe_radius=-1",
        "beam_pipe_material=.inf", "var_u=1e-6"}) {
    sandbox.refuse((fit + " --set 'tracks.").append(setting).append("'"),
                   "tracks." + setting.substr(0, setting.find('=')));
  }
  sandbox.succeed("mkdir conditions && mv in/modules.csv conditions");
  sandbox.refuse(fit, "--conditions");
  sandbox.succeed("rm in/candidates.csv");
  sandbox.refuse(fit + " --conditions conditions", "candidates.csv: no such table");
  sandbox.refuse("kreco-tracks --input conditions --output out", "hits.csv: no such table");
}

}  // namespace
}  // namespace kreco::testing
