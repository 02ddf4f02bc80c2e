#include <algorithm>
#include <cmath>
#include <limits>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/pixels/finder.hpp"
#include "kreco/tests/reference/pixels_input.hpp"
#include "kreco/tests/support/launches.hpp"

namespace kreco::pixels {
namespace {

using Catch::Matchers::ContainsSubstring;
using reference::light_module;
using reference::PixelRows;
using reference::PixelSample;
using reference::to_host;
using simulation::Random;

constexpr Parameters lenient{.bad_pixels = BadPixels::drop, .links = true};

struct FoundHits {
  std::vector<int> events, hit, module, size_u, size_v;
  std::vector<float> x, y, z, var_u, var_v, charge;
  std::vector<int> pixel_hit;
  Counts counts;

  bool operator==(const FoundHits&) const = default;
};

FoundHits hits_on_host(const Hits& hits) {
  Exec().fence();
  return {to_host(hits.events), to_host(hits.hit),   to_host(hits.module), to_host(hits.size_u),
          to_host(hits.size_v), to_host(hits.x),     to_host(hits.y),      to_host(hits.z),
          to_host(hits.var_u),  to_host(hits.var_v), to_host(hits.charge), to_host(hits.pixel_hit),
          hits.counts};
}

FoundHits find_hits(const PixelSample& sample, const Parameters& parameters = lenient,
                    const LaunchSettings& launch = {}) {
  return hits_on_host(Finder(parameters, sample.conditions, launch).run(Exec(), reference::to_device(sample.events)));
}

bool agrees(const FoundHits& found, int row, const reference::PlainHit& hit) {
  const auto near = [](float value, double exact, double absolute, double relative) {
    return std::abs(value - exact) <= absolute + relative * std::abs(exact);
  };
  // 0.2 um, and the rounding of a float as large as the hit's distance from its module's centre.
  const double reach = 2e-5 + 4e-7 * (std::abs(hit.u.position) + std::abs(hit.v.position));
  const bool is_in_place = near(found.x[row], hit.position[0], reach, 4e-7) &&
                           near(found.y[row], hit.position[1], reach, 4e-7) &&
                           near(found.z[row], hit.position[2], reach, 4e-7);
  return (is_in_place || hit.u.is_at_switch || hit.v.is_at_switch) && found.module[row] == hit.module &&
         found.charge[row] == static_cast<float>(hit.charge) && found.size_u[row] == hit.u.size &&
         found.size_v[row] == hit.v.size && near(found.var_u[row], hit.u.variance, 0, 1e-6) &&
         near(found.var_v[row], hit.v.variance, 0, 1e-6);
}

/// Holds the finder against the reference, and returns what it found.
FoundHits check_hits(const PixelSample& sample, const Parameters& parameters = lenient) {
  FoundHits found = find_hits(sample, parameters);
  const reference::PlainHitFinder plain(parameters, sample.conditions);
  Counts counts;
  std::vector<int> pixel_hit;
  for (std::size_t event = 0; event < sample.events.size(); ++event) {
    const reference::PlainHits expected = plain.run(sample.events[event]);
    const int first = found.events[event];
    REQUIRE(found.events[event + 1] - first == std::ssize(expected.hits));
    for (int hit = 0; hit < std::ssize(expected.hits); ++hit) {
      if (found.hit[first + hit] != hit || !agrees(found, first + hit, expected.hits[hit]))
        FAIL("hit " << hit << " of event " << event);
    }
    pixel_hit.insert(pixel_hit.end(), expected.pixel_hit.begin(), expected.pixel_hit.end());
    counts = {counts.cut_clusters + expected.cut_clusters, counts.bad + expected.bad, counts.masked + expected.masked,
              counts.saturated + expected.saturated, counts.repeated + expected.repeated};
  }
  CHECK((found.pixel_hit == pixel_hit));
  CHECK(found.counts == counts);
  return found;
}

/// Modules 0 and 1, of Phase-1's pixels. An ADC count is 100 electrons.
Conditions two_modules(int rows = 160, int columns = 416) {
  return {{{.u = {rows, 0.01f}, .v = {columns, 0.015f}, .thickness = 0.0285f}},
          {{.module = 0, .centre = {0, 0, 3}, .gain = 100}, {.module = 1, .centre = {0, 0, 6}, .gain = 100}}};
}

int draw(Random& random, int least, int most) { return std::uniform_int_distribution(least, most)(random.engine()); }

template <class T>
T draw_one(Random& random, std::initializer_list<T> values) {
  return values.begin()[draw(random, 0, static_cast<int>(values.size()) - 1)];
}

SensorAxis random_axis(Random& random, bool may_be_huge) {
  const int chip = may_be_huge && random.chance(0.5) ? 8192 : draw_one(random, {1, 2, 5, 8, 16, 31});
  SensorAxis axis{chip * draw_one(random, {1, 2, 4}), draw_one(random, {0.0025f, 0.01f}), chip};
  axis.border = draw_one(random, {1.0f, 2.0f, 0.25f, 1.801f});
  axis.outer = draw_one(random, {1.0f, 16.0f, 0.5f});
  for (int size = draw(random, 0, 4); size > 0; --size) axis.errors.push_back(0.001f * static_cast<float>(size));
  axis.edge_error = draw_one(random, {0.0f, 0.005f});
  axis.big_error = draw_one(random, {0.0f, 0.008f});
  return axis;
}

Module random_module(Random& random, int id, int sensor) {
  const auto real = [&](double reach) { return static_cast<float>(random.uniform(-reach, reach)); };
  const float phi = real(3);
  const float tilt = real(1);
  return {id,
          sensor,
          {real(10), real(10), real(30)},
          {std::cos(phi), std::sin(phi), 0},
          {-std::sin(phi) * std::sin(tilt), std::cos(phi) * std::sin(tilt), std::cos(tilt)},
          real(0.01),
          real(0.01),
          draw_one(random, {0.0f, 3.1f, 2.9f, 100.0f, 3e38f}),
          real(20)};
}

Conditions random_conditions(Random& random, bool may_be_huge) {
  Conditions conditions;
  for (int sensor = 0; sensor < 3; ++sensor) {
    conditions.sensors.push_back({sensor, random_axis(random, may_be_huge), random_axis(random, may_be_huge),
                                  draw_one(random, {0.03f, -0.015f}), draw_one(random, {1, 3, 80}),
                                  draw_one(random, {8, 100, 65536}), 4, draw_one(random, {1.0f, 47.0f}), -60,
                                  draw_one(random, {1, 100}), draw_one(random, {0, 4001, 30000})});
  }
  for (const int id : {7, std::numeric_limits<int>::max(), -3, 0, 1, 2, std::numeric_limits<int>::min(), 702055}) {
    const Sensor& sensor = conditions.sensors[draw(random, 0, 2)];
    conditions.modules.push_back(random_module(random, id, sensor.sensor));
    const double density = draw_one(random, {0.0, 0.02, 1.0});
    for (int column = 0; column < std::min(sensor.v.pixels, 70); ++column) {
      for (int block = 0; block < std::min(sensor.blocks(), 70); ++block) {
        if (random.chance(density))
          conditions.gains.push_back({id, column, block, draw_one(random, {0.0f, 2.5f, 3.3f, 7.0f}), 11});
      }
    }
  }
  std::ranges::shuffle(conditions.gains, random.engine());
  return conditions;
}

/// A patch in a corner of each module, from sparse to full, with repeats and bad pixels.
PixelRows random_event(Random& random, const Conditions& conditions) {
  PixelRows event;
  for (const Module& module : conditions.modules) {
    const Sensor& sensor = conditions.sensors[module.sensor];
    const int rows = std::min(sensor.u.pixels, draw_one(random, {3, 12, 64}));
    const int columns = std::min(sensor.v.pixels, draw_one(random, {3, 12, 40}));
    const int first_row = random.chance(0.5) ? 0 : sensor.u.pixels - rows;
    const int first_column = random.chance(0.5) ? 0 : sensor.v.pixels - columns;
    const double density = draw_one(random, {0.0, 0.05, 0.2, 0.4, 0.6, 1.0});
    const double repeats = draw_one(random, {0.0, 0.0, 0.3});
    for (auto pixel : light_module(module.module, rows, columns, [&](int, int) { return random.chance(density); })) {
      pixel.row += first_row;
      pixel.column += first_column;
      if (random.chance(0.01)) {
        *draw_one(random, {&pixel.module, &pixel.row, &pixel.column, &pixel.adc}) =
            draw_one(random, {-1, 65536, 65535, sensor.u.pixels, std::numeric_limits<int>::min()});
      }
      event.push_back(pixel);
      while (random.chance(repeats)) event.push_back(pixel);
    }
  }
  if (random.chance(0.5)) std::ranges::shuffle(event, random.engine());
  return event;
}

PixelSample random_sample(std::uint64_t seed) {
  Random random(seed, 0);
  PixelSample sample{random_conditions(random, seed % 4 == 0), {{}}};
  for (int event = 0; event < 3; ++event) sample.events.push_back(random_event(random, sample.conditions));
  sample.events.emplace_back();
  return sample;
}

Parameters varied_parameters(std::uint64_t seed) {
  return {seed % 3 == 0 ? Estimator::centroid : Estimator::generic,
          {0.1f, -0.2f, 2.0f},
          seed % 5 < 2 ? Duplicates::drop : Duplicates::sum,
          BadPixels::drop,
          true};
}

TEST_CASE("Two pixels give the hit that the formulas give by hand", "[pixels]") {
  PixelSample sample{two_modules(4, 4), {{{0, 0, 1, 2, 10}, {0, 0, 2, 2, 30}}}};
  sample.conditions.modules[0].lorentz_u = 0.004f;
  // The pixels meet at u = 0, less half the Lorentz shift. The particle's slope narrows that shift by 0.019 um.
  const FoundHits generic = find_hits(sample);
  CHECK(std::abs(generic.x.at(0) - (-0.002f + (0.004f - 0.0285f * 0.002f / 3) / 4)) < 1e-8f);
  CHECK(std::abs(generic.y[0] - 0.0075f) < 1e-8f);
  CHECK(generic.z[0] == 3);
  CHECK(generic.charge[0] == 4000);
  CHECK(generic.size_u[0] == 2);
  CHECK(generic.size_v[0] == 1);
  CHECK(std::abs(find_hits(sample, {.estimator = Estimator::centroid}).x.at(0) - (0.0025f - 0.002f)) < 1e-8f);
}

TEST_CASE("Pixel hits of simulated events agree with the reference", "[pixels]") {
  const auto phase = GENERATE(simulation::PixelPhase::phase1, simulation::PixelPhase::phase2);
  const PixelSample sample = reference::simulate_fired_pixels({.detector = phase, .pileup = 8}, 2);
  CHECK(check_hits(sample).hit.size() > 2000);
  check_hits(sample, {.estimator = Estimator::centroid, .links = true});
}

TEST_CASE("Pixel hits of random detectors and patterns agree with the reference", "[pixels]") {
  Counts seen;
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    const Counts counts = check_hits(random_sample(seed), varied_parameters(seed)).counts;
    seen = {seen.cut_clusters | counts.cut_clusters, seen.bad | counts.bad, seen.masked | counts.masked,
            seen.saturated | counts.saturated, seen.repeated | counts.repeated};
  }
  CHECK(std::min({seen.cut_clusters, seen.bad, seen.masked, seen.saturated, seen.repeated}) > 0);
}

TEST_CASE("A module of any number of pixels is sorted", "[pixels]") {
  Random random(1, 1);
  PixelRows all = light_module(0, 60, 60, [](int, int) { return true; });
  PixelSample sample{two_modules(), {}};
  for (int count = 1; count < 1200; count += 1 + count / 16) {
    std::ranges::shuffle(all, random.engine());
    sample.events.emplace_back(all.begin(), all.begin() + count);
  }
  check_hits(sample);
}

TEST_CASE("A module may have any number of pixels and clusters, of any shape", "[pixels]") {
  const auto hits_of = [](const auto& is_lit) {
    return check_hits({two_modules(), {light_module(1, 160, 416, is_lit)}});
  };
  SECTION("every pixel") {
    const FoundHits found = hits_of([](int, int) { return true; });
    CHECK(found.size_u == std::vector{-160});
    CHECK(found.size_v == std::vector{-416});
  }
  SECTION("as many clusters as fit") {
    CHECK(hits_of([](int row, int column) { return row % 2 == 0 && column % 2 == 0; }).hit.size() == 80 * 208);
  }
  SECTION("a chessboard, where every pixel needs a union") {
    CHECK(hits_of([](int row, int column) { return column < 100 && (row + column) % 2 == 0; }).hit.size() == 1);
  }
  SECTION("a snake, whose bends meet only at the far end") {
    const auto snake = [](int row, int column) { return row % 2 == 0 || column == (row % 4 == 1 ? 415 : 0); };
    CHECK(hits_of(snake).hit.size() == 1);
  }
}

TEST_CASE("A module may have nothing but repeated pixels", "[pixels]") {
  PixelRows event{{0, 1, 5, 5, 40}};
  for (int copy = 0; copy < 30; ++copy) event.insert(event.end(), {{0, 0, 8, 8, 10}, {0, 0, 9, 9, 20}});
  const PixelSample sample{two_modules(), {event}};
  const FoundHits summed = check_hits(sample);
  CHECK(summed.charge == std::vector<float>{90000, 4000});
  CHECK(summed.counts.repeated == 60);
  const FoundHits dropped = check_hits(sample, {.duplicates = Duplicates::drop, .links = true});
  CHECK(dropped.module == std::vector{1});
  CHECK(dropped.counts.repeated == 60);
  event.erase(event.begin());
  CHECK(check_hits({two_modules(), {event}}, {.duplicates = Duplicates::drop, .links = true}).hit.empty());
}

TEST_CASE("A cluster's charge, and that at its ends, may pass 32 bits", "[pixels]") {
  PixelRows event(70000, {0, 0, 8, 8, 60000});
  event.insert(event.end(), 10000, {0, 0, 9, 8, 60000});
  for (const Estimator estimator : {Estimator::generic, Estimator::centroid}) {
    const FoundHits found = check_hits({two_modules(), {event}}, {.estimator = estimator, .links = true});
    CHECK(found.charge == std::vector{80000.0f * 65535});
    CHECK(found.counts.saturated == 80000);
  }
}

TEST_CASE("Pixel hits and their numbers do not depend on the order of the rows, or on the batch", "[pixels]") {
  PixelSample sample = reference::simulate_fired_pixels({.pileup = 5}, 3);
  const FoundHits in_order = find_hits(sample, {});
  Random random(2, 2);
  for (PixelRows& event : sample.events) std::ranges::shuffle(event, random.engine());
  std::ranges::shuffle(sample.conditions.modules, random.engine());
  CHECK((find_hits(sample, {}) == in_order));
  const FoundHits alone = find_hits({sample.conditions, {sample.events[2]}}, {});
  CHECK(std::ranges::equal(alone.x, std::span(in_order.x).subspan(in_order.events[2])));
  CHECK(std::ranges::equal(alone.hit, std::span(in_order.hit).subspan(in_order.events[2])));
}

TEST_CASE("Pixel hits have the same bits for every team and scratch level", "[pixels][teams]") {
  for (const std::uint64_t seed : {3, 4, 5}) {
    const PixelSample sample = random_sample(seed);
    const FoundHits expected = find_hits(sample, varied_parameters(seed), testing::teams_of(1));
    for (const int size : testing::team_sizes()) {
      CAPTURE(seed, size);
      LaunchSettings launch = testing::teams_of(size);
      for (const char* kernel : kernel_names) launch.kernels[kernel].scratch_level.value = static_cast<int>(seed % 2);
      CHECK((find_hits(sample, varied_parameters(seed), launch) == expected));
    }
  }
}

TEST_CASE("Pixels without an ADC count have 1", "[pixels]") {
  Pixels fired = reference::to_device(std::vector<PixelRows>{light_module(0, 3, 4, [](int, int) { return true; })});
  fired.adc = {};
  CHECK(hits_on_host(Finder({}, two_modules()).run(Exec(), fired)).charge == std::vector<float>{1200});
}

TEST_CASE("The first bad pixel is refused, by its row and column", "[pixels]") {
  const auto refusal = [](const simulation::FiredPixel& bad) {
    find_hits({two_modules(), {{{0, 1, 1, 1, 1}}, {{0, 1, 2, 2, 2}, bad, {0, 0, -1, -1, 1}}}}, {});
  };
  CHECK_THROWS_WITH(refusal({0, 9, 0, 0, 1}), ContainsSubstring("row 3, column module: module 9 is not in"));
  CHECK_THROWS_WITH(refusal({0, 1, 160, 0, 1}),
                    ContainsSubstring("row 3, column row: module 1 has rows 0 to 159, not 160"));
  CHECK_THROWS_WITH(refusal({0, 1, 0, -1, 1}),
                    ContainsSubstring("row 3, column column: module 1 has columns 0 to 415, not -1"));
  CHECK_THROWS_WITH(refusal({0, 1, 0, 0, 65536}), ContainsSubstring("row 3, column adc"));
}

TEST_CASE("Bad pixel conditions are refused, by table, row and column", "[pixels]") {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const auto refuses = [](const char* where, void (*spoil)(Conditions&)) {
    Conditions conditions = two_modules();
    conditions.gains = {{1, 415, 0, 2, 3}};
    spoil(conditions);
    CHECK_THROWS_WITH(Finder({}, conditions), ContainsSubstring(where));
  };
  refuses("sensors, row 2, column sensor", [](Conditions& c) { c.sensors.push_back(c.sensors[0]); });
  refuses("sensors, row 1, column rows", [](Conditions& c) { c.sensors[0].u.pixels = 32769; });
  refuses("column pitch_v", [](Conditions& c) { c.sensors[0].v.pitch = 0; });
  refuses("column chip_columns", [](Conditions& c) { c.sensors[0].v.chip_pixels = 50; });
  refuses("column chip_rows", [](Conditions& c) { c.sensors[0].u.chip_pixels = 0; });
  refuses("column outer_u", [](Conditions& c) { c.sensors[0].u.outer = 0.2f; });
  refuses("column error_v_1", [](Conditions& c) { c.sensors[0].v.errors = {1, 0}; });
  refuses("column big_error_u", [](Conditions& c) { c.sensors[0].u.big_error = -1; });
  refuses("column thickness", [](Conditions& c) { c.sensors[0].thickness = nan; });
  refuses("column gain_rows", [](Conditions& c) { c.sensors[0].gain_rows = 0; });
  refuses("column pixel_charge_min", [](Conditions& c) { c.sensors[0].pixel_charge_min = 0; });
  refuses("modules, row 2, column module", [](Conditions& c) { c.modules[1].module = 0; });
  refuses("modules, row 2, column sensor", [](Conditions& c) { c.modules[1].sensor = 4; });
  refuses("modules, row 1, column u:", [](Conditions& c) { c.modules[0].u[0] = 1.03f; });
  refuses("modules, row 1, column centre_2", [](Conditions& c) { c.modules[0].centre[2] = nan; });
  refuses("modules, row 1, column gain", [](Conditions& c) { c.modules[0].gain = -1; });
  refuses("gains, row 1, column module", [](Conditions& c) { c.gains[0].module = 2; });
  refuses("gains, row 1, column column", [](Conditions& c) { c.gains[0].column = 416; });
  refuses("gains, row 1, column block", [](Conditions& c) { c.gains[0].block = 1; });
  refuses("gains, row 2, column column", [](Conditions& c) { c.gains.push_back(c.gains[0]); });
}

TEST_CASE("Pixel finders hold conditions in common, and take new ones", "[pixels]") {
  PixelSample sample{two_modules(), {{{0, 0, 1, 2, 10}}}};
  const Pixels fired = reference::to_device(sample.events);
  const DeviceConditions first({}, sample.conditions);
  Finder one(first);
  Finder other(first);
  sample.conditions.modules[0].gain = 7;
  other.set_conditions({{}, sample.conditions});
  CHECK(hits_on_host(one.run(Exec(), fired)).charge == std::vector<float>{1000});
  CHECK(hits_on_host(other.run(Exec(), fired)).charge == std::vector<float>{70});
}

TEST_CASE("The same batch of pixels again allocates nothing, and every kernel has a label", "[pixels]") {
  const PixelSample sample = random_sample(1);
  const Pixels fired = reference::to_device(sample.events);
  Finder finder(lenient, sample.conditions);
  finder.run(Exec(), fired);
  const testing::Activity activity = testing::watch([&] { finder.run(Exec(), fired); });
  CHECK(activity.allocations == 0);
  for (const std::string& label : activity.kernels)
    CHECK((label.starts_with("kreco::pixels::") || label.starts_with("Kokkos::")));
  CHECK(hits_on_host(finder.run(Exec(), reference::to_device(std::vector<PixelRows>{}))).events == std::vector{0});
}

}  // namespace
}  // namespace kreco::pixels
