#pragma once

#include "kreco/core/math/fixed_sum.hpp"

namespace kreco::vertices {

/// The tracks of all clusters. Those of one cluster are adjacent and in order along the beam line.
struct Members {
  float* z;
  float* weight;  ///< 1 / variance
  float* pt2;
  int* row;  ///< of the input

  struct One {
    float z;
    float weight;
    float pt2;
    int row;
  };

  [[nodiscard]] KRECO_INLINE One at(int place) const { return {z[place], weight[place], pt2[place], row[place]}; }

  KRECO_INLINE void put(int place, const One& member) const {
    z[place] = member.z;
    weight[place] = member.weight;
    pt2[place] = member.pt2;
    row[place] = member.row;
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

// The two kinds of worker that a cluster can have. They give the same bits.

struct OneThread {
  [[nodiscard]] KRECO_INLINE static bool leads() { return true; }
  [[nodiscard]] KRECO_INLINE static bool anyone(bool own) { return own; }

  template <class Terms>
  [[nodiscard]] KRECO_INLINE static SumPair<float> sum(int begin, int end, const Terms& terms) {
    return fixed_sum(begin, end, terms);
  }

  /// Closes up the members that pass `stays`, and returns their end.
  template <class Stays>
  [[nodiscard]] KRECO_INLINE static int keep_if(const Members& members, int begin, int end, const Stays& stays) {
    int kept = begin;
    for (int member = begin; member < end; ++member) {
      const bool is_kept = stays(member);
      members.put(kept, members.at(member));
      kept += static_cast<int>(is_kept);
    }
    return kept;
  }
};

struct WholeTeam {
  const Team& team;
  SumPair<float>* block_totals;

  [[nodiscard]] KRECO_INLINE bool leads() const { return team.team_rank() == 0; }
  [[nodiscard]] KRECO_INLINE bool anyone(bool own) const {
    if (is_solo(team)) return own;
    int count = static_cast<int>(own);
    team.team_reduce(Kokkos::Sum<int>(count));
    return count > 0;
  }

  template <class Terms>
  [[nodiscard]] KRECO_INLINE SumPair<float> sum(int begin, int end, const Terms& terms) const {
    return fixed_sum(team, block_totals, begin, end, terms);
  }

  template <class Stays>
  [[nodiscard]] KRECO_INLINE int keep_if(const Members& members, int begin, int end, const Stays& stays) const {
    if (is_solo(team)) return OneThread::keep_if(members, begin, end, stays);
    int kept = begin;
    for (int first = begin; first < end; first += team.team_size()) {
      const int member = first + team.team_rank();
      const bool is_kept = member < end && stays(member);
      const Members::One own = is_kept ? members.at(member) : Members::One{};
      // The scan waits for every thread, so none overwrites a member that another has yet to read.
      kept += team.team_scan(static_cast<int>(is_kept));
      if (is_kept) members.put(kept++, own);
      team.team_broadcast(kept, team.team_size() - 1);
    }
    team.team_barrier();
    return kept;
  }
};

/// The weighted mean of some tracks. Those whose chi2 exceeds the cut then leave, though the mean still includes them.
template <class Worker>
KRECO_INLINE Cluster fit(const Worker& worker, const Members& members, int begin, int size, float chi2_cut) {
  Cluster cluster{begin, size, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
  if (size == 0) return cluster;
  cluster.origin = members.z[begin + size / 2];
  const auto [weight, moment] = worker.sum(begin, cluster.end(), [&](int first, Mask) {
    const Floats weights = load(members.weight + first);
    return SumPair<Floats>{weights, weights * (load(members.z + first) - cluster.origin)};
  });
  cluster.weight = weight;
  cluster.mean = moment / weight;

  Mask outliers(false);
  const auto [chi2, sum_pt2] = worker.sum(begin, cluster.end(), [&](int first, Mask inside) {
    const Floats term = square(cluster.residual(load(members.z + first))) * load(members.weight + first);
    outliers = outliers || (inside && term > chi2_cut);
    return SumPair<Floats>{where(term <= chi2_cut, term), where(term <= chi2_cut, load(members.pt2 + first))};
  });
  cluster.chi2 = chi2;
  cluster.sum_pt2 = sum_pt2;

  if (worker.anyone(any(outliers))) {
    const auto stays = [&](int member) {
      return square(cluster.residual(members.z[member])) * members.weight[member] <= chi2_cut;
    };
    cluster.size = worker.keep_if(members, begin, cluster.end(), stays) - begin;
  }
  return cluster;
}

}  // namespace kreco::vertices
