#pragma once

#include "kreco/core/fixed_sum.hpp"

namespace kreco::vertices {

/// The tracks of all clusters. Those of one cluster are adjacent and in order along the beam line.
struct Members {
  float* z;
  float* weight;  ///< 1 / variance
  float* pt2;
  int* row;  ///< of the input

  KRECO_INLINE void move(int from, int to) const {
    z[to] = z[from];
    weight[to] = weight[from];
    pt2[to] = pt2[from];
    row[to] = row[from];
  }
};

/// A range of Members, and its last fit.
struct Cluster {
  int begin;
  int size;
  // Single precision is enough for distances from a track inside the cluster, though not for z itself.
  float origin;
  float mean;  ///< from the origin
  float weight;
  float chi2;
  float sum_pt2;

  [[nodiscard]] KRECO_INLINE int end() const { return begin + size; }
  [[nodiscard]] KRECO_INLINE int ndof() const { return size - 1; }

  template <class Real>
  [[nodiscard]] KRECO_INLINE Real residual(Real z) const {
    return (z - origin) - mean;
  }
};

/// The weighted mean of some tracks. Those whose chi2 exceeds the cut then leave, though the mean still includes them.
KRECO_INLINE Cluster fit(const Members& members, int begin, int size, float chi2_cut) {
  Cluster cluster{begin, size, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
  if (size == 0) return cluster;
  cluster.origin = members.z[begin + size / 2];
  const auto [weight, moment] = fixed_sum(begin, cluster.end(), [&](int first, Mask) {
    const Floats weights = load(members.weight + first);
    return SumPair<Floats>{weights, weights * (load(members.z + first) - cluster.origin)};
  });
  cluster.weight = weight;
  cluster.mean = moment / weight;

  Mask outliers(false);
  const auto [chi2, sum_pt2] = fixed_sum(begin, cluster.end(), [&](int first, Mask inside) {
    const Floats term = square(cluster.residual(load(members.z + first))) * load(members.weight + first);
    outliers = outliers || (inside && term > chi2_cut);
    return SumPair<Floats>{where(term <= chi2_cut, term), where(term <= chi2_cut, load(members.pt2 + first))};
  });
  cluster.chi2 = chi2;
  cluster.sum_pt2 = sum_pt2;

  if (any(outliers)) {
    cluster.size = 0;
    for (int member = begin; member < begin + size; ++member) {
      const bool stays = square(cluster.residual(members.z[member])) * members.weight[member] <= chi2_cut;
      members.move(member, cluster.end());
      cluster.size += static_cast<int>(stays);
    }
  }
  return cluster;
}

}  // namespace kreco::vertices
