#include <algorithm>
#include <cmath>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/dedx/estimator.hpp"
#include "kreco/simulation/random.hpp"
#include "kreco/tests/reference/dedx_reference.hpp"
#include "kreco/tests/reference/tpc_input.hpp"
#include "kreco/tests/support/launches.hpp"

namespace kreco::dedx {
namespace {

using namespace testing;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using reference::to_device;
using reference::to_host;
using reference::TpcEvents;
using simulation::Random;
using simulation::SimulatedCluster;

struct Measured {
  std::uint32_t track;
  std::array<std::array<float, stack_count + 1>, 2> means;
  std::array<int, stack_count> n_clusters;
  std::array<int, stack_count> n_sub_threshold;
  int n_rejected;

  bool operator==(const Measured&) const = default;
};

/// Event by event.
std::vector<std::vector<Measured>> estimate(Estimator&& estimator, const TpcEvents& events) {
  const EnergyLoss loss = estimator.run(Exec(), to_device(events));
  const std::array whole{to_host(loss.dedx_tot), to_host(loss.dedx_max)};
  const std::array by_stack{to_host(loss.stack_tot), to_host(loss.stack_max)};
  const std::array counts{to_host(loss.n_clusters), to_host(loss.n_sub_threshold), to_host(loss.n_rejected)};
  const std::vector<std::uint32_t> ids = to_host(loss.track);
  const std::vector<int> offsets = to_host(loss.events);
  std::vector<std::vector<Measured>> result(events.size());
  for (std::size_t event = 0; event < events.size(); ++event) {
    for (int row = offsets[event]; row < offsets[event + 1]; ++row) {
      Measured& track = result[event].emplace_back(Measured{ids[row], {}, {}, {}, counts[2][row]});
      for (int q = 0; q < 2; ++q) {
        std::copy_n(&by_stack[q][row * stack_count], stack_count, track.means[q].begin());
        track.means[q].back() = whole[q][row];
      }
      std::copy_n(&counts[0][row * stack_count], stack_count, track.n_clusters.begin());
      std::copy_n(&counts[1][row * stack_count], stack_count, track.n_sub_threshold.begin());
    }
  }
  return result;
}

void check_against_reference(const Parameters& parameters, const Conditions& conditions, const TpcEvents& events,
                             double tolerance) {
  const auto result = estimate({parameters, conditions}, events);
  const reference::EnergyLossReference expected_for(parameters, conditions);
  for (std::size_t event = 0; event < events.size(); ++event) {
    const auto expected = expected_for(events[event]);
    REQUIRE(result[event].size() == expected.size());
    for (auto got = result[event].begin(); const auto& [track, wanted] : expected) {
      CAPTURE(event, track);
      REQUIRE(got->track == track);
      REQUIRE(got->n_clusters == wanted.n_clusters);
      REQUIRE(got->n_sub_threshold == wanted.n_sub_threshold);
      REQUIRE(got->n_rejected == wanted.n_rejected);
      for (int q = 0; q < 2; ++q) {
        for (int k = 0; k <= stack_count; ++k) {
          REQUIRE(std::abs(got->means[q][k] - wanted.means[q][k]) <= tolerance * wanted.means[q][k]);
        }
      }
      ++got;
    }
  }
}

const Conditions& coarse_tpc() {
  static const Conditions conditions = simulation::simulate_tpc_conditions({.vertices = {3, 2, 2, 2, 3}}, 1);
  return conditions;
}

/// Simulated tracks under any ids, with every kind of bad value, and an empty event.
TpcEvents spoilt_events(int tracks, std::uint64_t seed) {
  TpcEvents events = reference::simulate_tpc(coarse_tpc(), 3, tracks, seed);
  events[1].clear();
  Random random(seed, 9);
  constexpr std::array floats{&SimulatedCluster::pad,     &SimulatedCluster::q_tot, &SimulatedCluster::q_max,
                              &SimulatedCluster::snp,     &SimulatedCluster::tgl,   &SimulatedCluster::z,
                              &SimulatedCluster::rel_time};
  constexpr std::array odd_values{NAN, infinity, -infinity, 0.0f, -1.0f, 1.5f};
  for (SimulatedCluster& cluster : events[2]) {
    if (random.chance(0.1)) cluster.*floats[random.engine()() % 7] = odd_values[random.engine()() % 6];
    if (random.chance(0.01)) cluster.pad = 1e12f;
    if (random.chance(0.05) || (cluster.track % 4 == 1 && cluster.row >= first_row_of_oroc3)) cluster.sub_threshold = 1;
    if (random.chance(0.002)) cluster.track = 1000 + random.engine()() % 3;
    cluster.track = ~(cluster.track * 500'000'003);
  }
  return events;
}

TEST_CASE("dE/dx agrees with the reference under any settings", "[dedx]") {
  const Parameters parameters = GENERATE(
      Parameters{}, Parameters{.apply_gain = true, .truncate_low = 30, .truncate_high = 128, .gain_max = 1.05f},
      Parameters{.topology = Topology::path_length, .truncate_low = 127, .truncate_high = 128},
      Parameters{.topology = Topology::none, .truncate_low = 0, .truncate_high = 1, .use_sub_threshold = false},
      Parameters{.truncate_low = 4, .default_threshold = 4.5f, .residual_gain_min = 0.99f, .residual_gain_max = 1.0f});
  Conditions conditions = coarse_tpc();
  conditions.pads.resize(conditions.pads.size() / 2);
  conditions.stack_corrections.resize(100);
  for (std::size_t k = 0; k + 1 < conditions.pads.size(); k += 50) {
    conditions.pads[k].gain = k % 100 == 0 ? 0 : infinity;
    conditions.pads[k + 1].residual_gain = k % 100 == 0 ? -1 : NAN;
  }
  for (std::size_t k = 0; k < 100; k += 9) conditions.stack_corrections[k].max[0] = -1;
  std::ranges::fill(conditions.topology[3].coefficients, 0);
  conditions.topology[15].scale = -1;
  check_against_reference(parameters, conditions, spoilt_events(30, 1), 1e-4);
}

TEST_CASE("Each topology polynomial may have its own shape and grid", "[dedx]") {
  const int degree = GENERATE(2, 4);
  const bool is_mixed = GENERATE(false, true);
  Random random(2, 0);
  Conditions conditions;
  for (int id = 0; id < topology_count; ++id) {
    polynomials::Definition definition{{topology_dim, degree, is_mixed && id % 3 == 0}, {}, {1}, 1 + 0.1 * id};
    if (is_mixed && id % 2 == 0) definition.grid.assign(topology_dim, {0.1, 1.0 + id, 2});
    definition.coefficients.resize(definition.shape.terms());
    for (double& coefficient : definition.coefficients) coefficient += random.uniform(0, 1e-6);
    conditions.topology.push_back(definition);
  }
  check_against_reference({}, conditions, reference::simulate_tpc(coarse_tpc(), 1, 10), 1e-5);
}

TEST_CASE("A topology whose terms cancel in single precision is evaluated in double", "[dedx]") {
  // 1 + 0.1 u^3 with u = (threshold - 3.5) / 0.01, which is 1.0125 for these pads.
  const Parameters parameters{.default_threshold = 3.505f};
  polynomials::Definition cubic{{topology_dim, 3}, {}, std::vector<double>(56)};
  const auto terms = reference::list_terms(cubic.shape);
  const std::array by_power{1 - 1e5 * 3.5 * 3.5 * 3.5, 3e5 * 3.5 * 3.5, -3e5 * 3.5, 1e5};
  for (std::size_t k = 0; k < terms.size(); ++k) {
    if (std::ranges::count(terms[k], 3) == std::ssize(terms[k])) cubic.coefficients[k] = by_power[terms[k].size()];
  }
  Conditions conditions{.topology = std::vector(topology_count, polynomials::Definition{{topology_dim, 0}, {}, {1}})};
  SECTION("as its grid shows") { cubic.grid = {{0, 250}, {0, 2}, {0, 1}, {3.49, 3.51}, {0, 200}}; }
  SECTION("as its fit has recorded") { conditions.topology_single_error = 0.5; }
  std::fill_n(conditions.topology.begin(), region_count, cubic);
  check_against_reference(parameters, conditions, reference::simulate_tpc(coarse_tpc(), 1, 10), 1e-5);
}

TEST_CASE("A threshold that the run does not use neither stops it nor changes it", "[dedx]") {
  const TpcEvents events = reference::simulate_tpc(coarse_tpc(), 1, 10);
  const SimulatedCluster& hit = events[0][0];
  const auto with_pad = [&](float gain, float threshold) {
    return Conditions{.pads = {{hit.sector, hit.row, static_cast<int>(std::lround(hit.pad)), gain, 1, threshold}},
                      .topology = coarse_tpc().topology};
  };
  CHECK(estimate({{}, with_pad(0, NAN)}, events) == estimate({{}, with_pad(0, 3)}, events));
  const Parameters by_path{.topology = Topology::path_length};
  CHECK(estimate({by_path, with_pad(1, NAN)}, events) == estimate({by_path, with_pad(1, 3)}, events));
  CHECK_THROWS_WITH(estimate({{}, with_pad(1, NAN)}, events), ContainsSubstring("pads, row 1, column threshold"));
}

TEST_CASE("Polynomials give the same bits whether or not they share a grid", "[dedx]") {
  Conditions conditions = coarse_tpc();
  TpcEvents events = spoilt_events(10, 3);
  for (auto& event : events) std::erase_if(event, [](const SimulatedCluster& cluster) { return cluster.row < 17; });
  const auto shared = estimate({{}, conditions}, events);
  conditions.topology[0] = {{topology_dim, 0}, {}, {1}};
  CHECK(estimate({{}, conditions}, events) == shared);
}

/// One track for each size, whose corrected charges are those of the input.
TpcEvents plain_tracks(const std::vector<int>& sizes, const std::function<float()>& charge) {
  TpcEvents events(1);
  for (std::uint32_t track = 0; track < sizes.size(); ++track) {
    for (int n = 0; n < sizes[track]; ++n) {
      events[0].push_back({.track = track, .row = n * 37 % row_count, .q_tot = charge(), .q_max = charge()});
    }
  }
  return events;
}

TEST_CASE("Truncated means are right with ties, over the whole range of floats, and for loopers", "[dedx]") {
  const auto [low, high] = GENERATE(table<int, int>({{2, 77}, {0, 128}, {63, 65}}));
  const auto [least, most] = GENERATE(table<double, double>({{0, 0}, {0, 1.5}, {-120, -110}, {-100, 127}}));
  Random random(4, 0);
  const auto charge = [&, least = least, most = most] {
    const double value = std::exp2(random.uniform(least, most));
    return static_cast<float>(most == 1.5 ? std::round(value) : value);
  };
  const TpcEvents events = plain_tracks({1, 2, 3, 63, 64, 65, 127, 128, 129, 191, 192, 300, 20'000}, charge);
  check_against_reference({.topology = Topology::none, .truncate_low = low, .truncate_high = high}, {}, events, 1e-7);
}

TEST_CASE("dE/dx has the same bits for any team, batch and order of rows", "[dedx][teams]") {
  const TpcEvents events = spoilt_events(2, 5);
  const Conditions conditions{.topology = coarse_tpc().topology};
  const auto expected = estimate({{}, conditions}, events);
  TpcEvents shuffled{events[2]};
  std::ranges::shuffle(shuffled[0], Random(5, 0).engine());
  for (const int size : team_sizes()) {
    CAPTURE(size);
    CHECK(estimate({{}, conditions, teams_of(size)}, shuffled)[0] == expected[2]);
  }
}

TEST_CASE("Every thread of a team has tracks of its own", "[dedx][teams]") {
  const TpcEvents events = spoilt_events(70, 8);
  const Parameters parameters{.topology = Topology::none};
  const auto expected = estimate({parameters, {}, teams_of(1)}, events);
  for (const int size : team_sizes()) CHECK(estimate({parameters, {}, teams_of(size)}, events) == expected);
}

TEST_CASE("A track does not feel its neighbours or the level of scratch", "[dedx]") {
  Random random(6, 0);
  TpcEvents events = plain_tracks({150, 5000, 7}, [&] { return static_cast<float>(random.exponential(50)); });
  const Parameters parameters{.topology = Topology::none};
  const auto expected = estimate({parameters, {}}, events);
  LaunchSettings launch = teams_of(team_sizes().size() > 1 ? 2 : 1);
  launch.kernels["average"].scratch_level = launch.kernels["group"].scratch_level = {GENERATE(0, 1), "level"};
  CHECK(estimate({parameters, {}, launch}, events) == expected);
  events[0].resize(150);
  CHECK(estimate({parameters, {}}, events)[0][0] == expected[0][0]);
}

TEST_CASE("The same clusters again allocate nothing, and more events launch no more kernels", "[dedx]") {
  const Clusters many = to_device(reference::simulate_tpc(coarse_tpc(), 9, 20));
  const Clusters few = to_device(reference::simulate_tpc(coarse_tpc(), 1, 2));
  Estimator estimator({}, coarse_tpc());
  CHECK(watch([&] { estimator.run(Exec(), many); }).allocations > 0);
  const Activity again = watch([&] { estimator.run(Exec(), many); });
  CHECK(again.allocations == 0);
  for (const std::string& label : again.kernels) CHECK_THAT(label, StartsWith("kreco::dedx::"));
  CHECK(watch([&] { estimator.run(Exec(), few); }).kernels == again.kernels);
  CHECK(estimator.run(Exec(), to_device(TpcEvents(0))).track.extent(0) == 0);
  CHECK(estimator.run(Exec(), to_device(TpcEvents(2))).track.extent(0) == 0);
}

TEST_CASE("The estimator refuses what it cannot use", "[dedx]") {
  CHECK_THROWS_WITH(Estimator({}, {}), ContainsSubstring("needs 20 polynomials"));
  Estimator estimator({.topology = Topology::none}, {});
  TpcEvents events = plain_tracks({9000}, [] { return 1.0f; });
  Clusters clusters = to_device(events);
  clusters.z = {};
  CHECK_THROWS_WITH(estimator.run(Exec(), clusters), ContainsSubstring("differ in their number of rows"));
  events[0][8999].sector = std::numeric_limits<int>::min();
  events[0][4100].row = std::numeric_limits<int>::max();
  CHECK_THROWS_WITH(estimator.run(Exec(), to_device(events)), ContainsSubstring("row 4101, column row"));
}

}  // namespace
}  // namespace kreco::dedx
