#pragma once

// Who works on a pack of tracks: one thread on a host, and on a GPU a squad with a thread for each stack.

#include "kreco/dedx/kernels/steps.hpp"

namespace kreco::dedx {

struct OneThread {
  static constexpr int size = 1;
  static constexpr int member = 0;

  KRECO_INLINE static bool any(Mask mask) { return kreco::any(mask); }

  template <class Value, class Join>
  KRECO_INLINE static Value join(const Value& value, const Join& /*join*/) {
    return value;
  }
};

/// Adjacent threads of a team. They meet at the team's barriers, so all squads must make the same calls.
class Squad {
 public:
  /// Where a thread leaves a value for the others.
  using Tray = Array<Ints, 6>;

  int size;
  int member;

  KRECO_INLINE static int size_in(int team_size) { return takes_device_routes ? min(team_size, stack_count) : 1; }

  /// There is a tray for each thread of the team.
  KRECO_INLINE Squad(const Team& team, Tray* trays)
      : size(size_in(team.team_size())),
        member(team.team_rank() % size),
        team_(&team),
        trays_(trays + team.team_rank() - member) {}

  /// In the whole team, which keeps the squads in step.
  [[nodiscard]] KRECO_INLINE bool any(Mask mask) const {
    return for_each_any(*team_, team_->team_size(), [=](int) { return kreco::any(mask); });
  }

  /// Gives each member the join of all members' values.
  template <class Value, class Join>
  [[nodiscard]] KRECO_INLINE Value join(const Value& value, const Join& join) const {
    static_assert(sizeof(Value) <= sizeof(Tray));
    // Adjacent values, and not whole trays, fall in different banks of a GPU's scratch.
    auto* const values = reinterpret_cast<Value*>(trays_);
    values[member] = value;
    barrier(*team_);
    Value result = values[0];
    for (int other = 1; other < size; ++other) result = join(result, values[other]);
    barrier(*team_);
    return result;
  }

 private:
  const Team* team_;
  Tray* trays_;
};

}  // namespace kreco::dedx
