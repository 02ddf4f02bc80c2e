// How the clusterer divides its work among threads. The `emulate` preset tests a device's side of it.

#include <set>

#include <catch2/catch_test_macros.hpp>

#include "kreco/clusters/kernels/assignment.hpp"

namespace kreco::clusters {
namespace {

struct Visit {
  int count;
  int team;
};

/// Visits each hit before, in and after as many rounds as its topo cluster has seeds.
struct VisitHits {
  using Space = NoSpace;

  Batch batch;
  Visit* visits;

  template <class Crew>
  KRECO_INLINE void operator()(Crew& crew, Space& /*space*/, const Topo& topo) const {
    Visit* const own = visits + topo.begin;
    crew.for_each(topo.others, [&](int hit) { own[hit] = {1, crew.team.league_rank()}; });
    crew.repeat([&](int round) {
      bool goes_on = false;
      crew.for_each(topo.others, [&](int hit) {
        ++own[hit].count;
        goes_on = goes_on || (hit == topo.others - 1 && round < topo.seeds);
      });
      return goes_on;
    });
    crew.for_each(topo.others, [&](int hit) { ++own[hit].count; });
  }
};

TEST_CASE("On a device small topo clusters share a team, and a large one has many", "[clusters][crews]") {
  constexpr int small_count = 9;
  std::vector<Topo> topos;
  Tally tally{};
  int hits = 0;
  const auto add = [&](int seeds, int others) {
    const Topo& topo = topos.emplace_back(Topo{hits, seeds, others, tally.units});
    hits += others;
    tally = {tally.topos + 1, tally.units + topo.units(), std::max(tally.most_units, topo.units()), 0, 0};
  };
  for (int n = 0; n < small_count; ++n) add(1 + n % 2, 16 - n % 3);
  add(3, 100);
  add(2, 1100);
  add(4, 1500);

  const Exec exec;
  const auto on_device = copy_to_device<Topo>("topos", topos);
  const View<Visit*> visits_on_device("visits", hits);
  const Batch batch{{Profile(defaults_of(Preset::ecal)), 0, 0, 0, 0, 0, 0},
                    false,
                    nullptr,
                    nullptr,
                    nullptr,
                    nullptr,
                    const_cast<Topo*>(on_device.data()),
                    nullptr};
  TeamKernel kernel("clusters", "share", {}, 32);
  Assignment assignment;
  assignment.make(exec, batch, tally);
  assignment.run(exec, kernel, VisitHits{batch, visits_on_device.data()});
  const auto visits = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), visits_on_device);

  for (const Topo& topo : topos) {
    const Visit* const own = &visits(topo.begin);
    CHECK(std::all_of(own, own + topo.others, [&](const Visit& visit) { return visit.count == topo.seeds + 2; }));
  }
  const auto teams_of = [&](const Topo& first, const Topo& last) {
    std::set<int> teams;
    for (int hit = first.begin; hit < last.begin + last.others; ++hit) teams.insert(visits(hit).team);
    return std::ssize(teams);
  };
  const bool has_squads = takes_device_routes && kernel.report().team_size == 32;
  CHECK(teams_of(topos[0], topos[small_count - 1]) == (has_squads ? divide_up(small_count, 4) : small_count));
  CHECK(teams_of(topos[small_count], topos[small_count]) == 1);
  CHECK((teams_of(topos.back(), topos.back()) > 1) == takes_device_routes);
}

}  // namespace
}  // namespace kreco::clusters
