// kreco derive ecal, and kreco-ecal on files that are not CMS's.

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/core/io/dataset.hpp"
#include "kreco/simulation/moments.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr const char* derive_pulses = "kreco derive ecal beam.yaml --input in --output pulses";
constexpr const char* fit_beam = "kreco-ecal beam.yaml --input in --conditions pulses --output out";

/// Negative pulses of 16 samples that peak near sample 6, on a pedestal of 5000 with a noise of 3.
class BeamRun {
 public:
  static constexpr int samples = 16;
  std::vector<double> amplitudes;
  std::vector<double> delays;  ///< samples

  static double pulse(double since_peak) {
    const double x = std::max(1 + since_peak / 3, 0.0);
    return std::pow(x * std::exp(1 - x), 3);
  }

  void add_pedestals(int channel, int count) {
    for (int frame = 0; frame < count; ++frame)
      add(pedestals_, channel, [&](int i) { return frame == 9 ? 200 * pulse(i - 3) : 0; });
  }

  /// `second` is the height of a further pulse, 5 samples later.
  void add_pulses(int channel, int count, double delay, double jitter, double second = 0, double highest = 3000) {
    for (int frame = 0; frame < count; ++frame) {
      amplitudes.push_back(std::uniform_real_distribution<>(0.1, 1)(engine_) * highest);
      delays.push_back(delay + jitter * std::uniform_real_distribution<>(-1, 1)(engine_));
      add(digis_, channel,
          [&](int i) { return amplitudes.back() * pulse(i - 6 - delays.back()) + second * pulse(i - 11); });
    }
  }

  void write(const Sandbox& sandbox) const {
    std::string header = "event,channel";
    for (int i = 0; i < samples; ++i) header += fmt::format(",adc_{}", i);
    sandbox.write("in/digis.csv", header + digis_);
    sandbox.write("in/pedestal_digis.csv", header + pedestals_);
    sandbox.write("beam.yaml", "ecal: {sample_period: 2, peak_sample: 6, bunch_samples: 0, polarity: -1}");
  }

 private:
  void add(std::string& table, int channel, const std::function<double(int)>& signal) {
    table += fmt::format("\n{},{}", events_++, channel);
    double noise = normal_(engine_);
    for (int i = 0; i < samples; ++i, noise = 0.6 * noise + 0.8 * normal_(engine_)) {
      table += fmt::format(",{:.1f}", std::max(5000 - signal(i) + 3 * noise, 0.0));
    }
  }

  std::mt19937 engine_{1};
  std::normal_distribution<> normal_;
  std::string digis_;
  std::string pedestals_;
  int events_ = 0;
};

std::vector<double> beam_column(const io::Path& path, const std::string& table, const std::string& column) {
  const auto dataset = io::open_dataset(path);
  const io::Table rows = dataset->read_all({table, {{column, io::Type::float64, dataset->width_of(table, column)}}});
  return {rows.column<double>(column).begin(), rows.column<double>(column).end()};
}

TEST_CASE("Derived conditions give a free beam's amplitudes and times, in spite of spoilt frames", "[front_end]") {
  constexpr int clean = 200;
  BeamRun run;
  run.add_pedestals(4, 300);
  run.add_pulses(4, clean, 0, 1);
  run.add_pulses(4, 20, 0, 1, 250);
  run.add_pulses(4, 20, 0, 1, 0, 9000);  // half are clipped
  const Sandbox sandbox;
  run.write(sandbox);
  const Outcome outcome = sandbox.run(derive_pulses);
  CHECK_THAT(outcome.error, ContainsSubstring("1 of 1 channels are clipped"));
  CHECK_THAT(outcome.out, ContainsSubstring("299 of 300 pedestal frames"));
  CHECK(std::abs(beam_column(sandbox / "pulses", "channels", "pedestal").at(0) - 5000) < 0.3);
  CHECK(std::abs(beam_column(sandbox / "pulses", "channels", "noise").at(0) - 3) < 0.15);
  CHECK(std::abs(beam_column(sandbox / "pulses", "noise_correlations", "gain12").at(1) - 0.6) < 0.04);

  sandbox.succeed(fit_beam);
  const auto result = [&](const char* column) { return beam_column(sandbox / "out", "rechits", column); };
  const std::array found{result("amplitude"), result("time"), result("time_error")};
  simulation::Moments residuals;
  simulation::Moments pulls;
  simulation::Moments lateness;
  for (int row = 0; row < clean; ++row) lateness.add(found[1].at(row) - 2 * run.delays[row]);
  for (int row = 0; row < clean; ++row) {
    residuals.add(found[0][row] - run.amplitudes[row]);
    pulls.add((found[1][row] - lateness.mean() - 2 * run.delays[row]) / found[2][row]);
  }
  CHECK(std::abs(residuals.mean()) < 3);
  CHECK(residuals.rms() < 3);
  CHECK(std::abs(lateness.mean()) < 0.05);
  CHECK(std::abs(pulls.rms() - 1) < 0.2);
}

TEST_CASE("A locked beam gives the shape on its samples, and channels with too few frames are named", "[front_end]") {
  BeamRun run;
  for (const int channel : {1, 2}) run.add_pedestals(channel, 40);
  run.add_pedestals(3, 5);
  run.add_pulses(1, 60, 0.3, 0);
  for (const int channel : {2, 3}) run.add_pulses(channel, 5, 0.3, 0);
  const Sandbox sandbox;
  run.write(sandbox);
  sandbox.write("in/channels.csv", "channel,x,intercalibration\n2,0.5,1.25\n");
  const Outcome outcome = sandbox.run(derive_pulses + std::string(" --set ecal.bunch_samples=4"));
  CHECK_THAT(outcome.error,
             ContainsSubstring("no noise in them: channel 3\n") && ContainsSubstring("their own: channel 2\n"));
  CHECK(beam_column(sandbox / "pulses", "channels", "masked") == std::vector<double>{0, 0, 1});
  CHECK(beam_column(sandbox / "pulses", "channels", "intercalibration") == std::vector<double>{1, 1.25, 1});
  CHECK(beam_column(sandbox / "pulses", "pulse_shapes", "steps") == std::vector<double>{1, 1});
  const std::vector<double> shape = beam_column(sandbox / "pulses", "pulse_shapes", "shape");
  const auto peak = static_cast<int>(beam_column(sandbox / "pulses", "pulse_shapes", "peak").at(0));
  for (int since_peak = -5; since_peak < BeamRun::samples; ++since_peak) {
    CAPTURE(since_peak);
    CHECK(std::abs(shape.at(peak + since_peak) - BeamRun::pulse(since_peak - 0.3) / BeamRun::pulse(-0.3)) < 0.003);
  }
}

TEST_CASE("The jitter of a locked beam is timed within its errors, and hopeless fits get a warning", "[front_end]") {
  BeamRun run;
  run.add_pedestals(1, 300);
  run.add_pulses(1, 200, 0.3, 0.15);
  const Sandbox sandbox;
  run.write(sandbox);
  CHECK(sandbox.run(derive_pulses).error.empty());
  CHECK(beam_column(sandbox / "pulses", "pulse_shapes", "steps") == std::vector<double>{8});
  CHECK(sandbox.run(fit_beam).error.empty());
  const std::vector<double> times = beam_column(sandbox / "out", "rechits", "time");
  const std::vector<double> errors = beam_column(sandbox / "out", "rechits", "time_error");
  simulation::Moments lateness;
  simulation::Moments pulls;
  for (int row = 0; row < 200; ++row) lateness.add(times.at(row) - 2 * run.delays[row]);
  for (int row = 0; row < 200; ++row) pulls.add((times[row] - lateness.mean() - 2 * run.delays[row]) / errors[row]);
  CHECK(std::abs(pulls.rms() - 1) < 0.2);
  CHECK_THAT(sandbox.run(fit_beam + std::string(" --set ecal.polarity=1")).error,
             ContainsSubstring("200 of 200 frames with a pulse have a chi2 of over 100"));
}

TEST_CASE("A late pulse keeps its height when it switches gain or saturates", "[front_end]") {
  const Sandbox sandbox;
  sandbox.write("in/digis.csv",
                "channel,adc_0,adc_1,adc_2,adc_3,adc_4,gain_0,gain_1,gain_2,gain_3,gain_4\n"
                "7,10,10,510,510,260,1,1,1,2,2\n7,10,10,510,999,510,1,1,2,2,2\n");
  sandbox.write("in/channels.csv",
                "channel,pedestal_0,pedestal_1,pedestal_2,noise_0,noise_1,noise_2\n7,10,10,10,1,1,1\n");
  sandbox.write("in/pulse_shapes.csv", "id,shape_0,shape_1,shape_2,shape_3\n0,0,0.5,1,0.5\n");
  sandbox.write("beam.yaml",
                "ecal: {peak_sample: 2, bunch_samples: 0, adc_limits: [0, 999], saturated_amplitude: 2000}");
  const std::string run = "kreco-ecal beam.yaml --input in --output out";
  CHECK_THAT(sandbox.run(run).error, ContainsSubstring("1 of 2 frames are saturated"));
  const std::vector<double> amplitudes = beam_column(sandbox / "out", "rechits", "amplitude");
  CHECK(std::abs(amplitudes.at(0) - 1000) < 0.1);
  CHECK(amplitudes.at(1) == 2000);
  sandbox.succeed(run + " --set ecal.barrel.gain_switch_max_sample=true");
  CHECK(beam_column(sandbox / "out", "rechits", "amplitude") == std::vector<double>{500, 2000});
}

TEST_CASE("kreco derive ecal points at keys and tables that do not suit the run", "[front_end]") {
  BeamRun run;
  run.add_pedestals(1, 40);
  run.add_pulses(1, 40, 0, 1);
  const Sandbox sandbox;
  run.write(sandbox);
  const std::string derive = derive_pulses;
  sandbox.refuse(derive + " --set ecal.polarity=1", "Is ecal.polarity, 1, right?");
  sandbox.refuse(derive + " --set ecal.peak_sample=16", "ecal.peak_sample must be below");
  sandbox.refuse(derive + " --set ecal.time_method=ratio", "ecal.time_method cannot be ratio");
  CHECK_THAT(sandbox.run(derive + " --set ecal.peak_sample=3 --set ecal.bunch_samples=1").error,
             ContainsSubstring("Set it to 6") && ContainsSubstring("set it to 0"));
  sandbox.edit("in/pedestal_digis.csv", "\n1,1,", "\n1,1,nan,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1\n1,1,");
  sandbox.refuse(derive, "pedestal_digis.csv, row 2, column adc_0: nan is not finite");
  std::filesystem::remove(sandbox / "in/pedestal_digis.csv");
  sandbox.refuse(derive, "pedestal_digis.csv: no such table");
}

TEST_CASE("The fewest columns serve a front end of one gain, and its recorded keys give the same result",
          "[front_end]") {
  const Sandbox sandbox;
  sandbox.write("in/digis.csv", "channel,adc_0,adc_1,adc_2,adc_3\n7,-0.5,9.5,6.5,3.5\n");
  sandbox.write("in/channels.csv", "channel,pedestal,noise\n7,-0.5,0.1\n");
  sandbox.write("in/pulse_shapes.csv", "id,shape_0,shape_1,shape_2,shape_3\n0,0,0,1,0.5\n");
  const std::string run = "kreco-ecal --input in --output out --set ecal.peak_sample=1";
  sandbox.succeed(run + " --set ecal.time_method=none");
  const std::vector<double> amplitudes = beam_column(sandbox / "out", "rechits", "bx_amplitude");
  CHECK(
      std::ranges::equal(amplitudes, std::array{0, 10, 2, 3}, [](double a, int b) { return std::abs(a - b) < 1e-4; }));
  sandbox.succeed(run + " --set ecal.bunch_samples=0");
  CHECK(beam_column(sandbox / "out", "rechits", "time_error").at(0) > 0);
  const auto recorded = io::open_dataset(sandbox / "out")->metadata();
  REQUIRE(recorded);
  sandbox.write("again.yaml", recorded.value_or(io::Metadata()).configuration);
  sandbox.succeed("kreco-ecal again.yaml --input in --output again && kreco compare out again");

  sandbox.write("in/noise_correlations.csv", "id,gain12_0,gain12_1\n0,1,0.3\n");
  CHECK_THAT(sandbox.run(run).error, ContainsSubstring("table noise_correlations is not used"));
  sandbox.refuse("kreco-ecal --input in --output out", "ecal.peak_sample must be below the frame's 4 samples");
  sandbox.refuse(run + " --set ecal.active_bx=[0,3]", "ecal.active_bx must hold crossings from -1 to 2");
  sandbox.edit("in/pulse_shapes.csv", "shape_1", "shape1");
  sandbox.refuse(run, "column shape_1 is missing");
  sandbox.write("in/digis.csv", "channel,adc_0,adc_1\n7,1,2\n");
  sandbox.refuse(run, "digis.csv, column adc: a frame must have from 3 to 64 samples, not 2");
  sandbox.refuse("kreco simulate ecal --set ecal.polarity=-1 --output made", "only CMS's front end is simulated");
}

}  // namespace
}  // namespace kreco::testing
