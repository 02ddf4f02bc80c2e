#include <algorithm>
#include <cmath>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/tests/reference/device_input.hpp"
#include "kreco/tests/reference/vertices_reference.hpp"
#include "kreco/tests/support/found_vertices.hpp"
#include "kreco/tests/support/launches.hpp"

namespace kreco::vertices {
namespace {

using namespace testing;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using reference::simulate_tracks;
using reference::to_device;
using reference::TrackEvents;
using simulation::Random;
using simulation::SimulatedTrack;

/// Returns the number of vertices.
std::size_t check_against_reference(const Parameters& parameters, const TrackEvents& events) {
  const Found found = run(parameters, events);
  const auto agree = [](double got, double expected, double absolute, double relative) {
    return std::abs(got - expected) <= absolute + relative * std::abs(expected);
  };
  auto first_track = found.track_vertex.begin();
  for (std::size_t event = 0; event < events.size(); ++event) {
    CAPTURE(event);
    const std::vector<reference::Vertex> expected = reference::find_vertices(parameters, events[event]);
    REQUIRE(found.events[event + 1] - found.events[event] == std::ssize(expected));
    std::vector<int> links(events[event].size(), -1);
    for (int rank = 0; const reference::Vertex& vertex : expected) {
      const int row = found.events[event] + rank;
      CAPTURE(rank, found.z[row], vertex.z, found.chi2[row], vertex.chi2);
      REQUIRE(found.n_tracks[row] == std::ssize(vertex.rows));
      REQUIRE(agree(found.z[row], vertex.z, 1e-7, 2e-7));
      REQUIRE(agree(found.z_error[row], vertex.z_error, 1e-8, 1e-4));
      REQUIRE(agree(found.chi2[row], vertex.chi2, 1e-4, 1e-4));
      REQUIRE(agree(found.sum_pt2[row], vertex.sum_pt2, 0, 1e-6));
      for (const int track : vertex.rows) links[track] = rank;
      ++rank;
    }
    REQUIRE(std::equal(links.begin(), links.end(), first_track));
    first_track += std::ssize(links);
  }
  return found.z.size();
}

/// Two vertices that `dbscan` joins and the split parts. Only one track in `thinning` counts its neighbours.
Event close_pair(int tracks_each, int thinning = 2) {
  Random random(1, 1);
  Event event;
  for (const double z : {1.0, 1.09}) {
    add_vertex(event, random, z, tracks_each / thinning, 0.0099f);
    add_vertex(event, random, z, tracks_each - tracks_each / thinning, 0.0101f);
  }
  return event;
}

auto cms_clusterizer() {
  return Catch::Generators::values({Clusterizer::density, Clusterizer::dbscan, Clusterizer::iterative});
}

TEST_CASE("Simulated events agree with the reference", "[vertices]") {
  const Parameters parameters{.clusterizer = GENERATE(cms_clusterizer())};
  CHECK(check_against_reference(parameters, simulate_tracks({.pileup = 50}, 10)) > 250);
  CHECK(check_against_reference(parameters, simulate_tracks({.pileup = 200}, 3)) > 150);
  CHECK(check_against_reference(parameters, simulate_tracks({.heavy_ion = true, .heavy_ion_tracks = 1500}, 1)) > 0);
}

TEST_CASE("An eps whose square no float holds agrees with the reference", "[vertices]") {
  const Parameters parameters{.clusterizer = GENERATE(cms_clusterizer()), .eps = GENERATE(1e-30f, 1e30f)};
  TrackEvents events = simulate_tracks({.pileup = 3}, 2);
  for (SimulatedTrack& track : events[0]) track.z0 = std::round(track.z0) * std::min(parameters.eps * 1e5f, 0x1p-10f);
  CHECK(check_against_reference(parameters, events) > 0);
}

TEST_CASE("Random parameters on rounded and broken tracks agree with the reference", "[vertices]") {
  std::size_t vertices = 0;
  for (int seed = 0; seed < 90; ++seed) {
    CAPTURE(seed);
    Random random(seed, 99);
    const auto real = [&](double from, double to) {
      return static_cast<float>(from * std::pow(to / from, random.uniform(0, 1)));
    };
    const auto whole = [&](int from, int to) { return static_cast<int>(random.uniform(from, to + 1)); };
    const Parameters parameters{
        whole(0, 4),        whole(0, 1), real(0.2, 1),     real(2, 100), static_cast<Clusterizer>(seed % 3),
        real(0.005, 1),     whole(1, 5), real(0.004, 0.1), real(1, 30),  real(3, 100),
        random.chance(0.8), whole(1, 8), real(0.2, 10),    whole(1, 5),  real(1, 100),
        real(3, 5000),      whole(1, 4), real(0.1, 2)};
    TrackEvents events = simulate_tracks({.pileup = real(1, 30)}, 3, seed);
    events.insert(events.begin() + 1, Event{});
    for (SimulatedTrack& track : events[0]) track.z0 = std::round(track.z0 * 128) / 128;
    for (SimulatedTrack& track : events[2]) {
      const std::array values{std::nanf(""), HUGE_VALF, -HUGE_VALF, 0.0f, -1.0f, 2000.0f};
      if (random.chance(0.1)) {
        track.*std::array{&SimulatedTrack::z0, &SimulatedTrack::z0_error, &SimulatedTrack::pt}[whole(0, 2)] =
            values[whole(0, 5)];
      }
    }
    vertices += check_against_reference(parameters, events);
  }
  CHECK(vertices > 1000);
}

TEST_CASE("Bits depend on neither the order of rows nor the other events", "[vertices]") {
  const Parameters parameters{.clusterizer = GENERATE(cms_clusterizer(), Clusterizer::mixture)};
  TrackEvents events = simulate_tracks({.pileup = 100}, 3);
  for (SimulatedTrack& track : events[1]) track.z0 = std::round(track.z0 * 500) / 500;
  const Found batch = run(parameters, events);
  Found alone = run(parameters, TrackEvents{events[1]});
  CHECK(std::equal(alone.z.begin(), alone.z.end(), batch.z.begin() + batch.events[1]));
  CHECK(std::equal(alone.chi2.begin(), alone.chi2.end(), batch.chi2.begin() + batch.events[1]));
  std::ranges::reverse(events[1]);
  std::ranges::reverse(alone.track_vertex);
  CHECK(run(parameters, TrackEvents{events[1]}) == alone);
}

TEST_CASE("Vertices have the same bits for any team and scratch level", "[vertices][teams]") {
  const Parameters parameters{.clusterizer = GENERATE(cms_clusterizer(), Clusterizer::mixture),
                              .split_chi2_per_ndof = 2};
  TrackEvents events = simulate_tracks({.pileup = 20}, 1);
  events.insert(events.end(),
                {{}, close_pair(300), simulate_tracks({.heavy_ion = true, .heavy_ion_tracks = 700}, 1)[0]});
  const Found expected = run(parameters, events);
  for (const int size : team_sizes()) CHECK(run(parameters, events, teams_of(size)) == expected);
  for (const int level : {0, 1}) {
    LaunchSettings launch;
    for (const char* name : kernel_names) launch.kernels[name].scratch_level = {level};
    CHECK(run(parameters, events, launch) == expected);
  }
}

/// Collisions 0.005 to 0.05 cm apart with so many tracks in all, whose errors span these decades below 0.03 cm.
Event crowd_of_tracks(Random& random, double decades, std::size_t tracks = 9000) {
  Event event;
  const double spacing = random.uniform(0.005, 0.05);
  while (event.size() < tracks) {
    const double z = random.chance(0.01) ? random.uniform(-0.3, 0.3) : spacing * std::floor(random.uniform(-1, 2));
    add_vertex(event, random, z, 1, static_cast<float>(0.03 * std::pow(10, -random.uniform(0, decades))));
  }
  return event;
}

TEST_CASE("A crowded event agrees with the reference", "[vertices]") {
  Random random(3, 3);
  CHECK(check_against_reference({}, {crowd_of_tracks(random, 2)}) > 0);
}

TEST_CASE("A crowded event gives the bits that the walk over all pairs gives", "[vertices]") {
  // These make any event crowded, and are too far off and too imprecise to change its vertices.
  Event bystanders;
  for (int k = 0; k < 8000; ++k)
    bystanders.push_back(
        {.track = -1 - k, .z0 = 2 + 2e-6f * to_float(k), .z0_error = 0.1f + 1e-4f * to_float(k), .pt = 1});
  std::size_t vertices = 0;
  for (int seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Random random(seed, 8);
    const auto real = [&](double from, double to) {
      return static_cast<float>(from * std::pow(to / from, random.uniform(0, 1)));
    };
    const Parameters parameters{.clusterizer = static_cast<Clusterizer>(seed % 3),
                                .min_neighbours = static_cast<int>(real(1, 100)),
                                .core_error_max = real(1e-4, 0.03),
                                .pair_chi2_max = real(1e-6, 30),
                                .min_tracks = 1};
    Event event = crowd_of_tracks(random, seed < 3 ? 0 : random.uniform(0.5, 4), 2000);
    for (SimulatedTrack& track : event) {
      if (seed % 4 == 0) track.z0 = std::round(track.z0 * 4096) / 4096;  // ties
    }
    Found walked = run(parameters, TrackEvents{event});
    event.insert(event.end(), bystanders.begin(), bystanders.end());
    walked.track_vertex.resize(event.size(), -1);
    CHECK((run(parameters, TrackEvents{event}) == walked));
    vertices += walked.z.size();
  }
  CHECK(vertices > 300);
}

TEST_CASE("A crowded event has the same bits for any team", "[vertices][teams]") {
  Random random(4, 4);
  const TrackEvents events{crowd_of_tracks(random, 3)};
  const Parameters parameters{.clusterizer = GENERATE(cms_clusterizer()), .pair_chi2_max = 1e-4f};
  CHECK((run(parameters, events, teams_of(team_sizes().back())) == run(parameters, events)));
}

TEST_CASE("A vertex too large for any scratch is split", "[vertices]") {
  constexpr int tracks_each = 80'000;
  const TrackEvents events{close_pair(50), close_pair(tracks_each, 500), close_pair(tracks_each / 2, 500)};
  const Found found = run({.clusterizer = Clusterizer::dbscan}, events);
  CHECK(run({.clusterizer = Clusterizer::dbscan, .split = false}, events).events == std::vector{0, 1, 2, 3});
  REQUIRE(found.events == std::vector{0, 2, 4, 6});
  for (const int row : {2, 3, 4, 5}) {
    CHECK(std::abs(std::abs(found.z[row] - 1.045) - 0.045) < 5e-4);
    CHECK(found.n_tracks[row] > 0.98 * (row < 4 ? tracks_each : tracks_each / 2));
    CHECK(found.sum_pt2[row] == static_cast<float>(found.n_tracks[row]));
  }
}

TEST_CASE("An event of ten thousand vertices keeps them all", "[vertices]") {
  Random random(2, 2);
  Event event;
  for (int vertex = 0; vertex < 10'000; ++vertex) add_vertex(event, random, 0.15 * vertex - 750, 6, 0.002f);
  const Found found = run({.clusterizer = GENERATE(cms_clusterizer()), .pair_chi2_max = 100}, TrackEvents{event});
  CHECK(found.z.size() == 10'000);
  CHECK(std::ranges::is_sorted(found.z));  // equal sum_pt2, so by first track
}

TEST_CASE("Optional columns may be absent, and mismatched ones are refused", "[vertices]") {
  Tracks tracks = to_device(simulate_tracks({.pileup = 10}, 2));
  const Found uncut = run({.min_hits = 0, .min_quality = 0}, tracks);
  tracks.n_hits = tracks.quality = {};
  CHECK(run({}, tracks) == uncut);
  CHECK(run({}, TrackEvents{}).events == std::vector{0});

  Tracks broken = tracks;
  broken.pt = {};
  CHECK_THROWS_WITH(run({}, broken), ContainsSubstring("differ in their number of rows"));
  const int rows = tracks.z0.extent_int(0);
  for (const std::vector<int>& offsets : std::vector<std::vector<int>>{{}, {0, 5}, {1, rows}, {0, 9, 4, rows}}) {
    tracks.events = copy_to_device<int>("offsets", offsets);
    CHECK_THROWS_WITH(run({}, tracks), ContainsSubstring("offsets must rise"));
  }
}

TEST_CASE("The same events again allocate nothing, and more events launch no more kernels", "[vertices]") {
  TrackEvents events = simulate_tracks({.pileup = 50}, 8);
  events.push_back(close_pair(20'000, 500));
  const Tracks tracks = to_device(events);
  const Tracks few = to_device(TrackEvents{close_pair(50)});
  Finder finder({.clusterizer = Clusterizer::dbscan});
  CHECK(watch([&] { finder.run(Exec(), tracks); }).allocations > 0);
  const Activity again = watch([&] { finder.run(Exec(), tracks); });
  CHECK(again.allocations == 0);
  for (const std::string& label : again.kernels) {
    CHECK_THAT(label, StartsWith("kreco::vertices::") || StartsWith("Kokkos::"));
  }
  CHECK(watch([&] { finder.run(Exec(), few); }).kernels == again.kernels);
}

}  // namespace
}  // namespace kreco::vertices
