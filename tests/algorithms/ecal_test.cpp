#include <algorithm>
#include <cmath>
#include <map>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/ecal/reconstructor.hpp"
#include "kreco/tests/reference/device_input.hpp"
#include "kreco/tests/reference/ecal_reference.hpp"
#include "kreco/tests/support/launches.hpp"

namespace kreco::ecal {
namespace {

using namespace testing;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using reference::to_device;
using reference::to_host;
using simulation::SimulatedFrame;
using Frames = std::vector<SimulatedFrame>;

/// The floats of a rechit, its flags last, for comparing bits.
using Hit = std::array<float, pulse_count + 5>;
enum Part : std::uint8_t { energy = pulse_count, time, time_error, chi2, flags };

std::vector<Hit> run(const Parameters& parameters, const Conditions& conditions, const Frames& frames,
                     const LaunchSettings& launch = {}) {
  Reconstructor reconstructor(parameters, conditions, launch);
  const RecHits result = reconstructor.run(Exec(), to_device(frames));
  const std::vector<float> amplitudes = to_host(result.bx_amplitude);
  const std::array others{to_host(result.energy), to_host(result.time), to_host(result.time_error),
                          to_host(result.chi2)};
  const std::vector<std::uint32_t> bits = to_host(result.flags);
  std::vector<Hit> hits(bits.size());
  for (std::size_t row = 0; row < hits.size(); ++row) {
    std::copy_n(&amplitudes[row * pulse_count], pulse_count, hits[row].begin());
    for (std::size_t k = 0; k < others.size(); ++k) hits[row][pulse_count + k] = others[k][row];
    hits[row][flags] = static_cast<float>(bits[row]);
  }
  return hits;
}

/// About 1,500 frames of both regions, with every kind of gain switch, and a shape for each crystal.
struct Sample {
  Conditions conditions;
  Frames frames;

  explicit Sample(std::uint64_t seed, float pileup = 100) {
    const simulation::EcalSimulator simulator(
        {.pileup = pileup, .readout_fraction = 0.02f, .signal_fraction = 0.4f, .signal_energy = {0.2f, 4000.0f}}, {},
        seed);
    frames = simulator.frames(1);
    conditions = simulation::cms_pulse_tables();
    simulation::Random random(seed, 2);
    for (const SimulatedFrame& frame : frames) {
      Channel channel = simulator.conditions().channels[frame.channel];
      PulseShape own = conditions.pulse_shapes[channel.region];
      for (float& height : own.shape) height *= static_cast<float>(random.normal(1, 0.002));
      channel.shape_id = own.id = 100 + frame.channel;
      conditions.pulse_shapes.push_back(own);
      conditions.channels.push_back(channel);
    }
    conditions.time_bias = {{1, 10, 2}, {0, 8, -1.5f}, {0, 100, 0.5f}, {1, 3000, -1}, {0, 5000, 1}};
  }
};

/// The tolerances of CMS's reference cases. Time passes through hard cuts, so a rare frame may fall the other way.
void check_against_reference(const Parameters& parameters, const Sample& sample,
                             const std::optional<Conditions>& equivalent = {}) {
  const std::vector<Hit> hits = run(parameters, equivalent.value_or(sample.conditions), sample.frames);
  REQUIRE(hits.size() == sample.frames.size());
  std::map<std::string, int> misses;
  for (std::size_t row = 0; row < hits.size(); ++row) {
    const Channel& channel = sample.conditions.channels[row];
    const reference::RecHit expected =
        reference::reconstruct(parameters, sample.conditions, channel, sample.frames[row]);
    const Hit& hit = hits[row];
    const auto compare = [&](const char* name, double got, double wanted, double tolerance, double never) {
      const double deviation = std::abs(got - wanted) / tolerance;
      misses[name] += deviation > 1 ? 1 : 0;
      if (!(deviation <= never)) FAIL_CHECK(name << " of row " << row << " is " << got << ", not " << wanted);
    };
    const double slack = expected.chi2 > 1000 ? 30 : 1;
    const double adc =
        slack *
        (0.02 + 2e-4 * std::abs(std::ranges::max(expected.bx_amplitude, {}, [](double a) { return std::abs(a); })));
    const bool crowded = std::ranges::count(expected.bx_amplitude, 0.0) <= 1;
    compare("amplitude", hit[in_time], expected.amplitude, adc, 10);
    compare("energy", hit[energy], expected.energy, adc * gev_per_adc(channel, parameters), 10);
    for (int p = 0; p < pulse_count && slack == 1; ++p) {
      compare("pulses", hit[p], expected.bx_amplitude[p], (crowded ? 50 : 5) * adc, 30);
    }
    compare("chi2", hit[chi2], expected.chi2, slack * (0.01 + 2e-3 * expected.chi2), 30);
    compare("time", hit[time], expected.time, 0.02 + 2e-3 * std::max(expected.time_error, 0.0), HUGE_VAL);
    compare("time_error", hit[time_error], expected.time_error, 0.005 + 5e-3 * std::max(expected.time_error, 0.0),
            HUGE_VAL);
    compare("flags", hit[flags], expected.flags, 0.5, 2 * (flag::out_of_time - flag::good));
  }
  for (const auto& [name, count] : misses) {
    INFO(name);
    CHECK(count <= std::ssize(hits) / 500);
  }
}

TEST_CASE("Frames agree with the reference", "[ecal]") {
  const auto [seed, pileup] = GENERATE(std::pair(1, 0.0f), std::pair(2, 60.0f), std::pair(3, 200.0f));
  const Sample sample(seed, pileup);
  for (const int id : {0, 2, 3}) {
    REQUIRE(std::ranges::any_of(sample.frames, [&](const SimulatedFrame& frame) { return frame.gain[in_time] == id; }));
  }
  check_against_reference({}, sample);
}

TEST_CASE("Every parameter acts as in the reference", "[ecal]") {
  Parameters parameters;
  SECTION("50 ns beams") { parameters.active_bx = {-4, -2, 0, 2, 4}; }
  SECTION("one pass") { parameters.max_iterations = 1; }
  SECTION("no tolerance") { parameters.chi2_tolerance = 0; }
  SECTION("no time and no laser") {
    parameters.time_method = TimeMethod::none;
    parameters.laser_correction = false;
    parameters.saturated_amplitude = 123;
  }
  SECTION("other regions") {
    std::swap(parameters.barrel, parameters.endcap);
    parameters.barrel.pedestal_uncertainty = 0.5f;
    parameters.barrel.ratio_limits = {0.4f, 1.0f};
    parameters.endcap.pedestal_uncertainty = 3;
    parameters.endcap.time_offset = -2;
    parameters.endcap.out_of_time_sigmas = {1, 2};
  }
  check_against_reference(parameters, Sample(4));
}

TEST_CASE("CMS's frames give the same amplitudes when the fit's sizes are not compiled", "[ecal]") {
  Sample sample(11);
  Parameters parameters;
  parameters.endcap.pedestal_uncertainty = 1;
  // A shape that begins a sample earlier does not fit the compiled window.
  for (PulseShape& entry : sample.conditions.pulse_shapes) {
    entry.shape.insert(entry.shape.begin(), 0.0f);
    ++entry.peak;
  }
  for (PulseCovariance& entry : sample.conditions.pulse_covariances)
    entry.cov.insert(entry.cov.begin(), shape_length + 1, 0.0f);
  check_against_reference(parameters, Sample(11), sample.conditions);
}

TEST_CASE("A frame's bits depend on no other frame", "[ecal]") {
  Sample sample(5);
  const std::vector<Hit> hits = run({}, sample.conditions, sample.frames);
  std::ranges::reverse(sample.frames);
  std::vector<Hit> reversed = run({}, sample.conditions, sample.frames);
  std::ranges::reverse(reversed);
  CHECK(reversed == hits);
  for (std::size_t row = 0; row < 20; ++row) {
    CHECK(run({}, sample.conditions, {sample.frames[row]})[0] == hits[hits.size() - 1 - row]);
  }
}

TEST_CASE("Rechits have the same bits for any team and scratch level", "[ecal][teams]") {
  Sample sample(6);
  sample.frames.erase(sample.frames.begin(), sample.frames.end() - 600);
  const std::vector<Hit> expected = run({}, sample.conditions, sample.frames);
  for (const int size : team_sizes()) CHECK(run({}, sample.conditions, sample.frames, teams_of(size)) == expected);
  LaunchSettings launch;
  for (const char* name : kernel_names) launch.kernels[name].scratch_level = {1};
  CHECK(run({}, sample.conditions, sample.frames, launch) == expected);
}

TEST_CASE("Frames of random counts give finite, non-negative results", "[ecal]") {
  Sample sample(7);
  simulation::Random random(7, 0);
  for (SimulatedFrame& frame : sample.frames) {
    const bool switches = random.chance(0.3);
    for (auto& count : frame.adc) count = static_cast<std::uint16_t>(random.uniform(0, largest_adc + 1));
    for (auto& id : frame.gain) id = switches ? static_cast<std::uint8_t>(random.uniform(0.9, 4)) : 1;
  }
  for (const Hit& hit : run({}, sample.conditions, sample.frames)) {
    REQUIRE(std::ranges::all_of(hit, [](float value) { return std::isfinite(value); }));
    if (hit[chi2] > 0) REQUIRE(*std::min_element(hit.begin(), hit.begin() + pulse_count) >= 0);
  }
}

TEST_CASE("Frames that cannot be fitted are flagged, and masked ones dropped", "[ecal]") {
  Sample sample(8);
  sample.frames.resize(4);
  for (SimulatedFrame& frame : sample.frames) frame.gain.fill(1);
  sample.conditions.noise_correlations.push_back({9, {{{1, 1, -1}}}});
  sample.conditions.channels[0].correlation_id = 9;
  sample.conditions.channels[1].noise[0] = 0;
  sample.conditions.channels[2].masked = 1;
  const std::vector<Hit> hits = run({}, sample.conditions, sample.frames);
  REQUIRE(hits.size() == 3);
  for (const int row : {0, 1}) {
    CHECK(hits[row][flags] == flag::poor_reconstruction);
    CHECK(hits[row][energy] == 0);
    CHECK(hits[row][time_error] == -1);
  }
  CHECK(hits[2] == run({}, sample.conditions, {sample.frames[3]})[0]);
  CHECK(run({}, sample.conditions, {}).empty());
  CHECK(run({.unknown_channels = UnknownChannels::skip}, {}, sample.frames).empty());
  CHECK_THROWS_WITH(run({}, {}, sample.frames), ContainsSubstring("digis, row 1, column channel"));
}

TEST_CASE("Conditions that contradict themselves are refused", "[ecal]") {
  const auto refuses = [](const auto& spoil, const std::string& place, const std::string& complaint) {
    Conditions conditions = simulation::cms_pulse_tables();
    conditions.channels = {{.channel = 5},
                           {.channel = 6, .region = 1, .shape_id = 1, .covariance_id = 1, .correlation_id = 1}};
    check(conditions, {});
    spoil(conditions);
    CHECK_THROWS_WITH(check(conditions, {}), StartsWith(place) && ContainsSubstring(complaint));
  };
  const auto shift_shape = [](int by) {
    return [by](Conditions& c) { std::ranges::rotate(c.pulse_shapes[1].shape, c.pulse_shapes[1].shape.begin() + by); };
  };
  refuses(shift_shape(1), "pulse_shapes, row 2, column shape_1", "must peak");
  refuses(shift_shape(shape_length - 1), "pulse_shapes, row 2, column shape_3", "must peak");
  refuses([](Conditions& c) { c.pulse_shapes[0].shape[0] = 0.34f; }, "pulse_shapes, row 1, column shape_0",
          "rising edge");
  const auto give_lower_triangle = [](Conditions& c) {
    const auto upper = c.pulse_covariances[1].cov;
    for (int i = 0, k = 0; i < shape_length; ++i) {
      for (int j = i; j < shape_length; ++j) c.pulse_covariances[1].cov[j * (j + 1) / 2 + i] = upper[k++];
    }
  };
  refuses(give_lower_triangle, "pulse_covariances, row 2, column cov_", "upper triangle");
  refuses([](Conditions& c) { c.noise_correlations[0].by_range[0][0] = 0.71f; },
          "noise_correlations, row 1, column gain12_0", "must be 1");
  refuses([](Conditions& c) { c.noise_correlations[1].by_range[2][4] = -1.2f; },
          "noise_correlations, row 2, column gain1_4", "from -1 to 1");
  refuses([](Conditions& c) { c.channels[1].gain12_over_gain6 = 0.5f; }, "channels, row 2, column gain12_over_gain6",
          "below 1");
  refuses([](Conditions& c) { c.channels[0].intercalibration = -999; }, "channels, row 1, column intercalibration",
          "negative");
  refuses([](Conditions& c) { c.channels[0].pedestal[0] = 8000; }, "channels, row 1, column pedestal_0", "above");
}

TEST_CASE("A value that the run does not use neither stops it nor changes it", "[ecal]") {
  Sample sample(10);
  Conditions& conditions = sample.conditions;
  conditions.channels[0].masked = 1;
  const Parameters parameters{.time_method = TimeMethod::none, .laser_correction = false};
  const std::vector<Hit> expected = run(parameters, conditions, sample.frames);
  REQUIRE(expected.size() == sample.frames.size() - 1);

  conditions.channels[0] = {
      conditions.channels[0].channel, -1, {NAN}, {-1}, 0, NAN, -1, -1, -1, NAN, -0.3f, NAN, NAN, 1};
  conditions.channels[1].laser_ratio = 0;
  conditions.channels[2].laser_alpha = NAN;
  conditions.pulse_shapes[2] = {conditions.pulse_shapes[2].id, {NAN}, -1, 0};  // that of the masked channel
  conditions.pulse_covariances.push_back({77, {NAN}});
  conditions.noise_correlations.push_back({77, {{{5}}}});
  conditions.noise_correlations[0].by_range[1] = {NAN};  // the barrel does not fit after a gain switch
  conditions.time_bias.push_back({0, NAN, NAN});
  CHECK(run(parameters, conditions, sample.frames) == expected);
  CHECK_THROWS_WITH(run({.time_method = TimeMethod::none}, conditions, {}), ContainsSubstring("laser_ratio"));
  CHECK_THROWS_WITH(run({.laser_correction = false}, conditions, {}), ContainsSubstring("time_bias"));
}

TEST_CASE("The same frames again allocate nothing, and more frames launch no more kernels", "[ecal]") {
  const Sample sample(9);
  const Digis digis = to_device(sample.frames);
  const Digis few = to_device(Frames(sample.frames.begin(), sample.frames.begin() + 3));
  Reconstructor reconstructor({}, sample.conditions);
  CHECK(watch([&] { reconstructor.run(Exec(), digis); }).allocations > 0);
  const Activity again = watch([&] { reconstructor.run(Exec(), digis); });
  CHECK(again.allocations == 0);
  for (const std::string& label : again.kernels) CHECK_THAT(label, StartsWith("kreco::ecal::"));
  CHECK(watch([&] { reconstructor.run(Exec(), few); }).kernels == again.kernels);
}

}  // namespace
}  // namespace kreco::ecal
