#include <cmath>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/io/dataset.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr const char* run_case =
    "kreco-ecal case/config.yaml --input case/input --conditions case/conditions --output out";

TEST_CASE("kreco-ecal gives CMSSW's rechits on the edge cases", "[ecal_app]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/ecal_edge_cases", "case");
  const Outcome outcome = sandbox.run(run_case);
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.error, ContainsSubstring("2 of 100 frames are skipped"));

  io::Schema schema{"rechits", {io::event_field()}};
  for (const char* name : {"channel", "flags", "amplitude", "chi2", "time", "time_error"}) {
    schema.fields.push_back({name, io::Type::float64});
  }
  schema.fields.push_back({"bx_amplitude", io::Type::float64, 10});
  const io::Table expected = io::open_dataset(sandbox / "case/expected")->read_all(schema);
  const io::Table got = io::open_dataset(sandbox / "out")->read_all(schema);
  REQUIRE(got.rows() == expected.rows());
  for (std::size_t row = 0; row < got.rows(); ++row) {
    CAPTURE(row);
    const auto wanted = [&](const char* name) { return expected.column<double>(name)[row]; };
    const auto miss = [&](const char* name) { return std::abs(got.column<double>(name)[row] - wanted(name)); };
    double largest = 0;
    for (const double a : expected.column<double>("bx_amplitude").subspan(10 * row, 10)) {
      largest = std::max(largest, std::abs(a));
    }
    // Frames unlike any sum of pulses lead to systems that are singular in single precision.
    const double slack = wanted("chi2") > 1000 ? 30 : 1;
    const double error = std::max(wanted("time_error"), 0.0);
    CHECK(got.column<std::uint64_t>("event")[row] == expected.column<std::uint64_t>("event")[row]);
    CHECK(miss("channel") == 0);
    CHECK(miss("flags") == 0);
    CHECK(miss("amplitude") <= slack * (0.02 + 2e-4 * largest));
    CHECK(miss("chi2") <= slack * (0.01 + 2e-3 * wanted("chi2")));
    CHECK(miss("time") <= 0.02 + 2e-3 * error);
    CHECK(miss("time_error") <= 0.005 + 5e-3 * error);
  }
}

TEST_CASE("kreco-ecal recovers simulated energies and times", "[ecal_app]") {
  const Sandbox sandbox;
  sandbox.succeed("kreco simulate ecal --events 1 --set simulation.ecal.regions=barrel --output in");
  sandbox.succeed("kreco-ecal --input in --output out && kreco validate ecal in out --report figures.json");
  const std::string figures = sandbox.read("figures.json");
  CHECK(figure(figures, "high_frames") > 150);
  CHECK(std::abs(figure(figures, "high_energy_bias")) < 0.004);
  CHECK(figure(figures, "high_energy_rms") < 0.007);
  CHECK(figure(figures, "high_time_rms") < 0.3);
  CHECK(figure(figures, "empty_energy_rms") < 0.025);
}

TEST_CASE("Simulated times are calibrated", "[ecal_app]") {
  const std::string region = GENERATE("barrel", "endcap");
  const Sandbox sandbox;
  sandbox.succeed("kreco simulate ecal --events 1 --output in --set 'simulation.ecal={signal_fraction: 1, regions: " +
                  region + "}'");
  sandbox.succeed("kreco-ecal --input in --output out && kreco validate ecal in out --report figures.json");
  const std::string figures = sandbox.read("figures.json");
  CHECK(std::abs(figure(figures, "high_time_bias")) < 0.1);
  // In the endcap, pile-up gives smaller pulses a tail of late times.
  if (region == "barrel") CHECK(std::abs(figure(figures, "medium_time_bias")) < 0.1);
}

TEST_CASE("kreco-ecal refuses a bad parameter by its key", "[ecal_app]") {
  const Sandbox sandbox;
  for (const std::string setting : {"active_bx=[1]",
                                    "active_bx=[0,0]",
                                    "active_bx=[]",
                                    "sample_period=0",
                                    "peak_sample=-1",
                                    "bunch_samples=-1",
                                    "polarity=0",
                                    "adc_limits=[5,5]",
                                    "adc_limits=4095",
                                    "barrel.time_constant_term=-1",
                                    "max_iterations=0",
                                    "chi2_tolerance=-1",
                                    "saturated_amplitude=-1",
                                    "time_method=fit",
                                    "barrel.adc_to_gev=0",
                                    "barrel.alpha=0",
                                    "endcap.beta=-1",
                                    "barrel.time_polynomial=[1]",
                                    "endcap.ratio_limits=[2,1]",
                                    "barrel.laser_limits=[-1,1]",
                                    "barrel.out_of_time_sigmas=[1,-1]",
                                    "endcap.time_offset=.nan"}) {
    sandbox.refuse("kreco-ecal --set 'ecal." + setting + "'", "ecal." + setting.substr(0, setting.find('=')));
  }
}

TEST_CASE("kreco-ecal refuses a bad value by its file, row and column", "[ecal_app]") {
  const auto [file, from, to, message] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"input/digis.csv", "4942,0,0", "4942,0,4096", "digis.csv, row 2, column adc_1: 4096 is above 4095"},
      {"input/digis.csv", "200,1,1", "200,4,1", "digis.csv, row 1, column gain_0: 4 is above 3"},
      {"input/digis.csv", "adc_9", "adc_x", "column adc_9 is missing"},
      {"config.yaml", "skip}", "skip, active_bx: [0, 5]}", "ecal.active_bx must hold crossings from -5 to 4"},
      {"config.yaml", "skip", "error", "is not in the table channels"},
      {"conditions/channels.csv", "\n4942,", "\n3703,", "channels.csv, row 2, column channel: 3703 is repeated"},
      {"conditions/channels.csv", "3703,0,", "3703,2,", "row 1, column region"},
      {"conditions/channels.csv", "3703,0,200", "3703,0,nan", "row 1, column pedestal_0"},
      {"conditions/channels.csv", "1.16,0.95", "1.16,-0.95", "row 1, column noise_1"},
      {"conditions/channels.csv", "2.021", "0", "row 1, column gain12_over_gain6"},
      {"conditions/channels.csv", "6.01,0,", "6.01,55,", "row 1, column shape_id: 55 is not an id"},
      {"conditions/channels.csv", "0.998,0.988", "0.998,0", "row 1, column laser_ratio"},
      {"conditions/pulse_shapes.csv", "0.758151,1,", "0.758151,0,", "pulse_shapes.csv, row 1, column shape_2"},
      {"conditions/pulse_covariances.csv", "\n1,", "\n0,", "pulse_covariances.csv, row 2, column id"},
      {"conditions/time_bias.csv", "0,9,", "0,5,", "time_bias.csv, row 3, column amplitude"},
  }));
  const Sandbox sandbox;
  sandbox.bring("tests/data/ecal_edge_cases", "case");
  sandbox.write("case/conditions/time_bias.csv", "region,amplitude,shift\n0,5,1\n1,2,1\n0,9,1\n");
  sandbox.edit("case/" + file, from, to);
  sandbox.refuse(run_case, message);
}

TEST_CASE("kreco-ecal writes its columns for an empty input", "[ecal_app]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/ecal_edge_cases", "case");
  const std::string digis = sandbox.read("case/input/digis.csv");
  const std::string rechits = sandbox.read("case/expected/rechits.csv");
  sandbox.write("case/input/digis.csv", digis.substr(0, digis.find('\n')));
  sandbox.refuse("kreco-ecal --input case/input --output out", "--conditions");
  sandbox.succeed(run_case);
  CHECK(sandbox.read("out/rechits.csv") == rechits.substr(0, rechits.find('\n') + 1));
}

}  // namespace
}  // namespace kreco::testing
