#pragma once

#include "kreco/core/teams/relaxed.hpp"
#include "kreco/core/teams/team.hpp"

namespace kreco::vertices {

/// Points every node of a forest at its root.
KRECO_INLINE void flatten(const Team& team, int* parent, int count) {
  if (is_solo(team)) {
    for (int left = count; left > 0;) {
      left = 0;
      for (int node = 0; node < count; ++node) {
        const int ancestor = parent[node] = parent[parent[parent[node]]];
        left += static_cast<int>(parent[ancestor] != ancestor);
      }
    }
    return;
  }
  // The race is harmless: whatever a thread reads while another writes is an ancestor.
  const auto parent_of = [=](int node) { return load_relaxed(parent + node); };
  const auto jump = [=](int node) {
    const int ancestor = parent_of(parent_of(node));
    store_relaxed(parent + node, ancestor);
    return parent_of(ancestor) != ancestor;
  };
  while (for_each_any(team, count, jump)) {
  }
}

}  // namespace kreco::vertices
