#pragma once

// A crew is the threads that work on one topo cluster: a part of a team, a team, or many teams. Code that is written
// for a crew changes memory only within for_each(), and repeats only by repeat().
//
//   for_each(count, body)  calls body(item) for each item, and ends with the crew in step.
//   repeat(round)          calls round(1), round(2), ... until it returns false on every thread.

#include "kreco/core/teams/relaxed.hpp"
#include "kreco/core/teams/team.hpp"

namespace kreco::clusters {

struct WholeTeam {
  const Team& team;

  [[nodiscard]] KRECO_INLINE bool is_solo() const { return kreco::is_solo(team); }

  template <class Body>
  KRECO_INLINE void for_each(int count, const Body& body) const {
    kreco::for_each(team, count, body);
  }

  template <class Round>
  KRECO_INLINE void repeat(const Round& round) const {
    for (int number = 1;; ++number) {
      const bool goes_on = round(number);
      if (!for_each_any(team, team.team_size(), [=](int) { return goes_on; })) return;
    }
  }
};

/// Adjacent threads of a team. Squads meet at the team's barriers, so all must run the same loops, of any length.
class Squad {
 public:
  /// Of its topo cluster. Larger ones have further loops.
  static constexpr int most_seeds = 8;
  static constexpr int most_others = 64;

  const Team& team;

  /// `last_round` is the squad's own. One without work only keeps step.
  KRECO_INLINE Squad(const Team& whole, int size, int* last_round, bool has_work)
      : team(whole), size_(size), rank_(whole.team_rank() % size), last_round_(last_round), has_work_(has_work) {}

  KRECO_INLINE static bool is_solo() { return false; }

  template <class Body>
  KRECO_INLINE void for_each(int count, const Body& body) const {
    for (int item = rank_; has_work_ && item < count; item += size_) body(item);
    barrier(team);
  }

  template <class Round>
  KRECO_INLINE void repeat(const Round& round) {
    const bool had_work = has_work_;
    if (rank_ == 0) *last_round_ = 0;
    barrier(team);
    for (int number = 1;; ++number) {
      const bool goes_on = round(number) && has_work_;
      if (goes_on) Kokkos::atomic_max(last_round_, number);
      if (!for_each_any(team, team.team_size(), [=](int) { return goes_on; })) break;
      has_work_ = *last_round_ == number;
    }
    has_work_ = had_work;
  }

 private:
  int size_;
  int rank_;
  int* last_round_;
  bool has_work_;
};

/// Which one of a job's loops a launch runs.
struct Turn {
  /// Stages between these two are the rounds of repeat().
  static constexpr int opening = 0;
  static constexpr int closing = -1;

  int stage;
  int loop;
};

/// Teams cannot wait for each other, so the job is launched once for each of its loops, and passes over all the others.
class ManyTeams {
 public:
  const Team& team;

  /// This is team `number` of `teams`. `last_round` is theirs in common, and begins as 0.
  KRECO_INLINE ManyTeams(const Team& own, int number, int teams, Turn turn, int* last_round)
      : team(own),
        size_(teams * own.team_size()),
        rank_(number * own.team_size() + own.team_rank()),
        turn_(turn),
        last_round_(last_round) {}

  KRECO_INLINE static bool is_solo() { return false; }

  /// How many the job has in the stage of this turn. It has none in a round after its last.
  [[nodiscard]] KRECO_INLINE int loops() const { return loops_; }

  template <class Body>
  KRECO_INLINE void for_each(int count, const Body& body) {
    if (stage_ != turn_.stage || loops_++ != turn_.loop) return;
    for (int item = rank_; item < count; item += size_) body(item);
  }

  template <class Round>
  KRECO_INLINE void repeat(const Round& round) {
    if (turn_.stage > Turn::opening && load_relaxed(last_round_) >= turn_.stage - 1) {
      stage_ = turn_.stage;
      if (round(stage_)) store_relaxed(last_round_, stage_);
    }
    stage_ = Turn::closing;
  }

 private:
  int size_;
  int rank_;
  Turn turn_;
  int* last_round_;
  int stage_ = Turn::opening;
  int loops_ = 0;
};

}  // namespace kreco::clusters
