#include <cmath>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "kreco/core/io/dataset.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr const char* run_tracks = "kreco-dedx --input case/input --conditions case/conditions --output out";
constexpr const char* run_evaluate = "kreco-dedx --set dedx.mode=evaluate --input in --output out";
constexpr const char* run_fit = "kreco-dedx --set dedx.mode=fit --input in --output out";

/// Polynomial 0 is 2 (1 + 2 x0 + 3 x1), and polynomial 5 is 10 below x0 = 1 and 20 above.
void write_polynomials(const Sandbox& sandbox) {
  sandbox.write("in/polynomials.csv", "polynomial,dim,degree,interaction_only,scale\n5,2,0,0,1\n0,2,1,0,2\n");
  sandbox.write("in/polynomial_axes.csv", "polynomial,axis,min,max,vertices\n5,1,-9,9,2\n5,0,0,2,3\n");
  sandbox.write("in/polynomial_coefficients.csv", "polynomial,value\n0,1\n0,2\n0,3\n5,10\n5,20\n");
  sandbox.write("in/points.csv", "polynomial,x_0,x_1,y,weight\n0,1,2,4,1\n5,0.5,0,6,1\n5,1,0,8,1\n");
}

TEST_CASE("kreco-dedx gives O2's charges and the manual's rules on the edge cases", "[dedx_app]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/dedx_edge_cases", "case");
  sandbox.succeed(run_tracks);
  sandbox.succeed("kreco compare case/expected out --relative 1e-4");
  sandbox.succeed(run_tracks + std::string("2 --set launch.batch_events=1 --set launch.team_size=2"));
  CHECK(sandbox.read("out2/dedx.csv") == sandbox.read("out/dedx.csv"));
}

TEST_CASE("Conditions of which nothing is used get a warning", "[dedx_app]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/dedx_edge_cases", "case");
  const std::string command = "kreco-dedx --set dedx.topology=none --input case/input --output out --conditions ";
  const Outcome mistaken = sandbox.run(command + "case/expected");
  CHECK(mistaken.status == 0);
  CHECK_THAT(mistaken.error, ContainsSubstring("case/expected has none of the tables pads, stack_corrections"));
  CHECK(sandbox.run(command + "case/conditions").error.empty());
}

TEST_CASE("kreco-dedx measures 4,000 simulated tracks within 1 %, with a resolution of 4.7 %", "[dedx_app]") {
  const Sandbox sandbox;
  const std::string input = io::hdf5_is_built() ? "in.h5" : "in";
  sandbox.succeed("kreco simulate dedx --events 4 --seed 1 --output " + input);
  sandbox.succeed("kreco-dedx --output out --input " + input);
  sandbox.succeed("kreco validate dedx " + input + " out --report figures.json");
  const std::string figures = sandbox.read("figures.json");
  CHECK(figure(figures, "tracks") > 3500);
  for (const std::string charge : {"dedx_tot", "dedx_max"}) {
    CHECK(std::abs(figure(figures, charge + "_mean") - 1) < 0.01);
    CHECK(figure(figures, charge + "_resolution") <= 0.047);
  }
  CHECK(figure(figures, "low_kaon_separation") > 5);
  CHECK(figure(figures, "middle_proton_separation") < 2);
}

TEST_CASE("kreco-dedx evaluates points in their order, in batches of any size", "[dedx_app]") {
  const Sandbox sandbox;
  write_polynomials(sandbox);
  const std::string setting = GENERATE("launch.batch_events=auto", "launch.batch_events=2", "dedx.precision=double");
  CHECK_THAT(sandbox.succeed(run_evaluate + (" --set " + setting)), ContainsSubstring("3 points"));
  CHECK(sandbox.read("out/values.csv") == "value\n18\n10\n20\n");
}

TEST_CASE("A fit's output loads as conditions", "[dedx_app]") {
  const Sandbox sandbox;
  write_polynomials(sandbox);
  const Outcome outcome = sandbox.run(run_fit + std::string(" --set launch.batch_events=1"));
  CHECK_THAT(outcome.error, ContainsSubstring("1 of 3 cells"));
  CHECK(sandbox.read("out/fit_cells.csv") == "polynomial,cell,points,rank,chi2\n0,0,1,1,0\n5,0,1,1,0\n5,1,1,1,0\n");
  sandbox.succeed("kreco-dedx --set dedx.mode=evaluate --input in --conditions out --output back");
  CHECK(sandbox.read("back/values.csv") == "value\n4\n6\n8\n");
}

TEST_CASE("A fit without conditions takes its shape from x, and keeps double precision through HDF5", "[dedx_app]") {
  const Sandbox sandbox;
  sandbox.write("in/points.csv",
                GENERATE("x", "x_0") + std::string(",y\n404.1,0.1\n404.2,0.4\n404.3,0.9\n404.4,1.6\n"));
  const Outcome outcome = sandbox.run(run_fit + std::string(" --set dedx.degree=2"));
  CHECK(outcome.error.empty());
  CHECK(sandbox.read("out/polynomials.csv")
            .starts_with("polynomial,dim,degree,interaction_only,scale,single_error\n0,1,2,0,1,"));
  CHECK(!sandbox.contents().contains("out/polynomial_axes.csv"));
  sandbox.write("wanted/polynomial_coefficients.csv", "polynomial,value\n0,1632160\n0,-8080\n0,10\n");
  sandbox.succeed("cp out/polynomials.csv out/fit_cells.csv wanted && kreco compare wanted out --relative 1e-10");
  if (!io::hdf5_is_built()) SKIP("this build has no HDF5");
  sandbox.succeed(
      "kreco convert in in.h5 && kreco-dedx --set dedx.mode=fit --set dedx.degree=2 --input in.h5 --output b");
  CHECK(sandbox.read("b/polynomial_coefficients.csv") == sandbox.read("out/polynomial_coefficients.csv"));
}

/// 21 points of a polynomial of this degree, for x within 5 of `middle`. Returns their y.
std::vector<double> write_curve(const Sandbox& sandbox, int middle, int degree) {
  std::vector<double> y;
  std::string text = "x,y\n";
  for (int n = -10; n <= 10; ++n) {
    y.push_back(1 + 0.01 * n + 0.1 * std::pow(n / 10.0, degree));
    text += fmt::format("{},{}\n", middle + n / 2.0, y.back());
  }
  sandbox.write("in/points.csv", text);
  return y;
}

TEST_CASE("A fit and an evaluation with default keys reproduce the points, wherever they lie", "[dedx_app]") {
  const Sandbox sandbox;
  const int middle = GENERATE(0, 60, -2020);
  const std::vector<double> y = write_curve(sandbox, middle, 3);
  sandbox.succeed(run_fit);
  const std::string evaluate = "kreco-dedx --set dedx.mode=evaluate --input in --conditions out --output ";
  CHECK(sandbox.run(evaluate + "auto").error.empty());
  const io::Table values = io::open_dataset(sandbox / "auto")->read_all({"values", {{"value", io::Type::float64}}});
  REQUIRE(values.rows() == y.size());
  for (std::size_t row = 0; row < y.size(); ++row) CHECK(std::abs(values.column<double>("value")[row] - y[row]) < 1e-6);

  const Outcome in_single = sandbox.run(evaluate + "single --set dedx.precision=single");
  CHECK((sandbox.read("single/values.csv") == sandbox.read("auto/values.csv")) == (middle == 0));
  CHECK((in_single.error.find("Set dedx.precision to double") != std::string::npos) == (middle == -2020));
}

TEST_CASE("A fit that double precision cannot hold is refused", "[dedx_app]") {
  const Sandbox sandbox;
  write_curve(sandbox, 2020, 6);
  sandbox.refuse(run_fit + std::string(" --set dedx.degree=6"), "Subtract an offset from x");
}

TEST_CASE("A polynomial that the topology does not use may be broken", "[dedx_app]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/dedx_edge_cases", "case");
  sandbox.succeed("echo 20,nan >> case/conditions/polynomial_coefficients.csv");
  sandbox.succeed(run_tracks);
  sandbox.succeed("kreco compare case/expected out --relative 1e-4");
}

TEST_CASE("kreco-dedx writes empty tables for an empty input", "[dedx_app]") {
  const Sandbox sandbox;
  write_polynomials(sandbox);
  for (const std::string header : {"x_0,x_2,y\n", "x,x_0,x_1,y\n"}) {
    sandbox.write("in/points.csv", header);
    sandbox.refuse("kreco-dedx --set dedx.mode=fit --input in --output out", "with no gap");
  }
  sandbox.write("in/points.csv", "x_0,x_1,y\n");
  sandbox.write("in/clusters.csv", "event,track,sector,row,pad,q_tot,q_max,snp,tgl,z\n");
  sandbox.succeed(run_evaluate);
  CHECK(sandbox.read("out/values.csv") == "value\n");
  sandbox.succeed(run_fit);
  CHECK(sandbox.read("out/fit_cells.csv") == "polynomial,cell,points,rank,chi2\n0,0,0,0,0\n5,0,0,0,0\n5,1,0,0,0\n");
  sandbox.succeed("kreco-dedx --set dedx.topology=none --input in --output out");
  CHECK(sandbox.read("out/dedx.csv").ends_with("n_rejected\n"));
}

TEST_CASE("kreco-dedx refuses a bad parameter by its key", "[dedx_app]") {
  const Sandbox sandbox;
  for (const std::string setting :
       {"mode=track", "topology=spline", "truncate_low=-1", "truncate_low=77", "truncate_high=129", "truncate_low=1.5",
        "default_threshold=.nan", "gain_max=0", "residual_gain_min=1.4", "precision=half", "degree=33"}) {
    sandbox.refuse("kreco-dedx --set dedx." + setting, "dedx." + setting.substr(0, setting.find('=')));
  }
  for (const std::string setting : {"tracks=0", "degree=6", "vertices=[2]", "vertices=[2,2,2,2,1]"}) {
    sandbox.refuse("kreco simulate dedx --output out --set 'simulation.dedx." + setting + "'",
                   "simulation.dedx." + setting.substr(0, setting.find('=')));
  }
}

using Edit = std::tuple<std::string, std::string, std::string, std::string>;

TEST_CASE("kreco-dedx refuses a bad cluster, pad or stack by its file, row and column", "[dedx_app]") {
  const auto [table, from, to, message] = GENERATE(values<Edit>({
      {"clusters", "0,7,35,", "0,7,36,", "row 2, column sector: must be from 0 to 35, not 36"},
      {"clusters", "35,151,", "35,152,", "row 2, column row"},
      {"clusters", "35,151,", "35,-1,", "row 2, column row"},
      {"clusters", "9,1\n", "9,2\n", "row 2, column sub_threshold"},
      {"pads", "35,151,137", "36,151,137", "row 2, column sector"},
      {"pads", "35,151,137", "35,152,137", "row 2, column row"},
      {"pads", "35,151,137", "35,151,138", "row 2, column pad: must be from 0 to 137"},
      {"pads", "35,151,137", "0,0,0", "row 2, column pad: this sector, row and pad are repeated"},
      {"stack_corrections", "35,3,", "-1,3,", "row 2, column sector"},
      {"stack_corrections", "35,3,", "35,4,", "row 2, column stack"},
      {"stack_corrections", "35,3,", "0,0,", "row 2, column stack: this sector and stack are repeated"},
      {"stack_corrections", "35,3,1", "35,3,nan", "row 2, column tot_0"},
      {"stack_corrections", "0.5", "inf", "row 2, column max_7"},
  }));
  const Sandbox sandbox;
  sandbox.write("in/clusters.csv",
                "event,track,sector,row,pad,q_tot,q_max,snp,tgl,z,sub_threshold\n0,7,0,0,1,50,9,0,0,9,0\n"
                "0,7,35,151,1,50,9,0,0,9,1\n");
  sandbox.write("in/pads.csv", "sector,row,pad,threshold\n0,0,0,3\n35,151,137,4.5\n");
  sandbox.write("in/stack_corrections.csv",
                "sector,stack,tot_0,tot_1,tot_2,tot_3,tot_4,tot_5,tot_6,tot_7,max_0,max_1,max_2,max_3,max_4,max_5,"
                "max_6,max_7\n0,0,1,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0\n35,3,1,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0.5\n");
  sandbox.edit("in/" + table + ".csv", from, to);
  sandbox.refuse("kreco-dedx --set dedx.topology=none --input in --output out", table + ".csv, " + message);
}

TEST_CASE("kreco-dedx refuses bad polynomials and points by their file, row and column", "[dedx_app]") {
  const auto [table, from, to, message] = GENERATE(values<Edit>({
      {"polynomials", "0,2,1", "5,2,1", "polynomials.csv, row 2, column polynomial: 5 is repeated"},
      {"polynomials", "0,2,1", "0,0,1", "polynomials.csv, row 2, column dim"},
      {"polynomials", "0,2,1", "0,2,-1", "polynomials.csv, row 2, column degree"},
      {"polynomials", "0,2,1", "0,32,5", "row 2, column degree: 5 in 32 dimensions gives more than 100000 terms"},
      {"polynomials", "1,0,2", "1,2,2", "polynomials.csv, row 2, column interaction_only"},
      {"polynomial_axes", "5,0,0", "6,0,0", "axes.csv, row 2, column polynomial: 6 is not an id"},
      {"polynomial_axes", "5,0,0", "5,1,0", "axes.csv, row 2, column axis: 1 is repeated"},
      {"polynomial_axes", "5,0,0", "5,2,0", "axes.csv, row 2, column axis: must be from 0 to 1"},
      {"polynomial_axes", "5,0,0,2,3\n", "", "polynomials.csv, row 1, column dim: is 2, but the number of axes is 1"},
      {"polynomial_axes", "0,2,3", "2,2,3", "axes.csv, row 2, column max: must be above min"},
      {"polynomial_axes", "0,2,3", "nan,2,3", "axes.csv, row 2, column min"},
      {"polynomial_axes", "0,2,3", "0,2,1", "axes.csv, row 2, column vertices"},
      {"points", "5,1,0", "6,1,0", "points.csv, row 3, column polynomial: 6 is not an id"},
      {"points", "x_1", "other", "points.csv, row 1, column x: polynomial 0 has 2 dimensions, and x has only 1"},
  }));
  const Sandbox sandbox;
  write_polynomials(sandbox);
  sandbox.edit("in/" + table + ".csv", from, to);
  sandbox.refuse(run_evaluate + std::string(" --set launch.batch_events=2"), message);
  sandbox.refuse(run_fit, message);
}

TEST_CASE("Only an evaluation reads coefficients, and only a fit needs finite points", "[dedx_app]") {
  const auto [table, from, to, message] = GENERATE(values<Edit>({
      {"polynomials", "1,0,2", "1,0,nan", "polynomials.csv, row 2, column scale"},
      {"polynomial_coefficients", "5,20", "6,20", "coefficients.csv, row 5, column polynomial: 6 is not an id"},
      {"polynomial_coefficients", "5,20", "0,20", "coefficients.csv, row 5, column polynomial: 0 comes back"},
      {"polynomial_coefficients", "5,20", "5,inf", "coefficients.csv, row 5, column value"},
      {"polynomial_coefficients", "5,20\n", "", "polynomials.csv, row 1, column polynomial: has 1 coefficients"},
      {"points", "5,1,0,8,1", "5,1,nan,8,0", "points.csv, row 3, column x_1"},
      {"points", "8,1", "inf,1", "points.csv, row 3, column y"},
      {"points", "8,1", "8,-1", "points.csv, row 3, column weight"},
      {"points", "8,1", "8,nan", "points.csv, row 3, column weight"},
  }));
  const Sandbox sandbox;
  write_polynomials(sandbox);
  sandbox.edit("in/" + table + ".csv", from, to);
  sandbox.refuse(table == "points" ? run_fit : run_evaluate, message);
  sandbox.succeed(table == "points" ? run_evaluate : run_fit);
}

TEST_CASE("The polynomial topology never falls back to another", "[dedx_app]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/dedx_edge_cases", "case");
  sandbox.refuse("kreco-dedx --input case/input --output out", "--conditions");
  sandbox.write("in/polynomials.csv", "polynomial,dim,degree\n0,5,0\n");
  sandbox.write("in/polynomial_coefficients.csv", "polynomial,value\n0,1\n");
  const std::string command = "kreco-dedx --input case/input --conditions in --output out";
  sandbox.refuse(command, "polynomials.csv: polynomial 1 is missing");
  sandbox.edit("in/polynomials.csv", "0,5,0", "0,4,0");
  sandbox.refuse(command, "polynomials.csv, row 1, column dim: must be 5");
}

}  // namespace
}  // namespace kreco::testing
