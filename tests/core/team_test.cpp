// The sorts, the sum, scratch and launch settings, through real launches.

#include <algorithm>
#include <numeric>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/math/fixed_sum.hpp"
#include "kreco/core/math/segmented_sort.hpp"
#include "kreco/core/teams/id_index.hpp"
#include "kreco/tests/reference/device_input.hpp"
#include "kreco/tests/support/launches.hpp"

namespace kreco::testing {

using Catch::Matchers::ContainsSubstring;
using reference::to_host;

struct Space {
  SortSpace sort;
  int* labels;
  int* order;
  SumPair<float>* block_totals;

  KRECO_INLINE Space(Arena& arena, int size)
      : sort(arena, size),
        labels(arena.take<int>(size, lane_count)),
        order(arena.take<int>(size, lane_count)),
        block_totals(arena.take<SumPair<float>>(size / sum_block + 1)) {}
};

/// Sorts by value; or, given room for offsets, groups by the values as labels.
struct Sort {
  View<const float*> values;
  View<int*> order;
  View<int*> offsets;

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const int count = values.extent_int(0);
    const auto space = memory.carve<Space>(0, count);
    if (offsets.extent(0) == 0) {
      sort_by_value(team, values.data(), count, space.sort, space.order, [](int a, int b) { return a > b; });
    } else {
      for_each(team, count, [&](int k) { space.labels[k] = static_cast<int>(values(k)); });
      group_by_label(team, space.labels, count, offsets.extent_int(0) - 2, space.sort, offsets.data(), space.order);
    }
    for_each(team, count, [&](int k) { order(k) = space.order[k]; });
  }
};

struct Sum {
  View<const float*> values;
  View<float*> sums;  ///< by the team, and by one thread

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const int count = values.extent_int(0) - sum_overrun;
    const auto terms = [&](int first, Mask) { return SumPair<Floats>{load(&values(first)), 1.0f}; };
    const SumPair<float> total = fixed_sum(team, memory.carve<Space>(0, count).block_totals, 0, count, terms);
    for_each(team, 1, [&](int) {
      sums(0) = total.first;
      sums(1) = fixed_sum(0, count, terms).first;
      sums(2) = total.second;
    });
  }
};

/// Adds each group's number, counted from 1, to its items.
struct FillGroups {
  View<const int*> sizes;
  View<int*> items;

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const int groups = sizes.extent_int(0);
    int* const starts = memory.carve<Space>(0, groups).order;
    exclusive_sums(team, groups, starts, [&](int group) { return sizes(group); });
    for_each_group(team, groups, [&](int group, int first, int step) {
      for (int k = first; k < sizes(group); k += step) items(starts[group] + k) += group + 1;
    });
  }
};

struct LookUp {
  IdIndex index;
  View<const std::uint32_t*> ids;
  View<int*> places;

  KOKKOS_INLINE_FUNCTION void operator()(int k) const { places(k) = index.find(ids(k)); }
};

namespace {

template <class Body>
void run_one_team(const LaunchSettings& launch, int size, const Body& body) {
  TeamKernel kernel("test", "kernel", launch, 32);
  kernel.launch_on_segments<Space>(Exec(), 1, size, size, body);
  Kokkos::fence();
}

std::vector<int> first_numbers(int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

void check_sort(const std::vector<float>& values, int team_size) {
  const int count = static_cast<int>(values.size());
  const Sort body{copy_to_device<float>("values", values), View<int*>("order", count), {}};
  run_one_team(teams_of(team_size), count, body);
  std::vector<int> expected = first_numbers(count);
  std::ranges::sort(expected, {}, [&](int k) { return std::pair(values[k], -k); });
  CAPTURE(count, team_size);
  CHECK(to_host(body.order) == expected);
}

void check_sorts(std::initializer_list<int> counts, int team_size) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  const std::vector<std::function<float()>> spreads{
      [&] { return normal(random); },
      [&] { return std::round(3 * normal(random)); },  // ties, with zeros of both signs
      [&] { return std::exp(20 * normal(random)); },   // nearly all in the first bin
      [&] { return 1e-44f * normal(random); },
      [&] { return 2e38f * normal(random); },  // some infinite
      [] { return 7.0f; }};
  for (const int count : counts) {
    for (const auto& spread : spreads) {
      std::vector<float> values(count);
      std::ranges::generate(values, spread);
      check_sort(values, team_size);
    }
  }
}

TEST_CASE("The segmented sort orders any values", "[core]") {
  check_sorts({0, 1, 2, 15, 16, 17, 100, 1023, 1024, 4096, 4097, 70000}, 1);
}

TEST_CASE("A team sorts any values, in even buckets or by its network", "[core][teams]") {
  check_sorts({2, 100, 700}, GENERATE(from_range(team_sizes())));
}

TEST_CASE("A team lays out groups, and visits each of their items once", "[core][teams]") {
  const int team_size = GENERATE(from_range(team_sizes()));
  std::mt19937 random(4);
  for (const int groups : {0, 1, 3, 50, 2000}) {
    std::vector<int> sizes(groups);
    std::vector<int> expected;
    for (int group = 0; group < groups; ++group) {
      sizes[group] = static_cast<int>(random() % 70);
      expected.insert(expected.end(), sizes[group], group + 1);
    }
    const FillGroups body{copy_to_device<int>("sizes", sizes), View<int*>("items", expected.size())};
    run_one_team(teams_of(team_size), groups, body);
    CHECK(to_host(body.items) == expected);
  }
}

TEST_CASE("Teams sort and group as one thread does", "[core][teams]") {
  const int team_size = GENERATE(from_range(team_sizes()));
  std::mt19937 random(2);
  for (const int count : {0, 1, 9, 300}) {
    // Runs of labels, with label 3 unused and label 6 for the unwanted.
    constexpr int groups = 6;
    std::vector<float> labels;
    while (std::ssize(labels) < count) {
      labels.insert(labels.end(), random() % 20, std::array{0.f, 1.f, 2.f, 4.f, 5.f, 6.f}[random() % 6]);
    }
    labels.resize(count);
    check_sort(labels, team_size);

    const Sort body{copy_to_device<float>("labels", labels), View<int*>("order", count),
                    View<int*>("offsets", groups + 2)};
    run_one_team(teams_of(team_size), count, body);
    std::vector<int> expected = first_numbers(count);
    std::ranges::stable_sort(expected, {}, [&](int k) { return labels[k]; });
    CHECK(to_host(body.order) == expected);
    for (int group = 0; const int offset : to_host(body.offsets)) {
      CHECK(offset == std::ranges::count_if(labels, [&](float label) { return label < to_float(group); }));
      ++group;
    }
  }
}

std::vector<float> sums_of(std::vector<float> values, int team_size) {
  const int count = static_cast<int>(values.size());
  values.resize(count + sum_overrun, std::nanf(""));
  const Sum body{copy_to_device<float>("values", values), View<float*>("sums", 3)};
  run_one_team(teams_of(team_size), count, body);
  return to_host(body.sums);
}

TEST_CASE("The fixed sum has the documented shape, whatever the lanes and the team", "[core][teams]") {
  const int team_size = GENERATE(from_range(team_sizes()));
  std::mt19937 random(3);
  std::normal_distribution<float> normal;
  for (const int count : {0, 1, 16, 17, 127, 128, 129, 1000}) {
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return normal(random); });
    const std::vector<float> sums = sums_of(values, team_size);
    CHECK(sums[0] == sums[1]);
    CHECK(sums[2] == to_float(count));
    CHECK(std::abs(sums[0] - std::accumulate(values.begin(), values.end(), 0.0)) < 1e-5);
    if (count > sum_block) continue;
    std::array<float, 16> slots{};
    for (int k = 0; k < count; ++k) slots[k % 16] += values[k];
    for (int half = 8; half > 0; half /= 2) {
      for (int slot = 0; slot < half; ++slot) slots[slot] += slots[slot + half];
    }
    CHECK(sums[0] == slots[0]);
  }
}

TEST_CASE("A long sum does not drift", "[core]") {
  CHECK(std::abs(sums_of(std::vector(1'000'000, 1.21f), 1)[0] / (1e6 * 1.21f) - 1) < 3e-7);
}

TEST_CASE("Ids are found whether they are dense or sparse", "[core]") {
  for (const std::uint32_t step : {1U, 4096U, 4'294'967U}) {
    std::vector<std::uint32_t> ids(1000);
    for (std::uint32_t k = 0; k < ids.size(); ++k) ids[k] = k * step;
    const IdIndex index("index", ids);
    std::vector<int> expected = first_numbers(1000);
    ids.insert(ids.end(), {999 * step + 1, 0xffffffff});
    expected.insert(expected.end(), 2, IdIndex::absent);
    const LookUp body{index, copy_to_device<std::uint32_t>("ids", ids), View<int*>("places", ids.size())};
    Kokkos::parallel_for(Range(0, ids.size()), body);
    CHECK(to_host(body.places) == expected);
  }
}

#ifndef __SANITIZE_ADDRESS__  // which ends the program instead
TEST_CASE("A buffer that does not fit says so, and can be used again", "[core]") {
  Buffer<float> buffer("kreco::test::huge");
  CHECK_THROWS_WITH(buffer.take(Exec(), std::size_t{1} << 50),
                    ContainsSubstring("out of memory") && ContainsSubstring("launch.batch_events"));
  Kokkos::deep_copy(buffer.take(Exec(), 3), 1.0f);
  CHECK(to_host(buffer.take(Exec(), 3)) == std::vector(3, 1.0f));
}
#endif

TEST_CASE("Launch settings that cannot run are refused with their range", "[core]") {
  const auto make = [](const LaunchSettings& launch) { return TeamKernel("test", "fit", launch, 32).report(); };
  const std::string range = largest_team() == 1 ? "1" : "from 1 to " + std::to_string(largest_team());
  for (const int size : {0, 2048}) {
    CHECK_THROWS_WITH(make(teams_of(size)), ContainsSubstring("launch.team_size must be auto or " + range));
  }
  if (takes_device_routes && largest_team() > 3)
    CHECK_THROWS_WITH(make(teams_of(3)), ContainsSubstring("power of two"));
  LaunchSettings launch = teams_of(2048);
  KernelSettings& own = launch.kernels["fit"];
  own.team_size.value = 1;
  CHECK(make(launch).team_size == 1);
  own.scratch_level.value = 2;
  CHECK_THROWS_WITH(make(launch), ContainsSubstring("scratch_level must be auto or from 0 to 1"));
  own.vector_length.value = 3;
  CHECK_THROWS_WITH(make(launch), ContainsSubstring("launch.kernels.fit.vector_length must be auto or 1"));
}

}  // namespace
}  // namespace kreco::testing
