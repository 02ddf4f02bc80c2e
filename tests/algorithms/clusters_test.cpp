#include <algorithm>
#include <cmath>
#include <numeric>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/clusters/clusterer.hpp"
#include "kreco/tests/reference/clusters_input.hpp"
#include "kreco/tests/reference/clusters_reference.hpp"
#include "kreco/tests/support/launches.hpp"

namespace kreco::clusters {
namespace {

using namespace testing;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using reference::HitCluster;
using reference::HitEvent;
using reference::HitSample;
using reference::to_device;
using reference::to_host;
using simulation::Random;

struct FoundCluster {
  int seed_channel;
  int topo;
  float energy;
  std::array<float, 3> position;
  float eta;
  float phi;
  float time;
  std::vector<std::pair<int, float>> fractions;

  bool operator==(const FoundCluster&) const = default;
};

/// By event.
using Found = std::vector<std::vector<FoundCluster>>;

Found copy_out(const Clusters& clusters) {
  const auto events = to_host(clusters.events);
  const auto rows = to_host(clusters.fractions.clusters);
  const auto channel = to_host(clusters.fractions.channel);
  const auto fraction = to_host(clusters.fractions.fraction);
  const std::array ints{to_host(clusters.seed_channel), to_host(clusters.topo), to_host(clusters.n_hits)};
  const std::array reals{to_host(clusters.energy), to_host(clusters.x),   to_host(clusters.y),   to_host(clusters.z),
                         to_host(clusters.eta),    to_host(clusters.phi), to_host(clusters.time)};
  Found found(events.size() - 1);
  for (std::size_t event = 0; event < found.size(); ++event) {
    for (int c = events[event]; c < events[event + 1]; ++c) {
      found[event].push_back({ints[0][c],
                              ints[1][c],
                              reals[0][c],
                              {reals[1][c], reals[2][c], reals[3][c]},
                              reals[4][c],
                              reals[5][c],
                              reals[6][c],
                              {}});
      for (int row = rows[c]; row < rows[c] + ints[2][c]; ++row)
        found[event].back().fractions.emplace_back(channel[row], fraction[row]);
    }
  }
  REQUIRE(std::accumulate(ints[2].begin(), ints[2].end(), 0) == std::ssize(channel));
  return found;
}

Found run(const HitSample& sample, const LaunchSettings& launch = {}) {
  return copy_out(Clusterer(sample.parameters, sample.conditions, launch).run(Exec(), to_device(sample.events)));
}

/// The reference's answers when it stops a little sooner, on time and a little later.
using Answers = std::array<const HitCluster*, 3>;

template <class ValueOf>
bool lies_among(double got, const Answers& answers, double tolerance, const ValueOf& value_of) {
  const auto [least, most] = std::minmax({value_of(*answers[0]), value_of(*answers[1]), value_of(*answers[2])});
  return got >= least - tolerance && got <= most + tolerance;
}

/// The first quantity that disagrees, if any.
std::string disagreement(const FoundCluster& got, const Answers& answers, double min_fraction) {
  const HitCluster& expected = *answers[1];
  if (got.seed_channel != expected.seed_channel || got.topo != expected.topo) return "identity";
  if (!lies_among(got.energy, answers, 2e-4 * expected.energy, [](const HitCluster& c) { return c.energy; }))
    return "energy";
  if (!lies_among(got.time, answers, 0.01, [](const HitCluster& c) { return c.time; })) return "time";
  for (int axis = 0; axis < 3; ++axis) {
    if (!lies_among(got.position[axis], answers, 0.005, [=](const HitCluster& c) { return c.position[axis]; }))
      return "position";
  }
  const auto [x, y, z] = got.position;
  if (std::abs(got.eta - std::asinh(z / std::hypot(x, y))) + std::abs(got.phi - std::atan2(y, x)) > 2e-6)
    return "angles";
  if (!std::ranges::is_sorted(got.fractions)) return "order of fractions";

  // An absent row counts as lying on the cut.
  std::map<int, double> fractions(got.fractions.begin(), got.fractions.end());
  for (const auto& entry : expected.fractions) fractions.emplace(entry.first, min_fraction);
  for (const auto& entry : fractions) {
    const int channel = entry.first;
    const auto fraction_of = [&](const HitCluster& c) {
      return c.fractions.contains(channel) ? c.fractions.at(channel) : min_fraction;
    };
    if (!lies_among(entry.second, answers, std::min(5e-4, 0.03 * entry.second), fraction_of))
      return "fraction of channel " + std::to_string(channel);
  }
  return "";
}

/// Returns the number of clusters.
std::size_t check_against_plain(const HitSample& sample) {
  const Found found = run(sample);
  const reference::PlainClusterer plain(sample.parameters, sample.conditions);
  std::size_t clusters = 0;
  for (std::size_t event = 0; event < found.size(); ++event) {
    const std::vector<HitCluster> expected = plain.run(sample.events[event]);
    REQUIRE(found[event].size() == expected.size());
    std::array<std::vector<HitCluster>, 2> nudged;
    for (std::size_t c = 0; c < expected.size(); ++c) {
      const FoundCluster& got = found[event][c];
      if (disagreement(got, {&expected[c], &expected[c], &expected[c]}, sample.parameters.min_fraction).empty())
        continue;
      if (nudged[0].empty()) nudged = {plain.run(sample.events[event], 1), plain.run(sample.events[event], -1)};
      const std::string culprit =
          disagreement(got, {&nudged[0][c], &expected[c], &nudged[1][c]}, sample.parameters.min_fraction);
      CAPTURE(event, got.seed_channel, got.energy, expected[c].energy, culprit);
      REQUIRE(culprit.empty());
    }
    clusters += expected.size();
  }
  return clusters;
}

/// A flat square of cells with no hits, numbered row by row.
HitSample square_of_cells(int size, float pitch) {
  HitSample sample{defaults_of(Preset::ecal), {}, {}};
  for (int row = 0; row < size; ++row) {
    for (int column = 0; column < size; ++column) {
      const auto at = [&](int right, int up) -> std::int64_t {
        const bool inside = std::min(row + up, column + right) >= 0 && std::max(row + up, column + right) < size;
        return inside ? (row + up) * size + column + right : no_neighbour;
      };
      sample.conditions.channels.push_back(
          {at(0, 0),
           0,
           1,
           50 + pitch * to_float(column),
           pitch * to_float(row - 5),
           320,
           {at(-1, 0), at(1, 0), at(0, -1), at(0, 1), at(-1, -1), at(1, -1), at(-1, 1), at(1, 1)}});
    }
  }
  return sample;
}

void add_random_event(HitSample& sample, Random& random, double occupancy, double decades) {
  HitEvent& event = sample.events.emplace_back();
  for (const Channel& channel : sample.conditions.channels) {
    if (!random.chance(occupancy)) continue;
    const auto energy = static_cast<float>(0.08 * std::pow(10, random.uniform(0, decades)));
    const float time = random.chance(0.2) ? no_time : static_cast<float>(random.normal(0, 5));
    event.push_back({0, static_cast<std::uint32_t>(channel.channel), energy, time});
  }
  std::ranges::shuffle(event, random.engine());
}

/// Small and large topo clusters, a lone seed with a long tail, and an empty event.
HitSample mixed_sample() {
  HitSample sample = square_of_cells(30, 2.2f);
  Random random(5, 5);
  add_random_event(sample, random, 0.3, 2);
  add_random_event(sample, random, 0, 0);
  add_random_event(sample, random, 0.9, 4);
  add_random_event(sample, random, 1, 0.3);
  sample.events.back().front().energy = 100;
  sample.parameters.max_iterations = 4;
  return sample;
}

TEST_CASE("Simulated showers agree with the reference", "[clusters]") {
  CHECK(check_against_plain(reference::simulate_hits(Preset::hcal, {}, 2)) > 800);
  CHECK(check_against_plain(reference::simulate_hits(Preset::ecal, {.pileup = 30, .jets = 3}, 2)) > 300);
}

TEST_CASE("Random parameters, thresholds and links agree with the reference", "[clusters]") {
  std::size_t clusters = 0;
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Random random(seed, 4);
    const auto real = [&](double from, double to) {
      return static_cast<float>(from * std::pow(to / from, random.uniform(0, 1)));
    };
    const auto neighbours = [&] { return random.chance(0.5) ? 4 : 8; };
    HitSample sample = square_of_cells(14, 2.2f);
    const LayerParameters layer{real(0.05, 0.2), real(0.1, 3), real(0.01, 0.2),
                                random.chance(0.5) ? 0.0f : real(0.02, 1)};
    sample.parameters = {layer,
                         layer,
                         neighbours(),
                         neighbours(),
                         neighbours(),
                         real(0.3, 6),
                         static_cast<int>(real(1, 20)),
                         real(1e-8, 1e-4),
                         seed % 5 == 0 ? 0.0f : real(1e-9, 0.1),
                         real(1e-25, 1)};
    sample.conditions.has_thresholds = seed % 2 == 0;
    for (Channel& channel : sample.conditions.channels) {
      channel.threshold = real(0.05, 0.3);
      if (random.chance(0.1)) std::swap(channel.neighbours[0], channel.neighbours[7]);
      if (random.chance(0.1)) channel.neighbours[1] = channel.neighbours[5];
      if (random.chance(0.1)) channel.neighbours[2] = channel.channel;
    }
    for (const double occupancy : {0.3, 0.0, 0.6, 1.0}) add_random_event(sample, random, occupancy, real(1, 6));
    for (auto& hit : sample.events[2]) hit.energy = std::round(4 * hit.energy) / 4;  // ties
    clusters += check_against_plain(sample);
  }
  CHECK(clusters > 2000);
}

TEST_CASE("A cluster whose hits are all below the scale of the log weights stays on its seed", "[clusters]") {
  HitSample sample = mixed_sample();
  sample.parameters.shower_sigma = 0.7f;
  sample.parameters.barrel.log_weight_scale = sample.parameters.endcap.log_weight_scale = 1000.0f;
  CHECK(check_against_plain(sample) > 200);
  for (const std::vector<FoundCluster>& event : run(sample)) {
    for (const FoundCluster& cluster : event) {
      const Channel& seed = sample.conditions.channels.at(cluster.seed_channel);
      REQUIRE(cluster.position == std::array{seed.x, seed.y, seed.z});
    }
  }
}

TEST_CASE("A hit's fractions sum to at most 1, and to 1 where no cut bites", "[clusters]") {
  for (int seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    Random random(seed, 7);
    HitSample sample = square_of_cells(20, 2.2f);
    const bool has_cuts = seed % 2 == 0;
    sample.parameters.barrel.seed_threshold = has_cuts ? 3.0f : 0.0f;
    sample.parameters.min_fraction = has_cuts ? 1e-3f : 0.0f;
    sample.parameters.shower_sigma = has_cuts ? 0.8f : 4.0f;
    add_random_event(sample, random, random.uniform(0.3, 1), 3);

    std::map<int, double> sums;
    double clustered = 0;
    const Found found = run(sample);
    for (const FoundCluster& cluster : found[0]) {
      for (const auto& [channel, fraction] : cluster.fractions) sums[channel] += fraction;
      clustered += cluster.energy;
    }
    double deposited = 0;
    for (const auto& hit : sample.events[0]) deposited += hit.energy;
    const auto none_above_1 = std::ranges::all_of(sums, [](const auto& sum) { return sum.second < 1 + 1e-6; });
    const auto none_below_1 = std::ranges::all_of(sums, [](const auto& sum) { return sum.second > 1 - 1e-6; });
    CHECK(none_above_1);
    CHECK(none_below_1 == !has_cuts);
    CHECK((std::abs(clustered / deposited - 1) < 1e-6) == !has_cuts);
  }
}

TEST_CASE("Renumbering the channels changes only tie-breaks", "[clusters]") {
  HitSample sample = mixed_sample();
  Found expected = run(sample);
  Random random(8, 8);
  const std::vector<int> numbers = renumber(sample, random);
  Found found = run(sample);
  for (std::size_t event = 0; event < found.size(); ++event) {
    for (FoundCluster& cluster : expected[event]) {
      cluster.seed_channel = numbers[cluster.seed_channel];
      for (auto& row : cluster.fractions) row.first = numbers[row.first];
      std::ranges::sort(cluster.fractions);
      cluster.topo = 0;
    }
    std::ranges::sort(expected[event], {}, &FoundCluster::seed_channel);
    for (FoundCluster& cluster : found[event]) cluster.topo = 0;
  }
  CHECK(found == expected);

  const auto [low, high] = std::minmax(numbers[0], numbers[1]);
  sample.events = {{{0, static_cast<std::uint32_t>(high), 1}, {0, static_cast<std::uint32_t>(low), 1}}};
  found = run(sample);
  REQUIRE(found[0].size() == 1);
  CHECK(found[0][0].seed_channel == low);
  CHECK(found[0][0].topo == low);
}

TEST_CASE("Clusters depend on neither the order of rows nor the other events", "[clusters]") {
  HitSample sample = mixed_sample();
  const Found batch = run(sample);
  std::ranges::reverse(sample.conditions.channels);
  sample.events = {sample.events[2]};
  std::ranges::reverse(sample.events[0]);
  CHECK(run(sample)[0] == batch[2]);
}

TEST_CASE("Clusters have the same bits for any team and scratch level", "[clusters][teams]") {
  HitSample sample = mixed_sample();
  sample.parameters.bad_hits = BadHits::skip;
  for (int copy = 0; copy < 100; ++copy) sample.events[0].push_back({0, 40, to_float(copy % 7), to_float(-copy)});
  const Found expected = run(sample);
  for (const int size : team_sizes()) CHECK(run(sample, teams_of(size)) == expected);
  for (const int level : {0, 1}) {
    LaunchSettings launch = teams_of(std::min(2, largest_team()));
    for (const char* name : kernel_names) launch.kernels[name].scratch_level = {level};
    CHECK(run(sample, launch) == expected);
  }
}

TEST_CASE("Showers so wide that each takes a part of every hit agree with the reference", "[clusters]") {
  HitSample sample = mixed_sample();
  sample.parameters.shower_sigma = 30;
  sample.parameters.barrel.seed_threshold = 90.0f;
  CHECK(check_against_plain(sample) > 20);
  CHECK(run(sample).back().at(0).fractions.size() == 900);
}

TEST_CASE("A part of a lit barrel agrees with the reference, and the whole conserves energy", "[clusters]") {
  CHECK(check_against_plain(reference::light_barrel(6)) > 200);

  const HitSample whole = reference::light_barrel(170);
  const std::vector<FoundCluster> found = run(whole)[0];
  CHECK(found.size() > 6500);
  CHECK(std::ranges::count(found, 0, &FoundCluster::topo) == std::ssize(found));
  const auto total = [](const auto& items) {
    return std::accumulate(items.begin(), items.end(), 0.0,
                           [](double sum, const auto& item) { return sum + item.energy; });
  };
  CHECK(std::abs(total(found) / total(whole.events[0]) - 1) < 1e-6);
}

TEST_CASE("Bad hits are refused, or skipped and counted", "[clusters]") {
  HitSample sample = square_of_cells(3, 2.2f);
  sample.events = {{{0, 4, 1, 3}},
                   {{0, 4, 2, 1},
                    {0, 9, 1},
                    {0, 0, NAN},
                    {0, 1, -INFINITY},
                    {0, 4, 2e6},
                    {0, 4, 5, 8},
                    {0, 4, 5, 7},
                    {0, 4, 0.01f}}};
  CHECK_THROWS_WITH(run(sample), ContainsSubstring("channel 9 is not in the conditions"));
  sample.parameters.bad_hits = BadHits::skip;
  Clusterer clusterer(sample.parameters, sample.conditions);
  const Clusters clusters = clusterer.run(Exec(), to_device(sample.events));
  CHECK(clusters.bad_hits == 7);
  CHECK(to_host(clusters.energy) == std::vector{1.0f, 5.0f});
  CHECK(to_host(clusters.time) == std::vector{3.0f, 7.0f});
}

/// A 12 x 12 lattice with these steps along a row and from row to row, and neighbours in this order of the slots.
Conditions lattice(std::array<float, 2> right, std::array<float, 2> up, std::array<int, neighbour_count> order) {
  Conditions conditions = square_of_cells(12, 1).conditions;
  for (Channel& cell : conditions.channels) {
    const auto [row, column] = std::div(static_cast<int>(cell.channel), 12);
    cell.x = 50 + right[0] * to_float(column) + up[0] * to_float(row);
    cell.y = right[1] * to_float(column) + up[1] * to_float(row);
    std::ranges::transform(order, cell.neighbours.begin(),
                           [usual = cell.neighbours](int slot) { return slot < 0 ? no_neighbour : usual[slot]; });
  }
  return conditions;
}

TEST_CASE("Neighbours in the wrong slots are refused, for cells of any shape", "[clusters]") {
  const auto corner_as_side = ContainsSubstring("only at a corner, and most cells");
  for (const float length : {1.0f, 1.5f, 20.0f}) {
    const auto oblong = [&](std::array<int, neighbour_count> order) { return lattice({1, 0}, {0.02f, length}, order); };
    CHECK_NOTHROW(check(oblong({3, 0, 2, 1, 7, 4, 6, 5})));
    CHECK_NOTHROW(check(oblong({0, 1, 2, 3, -1, -1, -1, -1})));
    CHECK_THROWS_WITH(check(oblong({0, 4, 2, 5, 1, 7, 3, 6})), corner_as_side);  // around the compass
    CHECK_THROWS_WITH(check(oblong({4, 2, 5, 0, 1, 6, 3, 7})), corner_as_side);  // row by row
    CHECK_THROWS_WITH(check(oblong({4, 5, 6, 7, 0, 1, 2, 3})), corner_as_side);
    CHECK_THROWS_WITH(check(oblong({0, -1, 2, -1, 1, -1, 3, -1})), ContainsSubstring("528 of 528 links are one-way"));
    CHECK_THROWS_WITH(check(oblong({1, 3, -1, -1, 6, 7, -1, -1})), ContainsSubstring("links are one-way"));
  }
  for (const float stretch : {0.8f, 1.0f, 1.2f}) {
    CHECK_NOTHROW(check(lattice({1, 0}, {0.5f, 0.866f * stretch}, {0, 1, 2, 3, 5, 6, -1, -1})));  // hexagons
  }
}

TEST_CASE("Times may be absent, and mismatched columns are refused", "[clusters]") {
  HitSample sample = square_of_cells(3, 2.2f);
  CHECK(run(sample).empty());
  sample.events = {{{0, 4, 1, 3}}, {}};
  Clusterer clusterer(sample.parameters, sample.conditions);
  RecHits hits = to_device(sample.events);
  hits.time = {};
  CHECK(to_host(clusterer.run(Exec(), hits).time) == std::vector{no_time});
  hits.energy = {};
  CHECK_THROWS_WITH(clusterer.run(Exec(), hits), ContainsSubstring("differ in their number of rows"));
}

TEST_CASE("The same hits again allocate nothing, and more events launch no more kernels", "[clusters]") {
  const HitSample sample = mixed_sample();
  const RecHits hits = to_device(sample.events);
  std::vector<HitEvent> twice = sample.events;
  twice.insert(twice.end(), sample.events.begin(), sample.events.end());
  const RecHits more = to_device(twice);
  Clusterer clusterer(sample.parameters, sample.conditions);
  CHECK(watch([&] { clusterer.run(Exec(), hits); }).allocations > 0);
  const Activity again = watch([&] { clusterer.run(Exec(), hits); });
  CHECK(again.allocations == 0);
  for (const std::string& label : again.kernels)
    CHECK_THAT(label, StartsWith("kreco::clusters::") || StartsWith("Kokkos::"));
  clusterer.run(Exec(), more);
  CHECK(watch([&] { clusterer.run(Exec(), more); }).kernels == again.kernels);
}

}  // namespace
}  // namespace kreco::clusters
