#pragma once

// From an event's rows to a graph of its kept hits.

#include <cstdint>

#include "kreco/clusters/kernels/cell_set.hpp"
#include "kreco/clusters/kernels/steps.hpp"
#include "kreco/core/teams/relaxed.hpp"

namespace kreco::clusters {

// Loops over an event's hits do little in an iteration. On a host each is a function of its own, with its body
// inlined, so that its pointers stay in registers.

template <class Body>
[[gnu::flatten]] KRECO_STEP void for_each_hit(const Team& team, int count, Body body) {
  for_each(team, count, body);
}

template <class Keep>
[[gnu::flatten]] KRECO_STEP int compact_hits(const Team& team, int count, int* kept, Keep keep) {
  return compact(team, count, kept, keep);
}

/// The time of a row, if it has a usable one.
KRECO_INLINE float time_of(const RecHits& hits, int row) {
  if (hits.time.extent(0) == 0 || (hits.time_error.extent(0) > 0 && hits.time_error(row) < 0.0f)) return no_time;
  return is_finite(hits.time(row)) ? max(hits.time(row), no_time) : no_time;
}

/// The hits that pass their thresholds, in the order of their cells.
class EventHits {
 public:
  /// As a neighbour: no hit. The arrays that a neighbour indexes have an entry for it.
  static constexpr int none = -1;

  int count = 0;
  int* row;  ///< in the batch
  int* cell;
  Neighbours* neighbours;
  bool* is_seed;
  int seed_count = 0;
  int* seeds;

  KRECO_INLINE EventHits(Arena& arena, int rows)
      : row(arena.take<int>(rows)),
        cell(arena.take<int>(rows)),
        neighbours(arena.take<Neighbours>(rows)),
        is_seed(arena.take<bool>(rows)),
        seeds(arena.take<int>(rows)),
        row_cell_(arena.take<int>(rows)),
        kept_rows_(arena.take<int>(rows)),
        precedence_(arena.take<std::uint64_t>(rows, 1)) {}

  KRECO_INLINE void select(const Team& team, const Detector& detector, const RecHits& hits, const CellSet& cells,
                           Tally& tally) {
    const int begin = hits.events(team.league_rank());
    const int rows = hits.events(team.league_rank() + 1) - begin;
    const std::uint32_t* const channels = hits.channel.data() + begin;
    const float* const energies = hits.energy.data() + begin;
    const float* const thresholds = detector.thresholds.data();
    int* const row_cell = row_cell_;
    // A loop of its own lets many look-ups wait for memory at once.
    for_each_hit(team, rows, [&](int k) { row_cell[k] = detector.channels.find(channels[k]); });
    cells.clear(team);
    for_each_hit(team, rows, [&](int k) {
      const int found = row_cell[k];
      const bool is_valid = found != IdIndex::absent && is_finite(energies[k]) && energies[k] <= largest_energy;
      row_cell[k] = is_valid ? found | -static_cast<int>(energies[k] < thresholds[found]) : none;
      if (is_valid && cells.insert(team, found)) [[likely]]
        return;
      Kokkos::atomic_inc(&tally.bad_hits);
      Kokkos::atomic_max(&tally.rows_from_first_bad, hits.channel.extent_int(0) - begin - k);
    });

    const int kept = compact_hits(team, rows, kept_rows_, [&](int k) { return row_cell_[k] != none; });
    const auto cell_of = [&](int k) { return row_cell_[kept_rows_[k]]; };
    count = cells.assign(team, kept, cell_of);
    // An address that takes long to find holds up the loads after its store, so the places get a loop of their own.
    int* const places = seeds;
    for_each_hit(team, kept, [&](int k) { places[k] = cells.place(cell_of(k)); });
    for_each_hit(team, kept,
                 [=, rows = row, sources = kept_rows_](int k) { store_relaxed(rows + places[k], begin + sources[k]); });

    // Of the rows of a repeated channel, the best is kept. Threads may race, so this repeats until none finds a better.
    const auto displace = [&](int k) {
      int* const holder = row + places[k];
      if (!is_better(hits, begin + kept_rows_[k], load_relaxed(holder))) return false;
      store_relaxed(holder, begin + kept_rows_[k]);
      return true;
    };
    while (count < kept && for_each_any(team, kept, displace)) {
    }
    for_each_hit(team, count, [&](int hit) { cell[hit] = row_cell_[row[hit] - begin]; });
  }

  KRECO_INLINE void link_and_seed(const Team& team, const Detector& detector, const RecHits& hits, const CellSet& cells,
                                  int seed_neighbours) {
    for_each_hit(team, count, [&](int hit) {
      // Positive floats order as their bits do.
      const auto energy_bits = static_cast<std::uint64_t>(bits_of(hits.energy(row[hit])));
      precedence_[hit] = energy_bits << 32 | ~static_cast<std::uint32_t>(detector.cells(cell[hit]).channel);
      is_seed[hit] = hits.energy(row[hit]) >= detector.cells(cell[hit]).seed_threshold;
      if (hit == 0) precedence_[none] = 0;
    });
    for_each_hit(team, count, [&](int hit) {
      const Neighbours& around = detector.cells(cell[hit]).neighbours;
      KRECO_UNROLL
      for (int slot = 0; slot < neighbour_count; ++slot) neighbours[hit][slot] = cells.find(around[slot]) - 1;
    });
    // Only the hits above their seed threshold need a look at their rivals.
    int* const contenders = kept_rows_;
    const int contender_count = compact_hits(team, count, contenders, [&](int hit) { return is_seed[hit]; });
    for_each_hit(team, contender_count, [&](int k) {
      const int hit = contenders[k];
      std::uint64_t side_rival = 0;
      std::uint64_t rival = 0;
      KRECO_UNROLL
      for (int slot = 0; slot < neighbour_count; ++slot) {
        rival = Kokkos::max(rival, precedence_[neighbours[hit][slot]]);
        if (slot < side_count) side_rival = rival;
      }
      is_seed[hit] = precedence_[hit] > (seed_neighbours == side_count ? side_rival : rival);
    });
    seed_count = compact_hits(team, count, seeds, [&](int hit) { return is_seed[hit]; });
  }

 private:
  KRECO_INLINE static bool is_better(const RecHits& hits, int a, int b) {
    return hits.energy(a) == hits.energy(b) ? time_of(hits, a) < time_of(hits, b) : hits.energy(a) > hits.energy(b);
  }

  int* row_cell_;  ///< `none` for a row that is not kept
  int* kept_rows_;
  std::uint64_t* precedence_;  ///< by energy, and then by the lower channel
};

}  // namespace kreco::clusters
