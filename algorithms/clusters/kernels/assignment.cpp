#include "kreco/clusters/kernels/assignment.hpp"

namespace kreco::clusters {
namespace {

/// Of a large topo cluster: about a thread for each hit, in a team of the usual size.
constexpr int units_per_team = 8;

struct AssignTopo {
  const Topo* topos;
  int count;
  int most_teams;
  int* small;
  TeamPlace* places;
  Assignment::Counts* counts;

  KOKKOS_INLINE_FUNCTION void operator()(int number) const {
    const Topo& topo = topos[number];
    if (const int size_class = size_class_of(topo); size_class < size_classes) {
      small[std::ptrdiff_t{size_class} * count + Kokkos::atomic_fetch_add(&counts->small[size_class], 1)] = number;
    } else if (topo.units() > most_units_of_team) {
      const int teams = min(topo.units() / units_per_team, most_teams);
      const int first_team = Kokkos::atomic_fetch_add(&counts->large_teams, teams);
      const int first_unit = Kokkos::atomic_fetch_add(&counts->large_units, topo.units());
      for (int team = 0; team < teams; ++team) places[first_team + team] = {number, team, teams, first_unit};
    }
  }
};

}  // namespace

void Assignment::make(const Exec& exec, const Batch& batch, const Tally& tally) {
  tally_ = tally;
  if (!takes_device_routes) return;
  // More than can run at once would gain nothing. An emulated device runs one, and tests several.
  const int most_teams = max(exec.concurrency() / 64, 3);
  const AssignTopo assign{batch.topos,
                          tally.topos,
                          most_teams,
                          small_buffer_.take(exec, std::size_t{size_classes} * tally.topos).data(),
                          places_buffer_.take(exec, tally.units / units_per_team).data(),
                          counts_buffer_.take(exec, 1).data()};
  Kokkos::deep_copy(exec, View<int*>(reinterpret_cast<int*>(assign.counts), sizeof(Counts) / sizeof(int)), 0);
  Kokkos::parallel_for("kreco::clusters::assign", Range(exec, 0, tally.topos), assign);
  counts_ = read_back(exec, assign.counts);
  small_ = assign.small;
  places_ = assign.places;
}

}  // namespace kreco::clusters
