// What comes before the fits: ids, orders, batches and launches.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/errors.hpp"
#include "kreco/tests/support/launches.hpp"
#include "kreco/tests/support/track_fits.hpp"

namespace kreco::tracks {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using reference::PixelEvents;
using reference::simulate_pixels;
using testing::fit_events;
using testing::FittedRow;

/// Ids become first + step x id, which keeps their order.
struct Numbering {
  int first = 0;
  int step = 1;

  int operator()(int id) const { return static_cast<int>(first + std::int64_t{step} * id); }
};

constexpr Numbering sparse{std::numeric_limits<int>::min(), 4'000'000};

struct Batch {
  PixelEvents events = simulate_pixels({.pileup = 3}, 2);
  std::vector<Module> modules = simulation::make_pixel_detector(simulation::PixelPhase::phase1).modules;

  /// Also shuffles the rows.
  void renumber(Numbering track, Numbering hit, Numbering order, Numbering module) {
    simulation::Random random(1, 1);
    for (Module& entry : modules) entry.module = module(entry.module);
    std::ranges::shuffle(modules, random.engine());
    for (simulation::PixelEvent& event : events) {
      for (simulation::PixelHit& row : event.hits) {
        row.hit = hit(row.hit);
        row.module = module(row.module);
      }
      for (simulation::TrackLink& row : event.links) row = {0, track(row.track), hit(row.hit), order(row.order)};
      std::ranges::shuffle(event.hits, random.engine());
      std::ranges::shuffle(event.links, random.engine());
    }
  }

  [[nodiscard]] std::vector<FittedRow> fit(const LaunchSettings& launch = {}) const {
    return fit_events(events, {}, modules, launch);
  }
};

TEST_CASE("Tracks have the same bits for any ids, order of rows, team and scratch level", "[tracks][teams]") {
  const auto [track, hit, order, module] = GENERATE(table<Numbering, Numbering, Numbering, Numbering>({
      {{}, {}, {}, {}},
      {{-40, 3}, {-7, 2}, {-5, 4}, {9, 5}},
      {sparse, sparse, {}, sparse},
      {{2'000'000'000, 1}, {5, 1024}, {0, 100}, {-3, 1}},  // tracks that no float tells apart
  }));
  Batch batch;
  batch.events.insert(batch.events.begin() + 1,
                      {{}, {.hits = batch.events[0].hits, .links = {}, .truth = {}, .vertices = {}}});
  std::vector<FittedRow> expected = batch.fit();
  for (FittedRow& row : expected) row.track = track(row.track);
  batch.renumber(track, hit, order, module);
  for (const int size : testing::team_sizes()) CHECK(batch.fit(testing::teams_of(size)) == expected);
  for (const int level : {0, 1}) {
    LaunchSettings launch;
    for (const char* name : kernel_names) launch.kernels[name].scratch_level = {level};
    CHECK(batch.fit(launch) == expected);
  }
}

TEST_CASE("A fault in the ids is refused with its row, on every route", "[tracks][teams]") {
  const Numbering ids = GENERATE(Numbering{0, 2}, sparse);
  const LaunchSettings launch = testing::teams_of(GENERATE(1, testing::team_sizes().back()));
  Batch batch;
  batch.renumber(ids, ids, {}, ids);
  const auto refuses = [&](const auto& spoil, const std::string& table, std::size_t earlier_rows,
                           const std::string& complaint) {
    Batch spoilt = batch;
    spoil(spoilt.events[1].hits, spoilt.events[1].links);
    CHECK_THROWS_WITH(spoilt.fit(launch),
                      StartsWith(table + ", row " + std::to_string(earlier_rows + 6)) && ContainsSubstring(complaint));
  };
  const std::size_t hit_rows = batch.events[0].hits.size();
  const std::size_t link_rows = batch.events[0].links.size();
  refuses([](auto& hits, auto&) { hits.insert(hits.begin() + 5, hits[2]); }, "hits", hit_rows,
          "is repeated in its event");
  refuses([](auto&, auto& links) { links.insert(links.begin() + 5, links[2]); }, "candidates", link_rows,
          "is repeated in track");
  for (const int absent : {ids(3) + 1, -1, std::numeric_limits<int>::max()}) {
    refuses([=](auto& hits, auto&) { hits[5].module = absent; }, "hits", hit_rows, "is not in the table modules");
    refuses([=](auto&, auto& links) { links[5].hit = absent; }, "candidates", link_rows, "is not in this event's hits");
  }
  batch.events[0].hits.clear();
  CHECK_THROWS_WITH(batch.fit(launch), StartsWith("candidates, row 1,"));
}

TEST_CASE("A repeated order is refused among links that are otherwise sorted", "[tracks]") {
  Batch batch;
  std::vector<simulation::TrackLink>& links = batch.events[0].links;
  std::ranges::sort(links, {}, [](const auto& link) { return std::pair(link.track, link.order); });
  const std::size_t row = GENERATE(std::size_t{0}, std::size_t{7}, std::size_t{8}, ~std::size_t{0});
  const auto repeated = links.begin() + static_cast<std::ptrdiff_t>(std::min(row, links.size() - 1));
  links.insert(repeated, simulation::TrackLink(*repeated));
  CHECK_THROWS_WITH(batch.fit(), ContainsSubstring("is repeated in track"));
}

TEST_CASE("A module with bad axes stops only a run whose hits lie on it", "[tracks]") {
  const auto [u, v, complaint] = GENERATE(table<std::array<float, 3>, std::array<float, 3>, std::string>({
      {{0.6f, 0.8f, 0}, {0.6f, 0.8f, 0}, "column v: it is parallel to u"},
      {{0.6f, 0.8f, 0}, {-0.61f, -0.79f, 0}, "column v: it is parallel to u"},
      {{0, 0, 0}, {0, 0, 1}, "column u: it must be a unit vector"},
      {{1, 0, 0}, {0, NAN, 1}, "column v: it must be a unit vector"},
  }));
  Batch batch;
  const std::vector<FittedRow> expected = batch.fit();
  const int id = GENERATE(60'000, -5);
  batch.modules.insert(batch.modules.begin() + 2, {id, u, v, 0.0f});
  CHECK(batch.fit() == expected);
  batch.events[1].hits[3].module = id;
  CHECK_THROWS_WITH(batch.fit(), StartsWith("hits, row ") && ContainsSubstring("modules, row 3, " + complaint));
}

TEST_CASE("An event of 100,000 tracks that share their hits is fitted whole", "[tracks]") {
  PixelEvents events = simulate_pixels({.pileup = 3}, 1);
  const std::vector<FittedRow> once = fit_events(events);
  const int distinct = static_cast<int>(once.size());
  const std::vector<simulation::TrackLink> links = events[0].links;
  for (int first = distinct; first < 100'000; first += distinct) {
    for (const auto& link : links) events[0].links.push_back({0, first + link.track, link.hit, link.order});
  }
  const std::vector<FittedRow> rows = fit_events(events);
  REQUIRE(rows.size() >= 100'000);
  int wrong = 0;
  for (int n = 0; const FittedRow& row : rows) {
    wrong += row.track == n && row.helix == once[n % distinct].helix ? 0 : 1;
    ++n;
  }
  CHECK(wrong == 0);
}

TEST_CASE("Columns that do not match are refused", "[tracks]") {
  const auto [hits, candidates] = reference::to_device(Batch().events, true);
  Fitter fitter;
  const auto refuses = [&](const auto& spoil, const std::string& complaint) {
    reference::FitInput input{hits, candidates};
    spoil(input);
    CHECK_THROWS_WITH(fitter.run(Exec(), input.hits, input.candidates), ContainsSubstring(complaint));
  };
  refuses([](auto& input) { input.hits.z = {}; }, "hits: the columns differ");
  refuses([](auto& input) { input.candidates.order = {}; }, "candidates: the columns differ");
  refuses([](auto& input) { input.candidates.events = {}; }, "number of events");
  refuses([](auto& input) { input.hits.events = copy_to_device<int>("offsets", std::vector{0, 5, 3}); },
          "offsets must rise");
  refuses([](auto& input) { input.hits.cov = {}; }, "is not in the table modules");
  CHECK_THROWS_WITH(fitter.run(Exec(), hits, candidates, [](int) { return Tracks(); }),
                    ContainsSubstring("every column must have"));
  CHECK(fit_events({}).empty());
}

TEST_CASE("The same tracks again allocate nothing, and more events launch no more kernels", "[tracks]") {
  const PixelEvents event = simulate_pixels({.detector = simulation::PixelPhase::phase2, .pileup = 20}, 1);
  const reference::FitInput one = reference::to_device(event, true);
  const reference::FitInput many = reference::to_device(PixelEvents(9, event[0]), true);
  Fitter fitter;
  const auto activity = [&](const reference::FitInput& input) {
    return testing::watch([&] { fitter.run(Exec(), input.hits, input.candidates); });
  };
  CHECK(activity(many).allocations > 0);
  const testing::Activity again = activity(many);
  CHECK(again.allocations == 0);
  for (const std::string& label : again.kernels)
    CHECK_THAT(label, StartsWith("kreco::tracks::") || StartsWith("Kokkos::"));
  CHECK(activity(one).kernels == again.kernels);
}

}  // namespace
}  // namespace kreco::tracks
