#pragma once

#include "kreco/core/teams/relaxed.hpp"

namespace kreco {

/// Connected components, for any number of threads at once and without locks (Jaiganesh and Burtscher, ECL-CC,
/// HPDC 2018). A parent is never above its child, so a component's root is its lowest node whatever the timing.
class UnionFind {
 public:
  KRECO_INLINE explicit UnionFind(int* parent) : parent_(parent) {}

  /// Points a node at its grandparent, and returns that. One thread that does so in rising order flattens every tree.
  [[nodiscard]] KRECO_INLINE int climb(int node) const {
    const int ancestor = parent_of(parent_of(node));
    store_relaxed(parent_ + node, ancestor);
    return ancestor;
  }

  [[nodiscard]] KRECO_INLINE int root(int node) const {
    // Compressing the path is a deliberate, harmless race: any value written is an ancestor.
    int above = parent_of(node);
    for (int next = parent_of(above); next != above; next = parent_of(above)) {
      store_relaxed(parent_ + node, next);
      node = above;
      above = next;
    }
    return above;
  }

  KRECO_INLINE void unite(int a, int b) const {
    for (a = root(a), b = root(b); a != b; a = root(a), b = root(b)) {
      const int high = Kokkos::max(a, b);
      if (Kokkos::atomic_compare_exchange(parent_ + high, high, Kokkos::min(a, b)) == high) return;
    }
  }

 private:
  [[nodiscard]] KRECO_INLINE int parent_of(int node) const { return load_relaxed(parent_ + node); }

  int* parent_;
};

}  // namespace kreco
