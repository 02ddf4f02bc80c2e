#pragma once

#include <string>

#include "kreco/core/execution.hpp"

namespace kreco {

/// Calls body(item) for `count` items of much work each, in a block for each thread, with work stealing.
template <class Body>
void launch_heavy_loop(const Exec& exec, const std::string& label, int count, const Body& body) {
  if constexpr (runs_on_host) {
    // A parallel_for would interleave the threads' items, and they would contend for the result's cache lines.
    using Policy = Kokkos::TeamPolicy<Exec, Kokkos::Schedule<Kokkos::Dynamic>>;
    Kokkos::parallel_for(label, Policy(exec, count, 1), [&](const Team& team) { body(team.league_rank()); });
  } else {
    Kokkos::parallel_for(label, HeavyRange(exec, 0, count), body);
  }
}

}  // namespace kreco
