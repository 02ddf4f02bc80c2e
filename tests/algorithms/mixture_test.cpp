#include "kreco/vertices/kernels/mixture.hpp"

#include <algorithm>
#include <cmath>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "kreco/tests/reference/vertices_reference.hpp"
#include "kreco/tests/support/found_vertices.hpp"
#include "kreco/tests/support/launches.hpp"

namespace kreco::vertices {
namespace {

constexpr Parameters by_mixture{.clusterizer = Clusterizer::mixture};

/// Whether an event's vertices have the reference's tracks, and its values to the precision of a float's z.
bool matches_reference(const Parameters& parameters, const Event& event) {
  const Found found = run(parameters, reference::TrackEvents{event});
  const std::vector<reference::Vertex> expected = reference::find_vertices(parameters, event);
  if (found.z.size() != expected.size()) return false;
  std::vector<int> links(event.size(), -1);
  for (int rank = 0; const reference::Vertex& vertex : expected) {
    if (std::abs(found.z[rank] - vertex.z) > 0.01 * vertex.z_error ||
        std::abs(found.z_error[rank] / vertex.z_error - 1) > 0.01 ||
        std::abs(found.chi2[rank] - vertex.chi2) > 0.01 * (1 + vertex.chi2) ||
        std::abs(found.sum_pt2[rank] / vertex.sum_pt2 - 1) > 1e-4) {
      return false;
    }
    for (const int track : vertex.rows) links[track] = rank;
    ++rank;
  }
  return links == found.track_vertex;
}

TEST_CASE("The mixture agrees with its reference", "[vertices]") {
  // Thousands of decisions an event rest on rounded sums, so now and then one falls the other way.
  int agreeing = 0;
  for (int seed = 0; seed < 40; ++seed) {
    simulation::Random random(seed, 7);
    const auto real = [&](double from, double to) { return static_cast<float>(random.uniform(from, to)); };
    Parameters parameters = by_mixture;
    if (seed % 2 == 1) {
      parameters.min_tracks = 1 + seed % 3;
      parameters.error_scale_floor = real(0, 2);
      parameters.mixture_error_max = real(0.02, 0.2);
      parameters.mixture_reach = real(0.05, 1);
      parameters.mixture_merge_odds = real(-1, 3);
      parameters.mixture_drop_odds = real(-1, 3);
      parameters.mixture_share_min = real(0, 0.9);
    }
    const float pileup = seed == 0 ? 200 : real(0, 30);
    agreeing += matches_reference(parameters, reference::simulate_tracks({.pileup = pileup}, 1, seed)[0]) ? 1 : 0;
  }
  CHECK(agreeing >= 38);
}

/// A heavy-ion collision at z = 0, and a second one of `tracks` tracks at `z`.
Event large_and_small(float large, int tracks, double z, int number) {
  auto [event, truth] = simulation::simulate_collisions({.heavy_ion = true, .heavy_ion_tracks = large}, 2, number);
  for (simulation::SimulatedTrack& track : event) track.z0 -= truth[0].z;
  simulation::Random random(6, number);
  add_vertex(event, random, z, tracks, 0.01f);
  return event;
}

TEST_CASE("The mixture agrees with its reference where it pools tracks", "[vertices]") {
  int agreeing = 0;
  for (int number = 0; number < 10; ++number) {
    const Event event = large_and_small(700.0f * static_cast<float>(number + 1), 40 * number, 0.2, number);
    agreeing += matches_reference(by_mixture, event) ? 1 : 0;
  }
  CHECK(agreeing >= 9);
}

TEST_CASE("The mixture finds a small vertex beside a large one", "[vertices]") {
  const auto [large, tracks, z] =
      GENERATE(table<float, int, double>({{5000, 30, 0.3}, {5000, 100, 0.15}, {50'000, 200, 0.3}}));
  const Found found = run(by_mixture, reference::TrackEvents{large_and_small(large, tracks, z, 0)});
  REQUIRE(found.z.size() == 2);
  CHECK(std::abs(found.z[0]) < 4 * found.z_error[0]);
  CHECK(std::abs(found.z[1] - z) < 4 * found.z_error[1]);
}

TEST_CASE("Large vertices of the mixture have the same bits for any team", "[vertices][teams]") {
  const reference::TrackEvents events{large_and_small(600, 0, 0, 0), large_and_small(5000, 400, 0.2, 1)};
  const Found expected = run(by_mixture, events);
  for (const int size : testing::team_sizes()) CHECK(run(by_mixture, events, testing::teams_of(size)) == expected);
}

struct CountingSpace {
  Mixture mixture;
  SortSpace sort;
  int* labels;

  KRECO_INLINE CountingSpace(Arena& arena, int size)
      : mixture(arena, size), sort(arena, size), labels(arena.take<int>(size, lane_count)) {}
};

/// Fits one event on one thread, and counts the pairs of a vertex and a track or pool that its rounds visit.
struct CountPairs {
  Tracks sorted;
  Parameters parameters;
  View<std::byte*> memory;

  KOKKOS_FUNCTION void operator()(const Team& team, int& pairs) const {
    const int size = sorted.z0.extent_int(0);
    Arena arena(memory.data());
    CountingSpace space(arena, size);
    Mixture& mixture = space.mixture;
    mixture.tracks.resize(team, size);
    for (int k = 0; k < size; ++k) {
      mixture.tracks.z[k] = sorted.z0(k);
      mixture.tracks.variance[k] = square(sorted.z0_error(k));
    }
    mixture.label_tracks(team, parameters, space.sort, space.labels, [&] {
      for (int vertex = 0; vertex < mixture.vertex_count(); ++vertex) {
        const Window window = mixture.fitted_near(vertex);
        pairs += window.end - window.begin;
      }
    });
  }
};

double pairs_per_track(int tracks) {
  constexpr int all_tracks = 100'000;
  double sum = 0;
  for (int number = 0; number < all_tracks / tracks; ++number) {
    Event event = large_and_small(static_cast<float>(tracks), 0, 0, number);
    std::ranges::sort(event, {}, &simulation::SimulatedTrack::z0);
    const View<std::byte*> memory("memory", Arena::measure<CountingSpace>(static_cast<int>(event.size())));
    int pairs = 0;
    Kokkos::parallel_reduce("count_pairs", Kokkos::TeamPolicy<Exec>(1, 1),
                            CountPairs{reference::to_device(reference::TrackEvents{event}), by_mixture, memory}, pairs);
    sum += pairs;
  }
  return sum / all_tracks;
}

TEST_CASE("The mixture's work for one collision grows no faster than its tracks", "[vertices]") {
  const double smallest = pairs_per_track(1250);
  CHECK(smallest > 1);
  for (const int tracks : {5000, 50'000}) CHECK(pairs_per_track(tracks) < smallest);
}

/// A simulated event whose tracks miss their vertex by `factor` times as much as their errors say.
simulation::Collisions misjudged(const simulation::CollisionSettings& settings, int number, float factor) {
  simulation::Collisions collisions = simulation::simulate_collisions(settings, 1, number);
  for (simulation::SimulatedTrack& track : collisions.tracks) track.z0_error /= factor;
  return collisions;
}

TEST_CASE("The mixture finds a heavy-ion collision once, even with misjudged errors", "[vertices]") {
  const float factor = GENERATE(0.7f, 1.0f, 1.3f);
  for (int number = 0; number < 10; ++number) {
    const auto [tracks, truth] = misjudged({.heavy_ion = true}, number, factor);
    const Found found = run(by_mixture, reference::TrackEvents{tracks});
    REQUIRE(found.z.size() == 1);
    CHECK(std::abs(found.z[0] - truth[0].z) < 4 * found.z_error[0]);
    CHECK(found.z_error[0] < 3e-4f);
  }
}

TEST_CASE("The mixture's errors are honest, even where the tracks' are not", "[vertices]") {
  const auto [pileup, factor] = GENERATE(table<float, float>({{50, 0.7f}, {50, 1}, {50, 1.3f}, {200, 1}}));
  std::vector<float> pulls;
  for (int number = 0; pulls.size() < 2000; ++number) {
    const auto [tracks, truth] = misjudged({.pileup = pileup}, number, factor);
    const Found found = run(by_mixture, reference::TrackEvents{tracks});
    std::vector<std::vector<int>> held(found.z.size(), std::vector<int>(truth.size()));
    for (std::size_t row = 0; row < tracks.size(); ++row) {
      if (found.track_vertex[row] >= 0 && tracks[row].true_vertex >= 0)
        ++held[found.track_vertex[row]][tracks[row].true_vertex];
    }
    for (std::size_t rank = 0; rank < found.z.size(); ++rank) {
      const auto owner = std::ranges::max_element(held[rank]) - held[rank].begin();
      pulls.push_back(std::abs(found.z[rank] - truth[owner].z) / found.z_error[rank]);
    }
  }
  std::ranges::sort(pulls);
  const float width = pulls[pulls.size() * 683 / 1000];
  CAPTURE(pileup, factor, width);
  CHECK((width > 0.8f && width < 1.3f));
}

TEST_CASE("The mixture parts vertices whose tracks all have one error", "[vertices]") {
  simulation::Random random(3, 3);
  Event event;
  for (const double z : {1.0, 1.04}) add_vertex(event, random, z, 200, 0.01f);
  std::vector<float> z = run(by_mixture, reference::TrackEvents{event}).z;
  std::ranges::sort(z);
  REQUIRE(z.size() == 2);
  CHECK(std::abs(z[0] - 1.0f) < 0.003f);
  CHECK(std::abs(z[1] - 1.04f) < 0.003f);
}

TEST_CASE("The mixture does not part a large vertex to explain errors that are all too small", "[vertices]") {
  simulation::Random random(5, 5);
  for (const int tracks : {500, 2000, 5000}) {
    Event event;
    add_vertex(event, random, 1, tracks, 0.013f);
    for (simulation::SimulatedTrack& track : event) track.z0_error = 0.01f;
    CHECK(run(by_mixture, reference::TrackEvents{event}).z.size() == 1);
  }
}

TEST_CASE("The mixture takes events of any size and any scale of errors", "[vertices]") {
  simulation::Random random(4, 4);
  reference::TrackEvents events(7);
  add_vertex(events[1], random, 0, 1, 0.01f);
  add_vertex(events[2], random, 0, 20, 5.0f);
  events[3].assign(5, {.z0 = -3, .z0_error = 0.01f, .pt = 1});
  for (const double z : {-999.0, 0.0, 999.0}) add_vertex(events[4], random, z, 30, z == 0 ? 1e-6f : 1e-3f);
  for (int vertex = 0; vertex < 5000; ++vertex) add_vertex(events[5], random, 0.3 * vertex - 750, 8, 0.002f);
  add_vertex(events[6], random, 2, 100'000, 0.01f);
  const Found found = run(by_mixture, events);
  const auto count = [&](int event) { return found.events[event + 1] - found.events[event]; };
  CHECK(std::array{count(0), count(1), count(2), count(3), count(4), count(6)} == std::array{0, 0, 0, 1, 3, 1});
  CHECK(std::abs(count(5) - 5000) < 10);
  CHECK(std::ranges::all_of(found.z_error, [](float error) { return error > 0 && error < 0.01f; }));
  CHECK(std::ranges::all_of(found.chi2, [](float chi2) { return std::isfinite(chi2); }));
}

}  // namespace
}  // namespace kreco::vertices
