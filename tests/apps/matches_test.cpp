// The tables of `kreco validate --output`.

#include <algorithm>
#include <cmath>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/io/dataset.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

TEST_CASE("A vertex is matched, merged, repeated or fake as the manual says", "[matches]") {
  const Sandbox sandbox;
  // The tracks of the true vertices 0, 1 and 2, and one of none, with their found vertices.
  const std::string owners = "0000000111122";
  const std::string holders = "0000011000122";
  std::string tracks = "run,event,track,z0,z0_error,pt,true_vertex\n5,9,99,1,0.01,2,-1\n";
  std::string links = "run,event,track,vertex\n";
  for (std::size_t track = 0; track < owners.size(); ++track) {
    tracks += "5,9," + std::to_string(track) + ",1,0.01,2," + owners[track] + "\n";
    links += "5,9," + std::to_string(track) + "," + holders[track] + "\n";
  }
  sandbox.write("in/tracks.csv", tracks);
  sandbox.write("in/true_vertices.csv", "run,event,vertex,z\n5,9,0,1\n5,9,1,1.5\n5,9,2,3\n");
  sandbox.write("out/track_vertex.csv", links + "5,9,99,3\n");
  sandbox.write("out/vertices.csv", "run,event,vertex,z\n5,9,0,1.0625\n5,9,1,1\n5,9,2,3.25\n5,9,3,1\n");
  sandbox.succeed("kreco validate vertices in out --output matches");
  CHECK(sandbox.read("matches/vertices_true.csv") ==
        "run,event,vertex,z,n_tracks,findable,matches\n5,9,0,1,7,1,2\n5,9,1,1.5,4,1,0\n5,9,2,3,2,0,0\n");
  CHECK(sandbox.read("matches/vertices_found.csv") ==
        "run,event,vertex,z,n_tracks,matched,merged,true_vertex,true_n_tracks,z_residual\n"
        "5,9,0,1.0625,8,1,1,0,7,0.0625\n5,9,1,1,3,1,0,0,7,0\n5,9,2,3.25,2,0,0,-1,0,nan\n5,9,3,1,1,0,0,-1,0,nan\n");
  sandbox.refuse("kreco validate vertices in out --output out", "result");
}

TEST_CASE("A candidate is matched by three quarters of its hits, under a wide id too", "[matches]") {
  const Sandbox sandbox;
  sandbox.write("in/modules.csv", "module,layer\n0,0\n1,1\n2,2\n3,3\n");
  sandbox.write("in/truth.csv", "track,q_over_pt,d0,z0\n4503599627370496,-0.5,0,1\n8,2,0,1\n9,0.25,0,1\n");
  sandbox.write("in/hits.csv",
                "hit,module,true_track\n1,0,4503599627370496\n2,1,4503599627370496\n3,2,4503599627370496\n"
                "4,0,8\n5,1,8\n6,3,8\n7,3,9\n8,3,-1\n");
  sandbox.write("out/candidates.csv", "track,hit\n0,8\n0,1\n0,2\n0,3\n1,4\n1,5\n1,7\n2,1\n2,2\n2,3\n");
  sandbox.succeed("kreco validate candidates in out --output matches");
  CHECK(sandbox.read("matches/candidates_true.csv") ==
        "event,track,pt,eta,accepted,findable,matches\n"
        "0,4503599627370496,2,nan,1,1,2\n0,8,0.5,nan,1,0,0\n0,9,4,nan,0,0,0\n");
  CHECK(sandbox.read("matches/candidates_found.csv") ==
        "event,track,matched,true_track,true_pt,true_eta\n"
        "0,0,1,4503599627370496,2,nan\n0,1,0,-1,nan,nan\n0,2,1,4503599627370496,2,nan\n");
}

std::vector<double> match_column(const Sandbox& sandbox, const std::string& table, const std::string& column) {
  const io::Table rows = io::open_dataset(sandbox / "matches")->read_all({table, {{column, io::Type::float64}}});
  return {rows.column<double>(column).begin(), rows.column<double>(column).end()};
}

TEST_CASE("A chain's matches give its figures, and the manual has their columns", "[matches]") {
  const Sandbox sandbox;
  sandbox.write("job.yaml",
                "chain: {apps: [pixels, candidates, tracks, vertices]}\nsimulation: {pixels: {pileup: 8}}\n");
  sandbox.succeed(
      "kreco simulate chain job.yaml --events 2 --output in && kreco-chain job.yaml --input in --output out");
  sandbox.succeed("kreco validate chain in out --output matches --report figures.json");
  const std::string figures = sandbox.read("figures.json");
  const auto fraction = [&](const std::string& table, const std::string& column, const std::string& among) {
    const std::vector<double> values = match_column(sandbox, table, column);
    const std::vector<double> counted = match_column(sandbox, table, among);
    double passed = 0;
    for (std::size_t row = 0; row < values.size(); ++row) passed += counted[row] == 1 && values[row] > 0 ? 1 : 0;
    return passed / static_cast<double>(std::ranges::count(counted, 1));
  };
  CHECK(fraction("candidates_true", "matches", "findable") == figure(figures, "candidates.efficiency"));
  CHECK(fraction("tracks_true", "good_matches", "findable") == figure(figures, "candidates.good_efficiency"));
  CHECK(std::abs(1 - fraction("tracks_found", "matched", "quality") - figure(figures, "candidates.good_fake")) < 1e-12);
  CHECK(fraction("vertices_true", "matches", "findable") == figure(figures, "vertices.efficiency"));
  CHECK(fraction("hits_true", "merged", "matched") == figure(figures, "pixels.all_merged"));

  std::vector<double> pulls = match_column(sandbox, "tracks_found", "z0_pull");
  std::erase_if(pulls, [](double pull) { return std::isnan(pull); });
  std::ranges::sort(pulls);
  REQUIRE(static_cast<double>(pulls.size()) == figure(figures, "tracks.fitted"));
  const auto quantile = [&](double part) { return pulls[std::lround(part * static_cast<double>(pulls.size() - 1))]; };
  CHECK(std::abs((quantile(0.84135) - quantile(0.15865)) / 2 - figure(figures, "tracks.z0_pull")) < 1e-6);

  sandbox.bring("docs", "docs");
  const auto matches = io::open_dataset(sandbox / "matches");
  for (const std::string& table : matches->tables()) {
    for (const std::string& column : matches->columns(table)) {
      if (table == "tracks_found" && (column.ends_with("_pull") || column.ends_with("_residual"))) continue;
      CHECK_THAT(sandbox.read("docs/validation.md"), Catch::Matchers::ContainsSubstring("`" + column + "`"));
    }
  }
}

}  // namespace
}  // namespace kreco::testing
