// The multifit on other front ends than CMS's.

#include <algorithm>
#include <cmath>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/ecal/reconstructor.hpp"
#include "kreco/simulation/moments.hpp"
#include "kreco/tests/reference/waveform_input.hpp"
#include "kreco/tests/support/launches.hpp"

namespace kreco::ecal::waveforms {
namespace {

using Catch::Matchers::ContainsSubstring;
using reference::WaveformModel;
using reference::WaveformSample;

constexpr WaveformModel eight{.front_end = {8, false, 25, 3, 1}, .rise = 1.5};
constexpr WaveformModel sixteen{.front_end = {16, true, 6.25f, 6, 4}, .jitter = 0.7, .has_covariances = true};
constexpr WaveformModel test_beam{.front_end = {32, false, 4, 12, 0, -1}, .rise = 3, .jitter = 6};

struct Result {
  std::vector<float> bx_amplitude;
  float amplitude;
  float time;
  float time_error;
  float chi2;
  std::uint32_t flags;

  bool operator==(const Result&) const = default;
};

std::vector<Result> results_of(const WaveformSample& sample, const LaunchSettings& launch = {}) {
  using reference::to_host;
  Reconstructor reconstructor(sample.parameters, sample.conditions, launch);
  const RecHits hits = reconstructor.run(Exec(), reference::to_device(sample.frames));
  const std::vector<float> amplitudes = to_host(hits.bx_amplitude);
  const std::array others{to_host(hits.amplitude), to_host(hits.time), to_host(hits.time_error), to_host(hits.chi2)};
  const std::vector<std::uint32_t> flags = to_host(hits.flags);
  std::vector<Result> results;
  const int crossings = sample.parameters.front_end.crossings();
  for (int row = 0; row < std::ssize(flags); ++row) {
    const auto first = amplitudes.begin() + row * crossings;
    results.push_back(
        {{first, first + crossings}, others[0][row], others[1][row], others[2][row], others[3][row], flags[row]});
  }
  return results;
}

/// `slack` is in ADC counts.
void check_fit(const Result& result, const reference::WaveformFit& expected, double slack) {
  const double tolerance = slack + 2e-4 * std::ranges::max(expected.bx_amplitude);
  double worst = 0;
  for (std::size_t p = 0; p < result.bx_amplitude.size(); ++p) {
    worst = std::max(worst, std::abs(result.bx_amplitude[p] - expected.bx_amplitude.at(p)));
  }
  CHECK(worst < tolerance);
  CHECK(std::abs(result.chi2 - expected.chi2) < 0.01 + 2e-3 * expected.chi2);
}

TEST_CASE("Frames of any size agree with the reference", "[ecal]") {
  const WaveformModel model = GENERATE(eight, sixteen, WaveformModel{.front_end = {3, false, 25, 1, 1}, .rise = 1.2},
                                       WaveformModel{.front_end = {64, false, 1, 21, 5, -1}, .rise = 4},
                                       WaveformModel{.front_end = {5, true, 10, 4, 2}, .has_covariances = true});
  WaveformSample sample(model, 60, model.front_end.samples);
  sample.parameters.time_method = TimeMethod::none;
  SECTION("all crossings") {}
  SECTION("two crossings in white noise, on an uncertain pedestal") {
    sample.parameters.active_bx = {0, -1};
    sample.parameters.barrel.pedestal_uncertainty = 1.5f;
    sample.conditions.has_correlations = false;
  }
  const std::vector<Result> results = results_of(sample);
  for (std::size_t row = 0; row < sample.frames.size(); ++row) {
    CAPTURE(model.front_end.samples, row);
    const Result& result = results.at(row);
    check_fit(result, reference::fit_waveform(sample, sample.frames[row], false), 0.02);
    CHECK(result.amplitude == result.bx_amplitude[-model.front_end.first_crossing()]);
    CHECK(result.time_error == -1);
    CHECK(result.flags == (flag::good | (std::ranges::count(sample.frames[row].gain, 2) > 0 ? flag::gain_6 : 0)));
  }
}

TEST_CASE("The template finds the reference's minimum, and leaves small pulses unshifted", "[ecal]") {
  const WaveformModel model = GENERATE(sixteen, test_beam);
  const WaveformSample sample(model, 60, 1);
  const std::vector<Result> results = results_of(sample);
  for (std::size_t row = 0; row < sample.frames.size(); ++row) {
    CAPTURE(model.front_end.samples, row);
    const reference::Waveform& frame = sample.frames[row];
    const Result& result = results.at(row);
    const bool is_timed = result.time_error >= 0;
    if (frame.amplitude < 3 || frame.amplitude > 60) CHECK(is_timed == (frame.amplitude > 60));
    const reference::WaveformFit expected = reference::fit_waveform(sample, frame, is_timed);
    check_fit(result, expected, is_timed ? 0.1 : 0.02);
    const double time = result.time - sample.conditions.channels[frame.channel].time_offset;
    CHECK(std::abs(time - expected.time) <= (is_timed ? 0.05 * result.time_error : 0.0));
    if (frame.amplitude > 100) CHECK(std::abs(result.time_error / expected.time_error - 1) < 0.1);
  }
}

TEST_CASE("The template's errors are right, and take a constant term only if it is given", "[ecal]") {
  WaveformSample sample(test_beam, 1000, 2);
  const std::vector<Result> results = results_of(sample);
  simulation::Moments pulls;
  for (std::size_t row = 0; row < results.size(); ++row) {
    const reference::Waveform& frame = sample.frames[row];
    const float offset = sample.conditions.channels[frame.channel].time_offset;
    if (frame.amplitude > 30) pulls.add((results[row].time - offset - frame.time) / results[row].time_error);
    REQUIRE(results[row].flags == flag::good);
  }
  CHECK(std::abs(pulls.mean()) < 0.15);
  CHECK(std::abs(pulls.rms() - 1) < 0.1);

  sample.parameters.barrel.time_constant_term = 3;
  const auto timed = std::ranges::find_if(results, [](const Result& result) { return result.time_error > 0; });
  CHECK(std::abs(results_of(sample)[timed - results.begin()].time_error - std::hypot(timed->time_error, 3.0f)) < 1e-5f);
}

TEST_CASE("A waveform's bits depend on no other frame, team or scratch level", "[ecal][teams]") {
  WaveformSample sample(GENERATE(eight, sixteen, test_beam), 100, 3);
  const std::vector<Result> expected = results_of(sample);
  for (const int size : testing::team_sizes()) CHECK(results_of(sample, testing::teams_of(size)) == expected);
  LaunchSettings launch;
  launch.kernels["minimize"].scratch_level = {1};
  CHECK(results_of(sample, launch) == expected);
  const std::vector<reference::Waveform> frames = sample.frames;
  for (std::size_t row = 0; row < 30; ++row) {
    sample.frames = {frames[row]};
    CHECK(results_of(sample)[0] == expected[row]);
  }
}

TEST_CASE("A waveform that switches gain is fitted, unless the peak sample is asked for", "[ecal]") {
  WaveformSample sample(sixteen, 60, 3);
  sample.parameters.time_method = TimeMethod::none;
  std::erase_if(sample.frames, [](const reference::Waveform& frame) { return std::ranges::max(frame.gain) == 1; });
  REQUIRE(!sample.frames.empty());
  const std::vector<Result> by_default = results_of(sample);
  CHECK(by_default[0].chi2 > 0);
  sample.parameters.barrel.gain_switch_max_sample = false;
  CHECK(results_of(sample) == by_default);
  sample.parameters.barrel.gain_switch_max_sample = true;
  CHECK(results_of(sample)[0].chi2 == 0);

  CHECK(Parameters().uses_peak_sample(0));
  CHECK(!Parameters().uses_peak_sample(1));
}

TEST_CASE("Waveforms that cannot be fitted are flagged, and wrong ones refused", "[ecal]") {
  WaveformSample sample(test_beam, 6, 4);
  sample.parameters.front_end.adc_limits = {0, 16383};
  sample.frames[0].adc[15] = 0;
  sample.frames[1].adc[30] = 16383;
  sample.conditions.channels[2].noise[0] = 0;
  sample.conditions.noise_correlations[3].by_range[0] = {1, 1, -1};
  sample.conditions.channels[5].masked = 1;
  const std::vector<Result> results = results_of(sample);
  REQUIRE(results.size() == 5);
  CHECK(results[0] == Result{{49140}, 49140, 0, -1, 0, flag::saturated});
  const float at_peak = 8001 - *std::ranges::min_element(sample.frames[1].adc);
  CHECK(results[1] == Result{{at_peak}, at_peak, 1, -1, 0, flag::saturated});
  CHECK(results[2] == Result{{0}, 0, 2, -1, 0, flag::poor_reconstruction});
  CHECK(results[3] == Result{{0}, 0, 3, -1, 0, flag::poor_reconstruction});
  CHECK(results[4].flags == flag::good);

  sample.frames[4].adc[7] = NAN;
  CHECK_THROWS_WITH(results_of(sample), ContainsSubstring("digis, row 5, column adc_7: nan is not finite"));
  sample.parameters.front_end.samples = 31;
  CHECK_THROWS_WITH(results_of(sample), ContainsSubstring("waveform must have 31 samples"));
  sample.conditions.has_covariances = true;
  sample.conditions.pulse_covariances[0].cov.pop_back();
  CHECK_THROWS_WITH(results_of(sample), ContainsSubstring("pulse_covariances, row 1, column cov"));
  sample.conditions.channels[4].covariance_id = 50;
  sample.conditions.channels[4].shape_id = 45;
  CHECK_THROWS_WITH(results_of(sample), ContainsSubstring("covers other samples"));
}

TEST_CASE("Waveforms of random counts give finite, non-negative results", "[ecal]") {
  WaveformSample sample(GENERATE(eight, sixteen, test_beam), 100, 5);
  simulation::Random random(5, 0);
  for (reference::Waveform& frame : sample.frames) {
    const double scale = std::pow(10.0, random.uniform(0, 38));
    for (float& count : frame.adc) count = static_cast<float>(8000 + scale * random.uniform(-1, 1));
  }
  for (const Result& result : results_of(sample)) {
    REQUIRE(std::isfinite(result.time + result.time_error + result.chi2));
    REQUIRE(std::ranges::all_of(result.bx_amplitude, [](float a) { return a >= 0 && std::isfinite(a); }));
  }
}

}  // namespace
}  // namespace kreco::ecal::waveforms
