#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/candidates/finder.hpp"
#include "kreco/tests/reference/candidates_input.hpp"
#include "kreco/tests/support/launches.hpp"

namespace kreco::candidates {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using reference::Chain;
using reference::EventHits;
using reference::to_host;
using simulation::PixelPhase;
using simulation::Random;
using Events = std::vector<EventHits>;
using ChainsByEvent = std::vector<std::vector<Chain>>;

struct Scene {
  Parameters parameters;
  Conditions conditions;
  Events events;
};

/// Whether `shared` and the copied hits are what the links imply.
bool agrees_with_links(const Candidates& found, const Events& events) {
  const std::vector<int> link_offsets = to_host(found.links.events);
  const std::vector<int> linked = to_host(found.links.hit);
  std::vector<int> shared;
  Events used(events.size());
  for (std::size_t event = 0; event < events.size(); ++event) {
    const std::span own(linked.data() + link_offsets[event], linked.data() + link_offsets[event + 1]);
    std::map<int, int> uses;
    for (const int hit : own) ++uses[hit];
    for (const int hit : own) shared.push_back(uses[hit] > 1 ? 1 : 0);
    std::ranges::copy_if(events[event], std::back_inserter(used[event]),
                         [&](const auto& hit) { return uses.contains(hit.hit); });
    std::ranges::sort(used[event], {}, &simulation::FinderHit::hit);
  }
  const Hits expected = reference::to_device(used);
  const UsedHits& hits = found.hits;
  const auto same = [](const auto& a, const auto& b) { return to_host(a) == to_host(b); };
  return to_host(found.links.shared) == shared && same(hits.events, expected.events) && same(hits.hit, expected.hit) &&
         same(hits.x, expected.x) && same(hits.y, expected.y) && same(hits.z, expected.z) &&
         same(hits.module, expected.module) && same(hits.var_u, expected.var_u) && same(hits.var_v, expected.var_v) &&
         same(hits.cov, expected.cov);
}

ChainsByEvent chains_of(const Candidates& found) {
  const std::vector<int> offsets = to_host(found.links.events);
  const std::vector<int> track = to_host(found.links.track);
  const std::vector<int> hit = to_host(found.links.hit);
  const std::vector<int> order = to_host(found.links.order);
  ChainsByEvent events(offsets.size() - 1);
  bool numbered = true;
  for (std::size_t event = 0; event < events.size(); ++event) {
    std::vector<Chain>& chains = events[event];
    for (int link = offsets[event]; link < offsets[event + 1]; ++link) {
      if (order[link] == 0 || chains.empty()) chains.emplace_back();
      numbered = numbered && track[link] + 1 == std::ssize(chains) && order[link] == std::ssize(chains.back());
      chains.back().push_back(hit[link]);
    }
  }
  CHECK(numbered);
  return events;
}

ChainsByEvent find_in(const Scene& scene, const LaunchSettings& launch = {}) {
  Finder finder(scene.parameters, scene.conditions, launch);
  const Exec exec;
  const Hits hits = reference::to_device(scene.events);
  const Candidates found = finder.run(exec, hits);
  exec.fence();
  CHECK(agrees_with_links(found, scene.events));
  return chains_of(found);
}

ChainsByEvent by_brute_force(const Scene& scene) {
  ChainsByEvent events;
  for (const EventHits& hits : scene.events) {
    events.push_back(reference::find_chains(scene.parameters, scene.conditions, hits).candidates);
  }
  return events;
}

Scene collisions(PixelPhase detector, float pileup, int events) {
  return {{},
          simulation::make_finder_conditions(detector),
          reference::simulate_hits({{.detector = detector, .pileup = pileup}}, events)};
}

void add_hit(EventHits& hits, int module, double r, double phi, double z, float size = 0.0f) {
  hits.push_back({{.hit = static_cast<int>(hits.size()),
                   .x = static_cast<float>(r * std::cos(phi)),
                   .y = static_cast<float>(r * std::sin(phi)),
                   .z = static_cast<float>(z),
                   .module = module},
                  size});
}

/// Cylinders of one module each, with so many hits on each in one spot that every way outwards is a candidate.
Scene spot(const std::vector<int>& hits_by_layer) {
  Scene scene{.parameters = {.fishbone = false}, .conditions = {}, .events = Events(1)};
  Random random(1, 1);
  for (int layer = 0; const int count : hits_by_layer) {
    scene.conditions.modules.push_back({layer, layer});
    scene.conditions.layers.push_back({layer, 0.01f, 1.0f});
    if (layer > 0) scene.conditions.pairs.push_back({layer - 1, layer, 0.05f});
    for (int n = 0; n < count; ++n)
      add_hit(scene.events[0], layer, 3 + 3 * layer, random.normal(0, 1e-6), random.normal(0, 1e-4));
    ++layer;
  }
  return scene;
}

LayerPair random_pair(int inner, int outer, Random& random) {
  const auto draw = [&](double from, double to) { return static_cast<float>(random.uniform(from, to)); };
  LayerPair pair{inner, outer, random.chance(0.2) ? widest_phi_max : draw(0.01, 0.3), random.chance(0.7) ? 1 : 0};
  for (const Window& window : pair_windows) {
    if (random.chance(0.15)) pair.*window.min = draw(-8, 3);
    if (random.chance(0.15)) pair.*window.max = draw(3, 15);
  }
  if (random.chance(0.3)) pair.dr_max = draw(1, 6);
  if (random.chance(0.3)) pair.size_min = draw(0, 3);
  if (random.chance(0.3)) pair.size_step_max = draw(0, 3);
  if (random.chance(0.3)) pair.size_miss_max = draw(1, 4);
  pair.size_slope = draw(0, 2);
  return pair;
}

/// Crowded tracks on both sides of the wrap of phi. Layer n has the modules n + 1 and -n - 1, and module 0 is off.
EventHits random_hits(int layers, double thickness, Random& random) {
  const std::array<float, 6> sizes{0, 1, 2, 4, -3, no_limit};
  EventHits hits;
  for (int track = random.poisson(random.chance(0.2) ? 0.5 : 45); track > 0; --track) {
    const std::array<double, 4> start{random.normal(0, 0.3), random.normal(0, 0.004), random.normal(0, 2),
                                      random.normal(0, 1)};
    for (int layer = 0; layer < layers; ++layer) {
      const double r = 2 * (layer + 1) + random.uniform(-thickness, thickness);
      for (int n = random.poisson(1); n > 0; --n) {
        const int module = random.chance(0.02) ? 0 : (layer + 1) * (1 - n % 2 * 2);
        const double z = start[2] + start[3] * r + (n > 2 ? 0 : random.normal(0, 0.01));
        add_hit(hits, module, r, start[0] + start[1] * r, z, sizes[random.engine()() % sizes.size()]);
        hits.back().hit = static_cast<int>(hits.size() * 0x9e3779b9);
      }
    }
  }
  return hits;
}

/// Thick layers with arbitrary ids and arbitrary cuts.
Scene random_scene(std::uint64_t seed) {
  Random random(seed, 0);
  const auto draw = [&](double from, double to) { return static_cast<float>(random.uniform(from, to)); };
  Scene scene{{.field = draw(-4, -1),
               .beam_spot = {draw(-0.02, 0.02), 0, draw(-1, 1)},
               .min_hits = random.chance(0.7) ? 3 : 4,
               .z0_max = draw(2, 20),
               .doublet_pt_min = random.chance(0.3) ? 0 : draw(0, 1),
               .triplet_pt_min = draw(0, 0.5),
               .fishbone = random.chance(0.7),
               .fishbone_cos2 = 1 - std::pow(10.0f, draw(-7, -3))},
              {},
              Events(3)};
  constexpr std::array ids{7, 0, 1000, 3, 52, 9};
  for (int layer = 0; layer < std::ssize(ids); ++layer) {
    for (const int side : {-1, 1}) scene.conditions.modules.push_back({side * (layer + 1), ids[layer]});
    scene.conditions.layers.push_back({ids[layer], std::pow(10.0f, draw(-3, -0.7)), draw(0.02, 1)});
    for (int inner = 0; inner < layer; ++inner) {
      if (random.chance(inner + 1 == layer ? 0.95 : 0.3))
        scene.conditions.pairs.push_back(random_pair(ids[inner], ids[layer], random));
    }
  }
  scene.conditions.modules.push_back({0, -1});
  std::ranges::shuffle(scene.conditions.layers, random.engine());
  std::ranges::shuffle(scene.conditions.pairs, random.engine());
  const double thickness = draw(0, 1.5);
  for (EventHits& hits : scene.events) hits = random_hits(std::ssize(ids), thickness, random);
  return scene;
}

TEST_CASE("The candidates of simulated events are those of the brute force", "[candidates]") {
  for (const Scene& scene : {collisions(PixelPhase::phase1, 15, 3), collisions(PixelPhase::phase2, 12, 2)}) {
    const ChainsByEvent found = find_in(scene);
    CHECK(found[0].size() > 100);
    CHECK((found == by_brute_force(scene)));
  }
}

TEST_CASE("So are those of arbitrary detectors and cuts", "[candidates]") {
  std::size_t chains = 0;
  for (std::uint64_t seed = 1; seed <= 60; ++seed) {
    CAPTURE(seed);
    const Scene scene = random_scene(seed);
    const ChainsByEvent found = find_in(scene);
    CHECK((found == by_brute_force(scene)));
    for (const std::vector<Chain>& event : found) chains += event.size();
  }
  CHECK(chains > 5000);
}

TEST_CASE("So are those of hits that have a hundred partners on each side", "[candidates]") {
  for (const float z0_max : {5.0f, 12.0f, 1e30f}) {
    CAPTURE(z0_max);
    Scene scene = spot({0, 0, 0});
    scene.parameters = {.z0_max = z0_max, .doublet_pt_min = 0, .triplet_pt_min = 0};
    Random random(2, 0);
    for (int layer = 0; const int count : {150, 12, 150}) {
      for (int n = 0; n < count; ++n) {
        const double r = 3 + 3 * layer + random.uniform(-1.7, 1.7);
        add_hit(scene.events[0], layer, r, random.normal(0, 1e-3), r * random.normal(1, 0.4));
      }
      ++layer;
    }
    const ChainsByEvent found = find_in(scene);
    CHECK(found[0].size() > 500);
    CHECK((found == by_brute_force(scene)));
  }
}

TEST_CASE("So are those of slopes, sizes and radii beyond the range of the quick cuts", "[candidates]") {
  std::size_t chains = 0;
  for (std::uint64_t seed = 1; seed <= 24; ++seed) {
    CAPTURE(seed);
    Random random(seed, 3);
    const auto any_scale = [&](double from, double to) { return std::pow(10.0, random.uniform(from, to)); };
    const double step = any_scale(-2, 2.4);
    const double slope = std::min(any_scale(-1, 3), 250 / step);
    const double size = any_scale(-1, 4);
    Scene scene = spot({0, 0, 0});
    scene.parameters.z0_max = static_cast<float>(any_scale(-5, 1) * step);
    scene.parameters.doublet_pt_min = static_cast<float>(any_scale(-2, 0) * step);
    scene.parameters.triplet_pt_min = 0;
    for (LayerPair& pair : scene.conditions.pairs) pair.size_step_max = static_cast<float>(0.1 * size);
    for (int track = 0; track < 60; ++track) {
      // Each track is at the very edge of one cut: on the azimuth, on z0 or on the sizes.
      const auto share = [&](int cut) { return track % 3 == cut ? 1 + random.normal(0, any_scale(-7, -1)) : 0.5; };
      const double phi = random.uniform(-0.1, 0.1) + std::numbers::pi * (track % 2);
      const double bend = std::min(0.0057 / scene.parameters.doublet_pt_min, 0.05 / step) * share(0);
      const double z0 = scene.parameters.z0_max * (random.chance(0.5) ? 1 : -1) * share(1);
      const double own_slope = slope * random.uniform(-1, 1);
      for (int layer = 0; layer < 3; ++layer) {
        const double r = step * (layer + 1);
        add_hit(scene.events[0], layer, r, phi + std::asin(bend * r), z0 + own_slope * r,
                static_cast<float>(size * (1 + 0.1 * layer * share(2))));
      }
    }
    const ChainsByEvent found = find_in(scene);
    CHECK((found == by_brute_force(scene)));
    chains += found[0].size();
  }
  CHECK(chains > 200);
}

TEST_CASE("Candidates depend neither on teams nor on the order of rows", "[candidates][teams]") {
  for (Scene scene : {collisions(PixelPhase::phase1, 5, 4), random_scene(3)}) {
    const ChainsByEvent expected = find_in(scene, testing::teams_of(1));
    Random random(5, 0);
    for (const int size : testing::team_sizes()) {
      CAPTURE(size);
      for (EventHits& hits : scene.events) std::ranges::shuffle(hits, random.engine());
      std::ranges::shuffle(scene.conditions.pairs, random.engine());
      CHECK((find_in(scene, testing::teams_of(size)) == expected));
    }
  }
}

TEST_CASE("No list has a capacity, and no chain a greatest length", "[candidates]") {
  for (const std::vector<int>& hits : {std::vector{1200, 1, 3}, {3, 2, 1200}, {40, 40, 40}, std::vector(40, 1)}) {
    CAPTURE(hits);
    Scene scene = spot(hits);
    scene.parameters.doublet_pt_min = 0;
    const std::vector<Chain> found = find_in(scene)[0];
    CHECK(std::ssize(found) == std::accumulate(hits.begin(), hits.end(), 1, std::multiplies()));
    CHECK(found.back().size() == hits.size());
    CHECK((std::ranges::adjacent_find(found, std::greater_equal()) == found.end()));
  }
}

TEST_CASE("An event is over the limit by one triplet or one candidate", "[candidates]") {
  const auto check_limit = [](Scene scene, std::uint64_t most, const std::string& excess) {
    const EventHits lone_track = spot({1, 1, 1}).events[0];
    scene.events = {lone_track, scene.events[0], {}, lone_track};
    scene.parameters.combinations_max = most;
    CHECK(!find_in(scene)[1].empty());
    scene.parameters.combinations_max = most - 1;
    CHECK_THROWS_WITH(find_in(scene),
                      StartsWith("event 2 of the batch has more than " + std::to_string(most - 1) + " " + excess));
    scene.parameters.over_limit = OverLimit::skip;
    CHECK(find_in(scene) == ChainsByEvent{{{0, 1, 2}}, {}, {}, {{0, 1, 2}}});
    Finder finder(scene.parameters, scene.conditions);
    CHECK(to_host(finder.run(Exec(), reference::to_device(scene.events)).skipped) == std::vector{0, 0, 1, 1, 1});
  };
  check_limit(spot({20, 20, 20}), 8000, "triplets");
  check_limit(spot({4, 4, 4, 4, 4}), 1024, "candidates");
}

TEST_CASE("A count of candidates saturates", "[candidates]") {
  // 4^32 would wrap to 0.
  Scene scene = spot(std::vector(32, 4));
  scene.parameters.doublet_pt_min = 0;
  for (Layer& layer : scene.conditions.layers) layer.d0_max = 50;
  scene.parameters.combinations_max = std::numeric_limits<std::uint64_t>::max() - 1;
  CHECK_THROWS_WITH(find_in(scene), ContainsSubstring("has more than 18446744073709551614 candidates"));
  ++scene.parameters.combinations_max;
  CHECK_THROWS_WITH(find_in(scene), ContainsSubstring("more candidates than a batch can hold"));
}

TEST_CASE("Bad hits and bad conditions are refused by their row", "[candidates]") {
  const auto refuses = [](const auto& spoil, const std::string& start) {
    Scene scene = spot({2, 2, 2});
    scene.events.push_back(scene.events[0]);
    spoil(scene.events[1], scene.conditions);
    CHECK_THROWS_WITH(find_in(scene), StartsWith(start));
  };
  const float nan = std::numeric_limits<float>::quiet_NaN();
  refuses([](auto& hits, auto&) { hits[4].hit = 1; }, "hits, row 11, column hit: hit 1 is repeated");
  refuses([](auto& hits, auto&) { hits[2].module = -9; }, "hits, row 9, column module: module -9 is not");
  refuses([](auto&, auto& tables) { tables.modules[2].module = 0; }, "modules, row 3, column module");
  refuses([](auto&, auto& tables) { tables.layers[1].layer = 0; }, "layers, row 2, column layer");
  refuses([](auto&, auto& tables) { tables.layers[1].d0_max = no_limit; }, "layers, row 2, column d0_max");
  refuses([](auto&, auto& tables) { tables.pairs[1].outer = 8; }, "layer_pairs, row 2, column outer: layer 8 is not");
  refuses([](auto&, auto& tables) { tables.pairs.push_back({0, 1, 0.1f}); },
          "layer_pairs, row 3, column outer: the pair (0, 1) is rep");
  refuses([](auto&, auto& tables) { tables.pairs.push_back({2, 0, 0.1f}); },
          "layer_pairs, row 3, column outer: the pair (2, 0) closes");
  refuses([](auto&, auto& tables) { tables.pairs[0].outer = 0; },
          "layer_pairs, row 1, column outer: the pair (0, 0) closes");
  refuses([](auto&, auto& tables) { tables.pairs[0].phi_max = 1.6f; }, "layer_pairs, row 1, column phi_max");
  refuses([](auto&, auto& tables) { tables.pairs[0].start = 2; }, "layer_pairs, row 1, column start");
  refuses([=](auto&, auto& tables) { tables.pairs[0].size_slope = nan; }, "layer_pairs, row 1, column size_slope");
  refuses([](auto&, auto& tables) { tables.pairs[0].dz_min = 1, tables.pairs[0].dz_max = 0; },
          "layer_pairs, row 1, column dz_min");
}

TEST_CASE("A finder takes new conditions, empty batches and only columns that match", "[candidates]") {
  const Scene scene = spot({2, 2, 2});
  Hits hits = reference::to_device(scene.events);
  Finder finder({}, {scene.conditions.modules, {}, {}});
  CHECK(finder.run(Exec(), hits).unusable_hits == 6);
  finder.set_conditions({scene.parameters, scene.conditions});
  CHECK(finder.run(Exec(), hits).links.hit.size() == 24);
  CHECK(chains_of(finder.run(Exec(), reference::to_device(Events{}))).empty());
  CHECK_THROWS_WITH(finder.run(Exec(), hits, [](int, int) { return Candidates(); }),
                    ContainsSubstring("must have 24 rows"));
  hits.z = {};
  CHECK_THROWS_WITH(finder.run(Exec(), hits), ContainsSubstring("the columns differ"));
}

TEST_CASE("The same hits again allocate nothing, and more events launch no more kernels", "[candidates]") {
  const Scene scene = collisions(PixelPhase::phase1, 5, 1);
  const Hits one = reference::to_device(scene.events);
  const Hits many = reference::to_device(Events(9, scene.events[0]));
  Finder finder(scene.parameters, scene.conditions);
  const auto activity = [&](const Hits& hits) { return testing::watch([&] { finder.run(Exec(), hits); }); };
  CHECK(activity(many).allocations > 0);
  const testing::Activity again = activity(many);
  CHECK(again.allocations == 0);
  for (const std::string& label : again.kernels)
    CHECK_THAT(label, StartsWith("kreco::candidates::") || StartsWith("Kokkos::"));
  CHECK(activity(one).kernels == again.kernels);
}

}  // namespace
}  // namespace kreco::candidates
