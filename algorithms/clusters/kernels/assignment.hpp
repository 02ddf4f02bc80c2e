#pragma once

// Which crew takes which topo cluster. On a host it is always one team. On a GPU small ones share a team, and a large
// one is spread over many.

#include "kreco/clusters/kernels/crews.hpp"
#include "kreco/clusters/kernels/steps.hpp"

namespace kreco::clusters {

/// A small topo cluster of class c has up to 2^c units.
inline constexpr int size_classes = 4;
/// One of more units is large.
inline constexpr int most_units_of_team = 128;

/// `size_classes` for one that is not small.
KRECO_INLINE int size_class_of(const Topo& topo) {
  if (topo.seeds > Squad::most_seeds || topo.others > Squad::most_others) return size_classes;
  return Kokkos::bit_width(static_cast<unsigned>(topo.units() - 1));
}

/// How many topo clusters of a class share a team. Below 2, each has a whole one.
KRECO_INLINE int squads_in_team(int size_class, int team_size) {
  constexpr int threads_per_unit = 4;
  constexpr int most_units = 16;  // which fit the level 0 of every back end
  return size_class < size_classes ? min(team_size / threads_per_unit, most_units) >> size_class : 0;
}

/// One of the teams of a large topo cluster.
struct TeamPlace {
  int topo;
  int number;
  int teams;
  int first_unit;  ///< among those of the large topo clusters
};

template <class Job>
struct OnWholeTeams {
  Job job;

  // GCC would leave the loops' lambdas as calls, which cost as much as a small topo cluster's work in them.
  [[gnu::flatten]] KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const Topo topo = job.batch.topos[team.league_rank()];
    if constexpr (takes_device_routes) {
      if (topo.units() > most_units_of_team || squads_in_team(size_class_of(topo), team.team_size()) > 1) return;
    }
    const WholeTeam crew{team};
    auto space = memory.carve<typename Job::Space>(topo.first_unit, topo.units());
    job(crew, space, topo);
  }
};

template <class Job>
struct OnSquads {
  Job job;
  const int* topos;
  int count;
  int squads;
  std::size_t bytes_per_squad;

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const int size = team.team_size() / squads;
    const int squad = team.team_rank() / size;
    const int place = team.league_rank() * squads + squad;
    const Topo topo = job.batch.topos[topos[min(place, count - 1)]];
    Arena arena(memory.fixed + squad * bytes_per_squad);
    Squad crew(team, size, arena.take<int>(1), place < count);
    typename Job::Space space(arena, topo.units());
    job(crew, space, topo);
  }
};

template <class Job>
struct OnManyTeams {
  Job job;
  const TeamPlace* places;
  int* last_rounds;  ///< by a topo cluster's first team
  std::byte* workspace;
  std::size_t bytes_per_unit;
  int* most_loops;
  Turn turn{};

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& /*memory*/) const {
    const TeamPlace place = places[team.league_rank()];
    const Topo topo = job.batch.topos[place.topo];
    ManyTeams crew(team, place.number, place.teams, turn, last_rounds + team.league_rank() - place.number);
    Arena arena(workspace + place.first_unit * bytes_per_unit);
    typename Job::Space space(arena, topo.units());
    job(crew, space, topo);
    if (turn.loop == 0 && place.number == 0 && team.team_rank() == 0) Kokkos::atomic_max(most_loops, crew.loops());
  }
};

class Assignment {
 public:
  struct Counts {
    Array<int, size_classes> small;
    int large_teams;
    int large_units;
  };

  /// Sorts a batch's topo clusters by size.
  void make(const Exec& exec, const Batch& batch, const Tally& tally);

  /// Calls job(crew, space, topo) for each topo cluster, with a Job::Space of its size.
  template <class Job>
  void run(const Exec& exec, TeamKernel& kernel, const Job& job) {
    kernel.launch_on_segments<typename Job::Space>(exec, tally_.topos, tally_.most_units, tally_.units,
                                                   OnWholeTeams<Job>{job});
    if constexpr (takes_device_routes) {
      for (int size_class = 0; size_class < size_classes; ++size_class) run_small(exec, kernel, job, size_class);
      if (counts_.large_teams > 0) run_large(exec, kernel, job);
    }
  }

 private:
  static std::size_t aligned(std::size_t bytes) { return divide_up(bytes, Arena::alignment) * Arena::alignment; }

  template <class Job>
  void run_small(const Exec& exec, TeamKernel& kernel, const Job& job, int size_class) const {
    const int squads = squads_in_team(size_class, kernel.report().team_size);
    if (squads < 2) return;
    const int count = counts_.small[size_class];
    const std::size_t bytes = aligned(sizeof(int)) + aligned(Arena::measure<typename Job::Space>(1 << size_class));
    const OnSquads<Job> body{job, small_ + std::ptrdiff_t{size_class} * tally_.topos, count, squads, bytes};
    kernel.launch_on_segments<NoSpace>(exec, divide_up(count, squads), 0, 0, body, squads * bytes);
  }

  template <class Job>
  void run_large(const Exec& exec, TeamKernel& kernel, const Job& job) {
    // A larger space needs no more bytes a unit than this one.
    const std::size_t bytes = aligned(Arena::measure<typename Job::Space>(most_units_of_team) / most_units_of_team + 1);
    const View<int*> last_rounds = last_rounds_.take(exec, counts_.large_teams);
    const View<int*> most_loops = most_loops_.take(exec, 1);
    Kokkos::deep_copy(exec, last_rounds, 0);
    OnManyTeams<Job> body{
        job,   places_,          last_rounds.data(), workspace_.take(exec, bytes * counts_.large_units).data(),
        bytes, most_loops.data()};

    // The first launch of a stage tells how many it needs.
    const auto run_stage = [&](int stage) {
      const auto run_loop = [&](int loop) {
        body.turn = {stage, loop};
        kernel.launch<NoSpace>(exec, counts_.large_teams, body);
      };
      Kokkos::deep_copy(exec, most_loops, 0);
      run_loop(0);
      const int loops = read_back(exec, most_loops.data());
      for (int loop = 1; loop < loops; ++loop) run_loop(loop);
      return loops > 0;
    };
    int stage = Turn::opening;
    while (run_stage(stage)) ++stage;
    run_stage(Turn::closing);
  }

  Tally tally_{};
  Counts counts_{};
  const int* small_ = nullptr;  ///< a list for each class, with room for all topo clusters
  const TeamPlace* places_ = nullptr;

  Buffer<Counts> counts_buffer_{"kreco::clusters::crew_counts"};
  Buffer<int> small_buffer_{"kreco::clusters::small_topos"};
  Buffer<TeamPlace> places_buffer_{"kreco::clusters::team_places"};
  Buffer<int> last_rounds_{"kreco::clusters::last_rounds"};
  Buffer<int> most_loops_{"kreco::clusters::most_loops"};
  Buffer<std::byte> workspace_{"kreco::clusters::large_topos"};
};

}  // namespace kreco::clusters
