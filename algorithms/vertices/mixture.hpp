#pragma once

// The `mixture` clusterizer. It starts from far too many vertices, and alternates between a step of
// expectation-maximisation and removing the vertices that the tracks do not pay for.

#include <numbers>

#include "kreco/core/fixed_sum.hpp"
#include "kreco/core/segmented_sort.hpp"
#include "kreco/vertices/mixture_model.hpp"
#include "kreco/vertices/parameters.hpp"
#include "kreco/vertices/track_line.hpp"

namespace kreco::vertices {

/// A vertex of the mixture.
struct Component {
  float z;
  float yield;   ///< the sum of its shares of the tracks
  float weight;  ///< of its position, if those shares were certain
};

/// One team's mixture for one event.
class Mixture {
 public:
  TrackLine tracks;

  KRECO_INLINE Mixture(Arena& arena, int capacity)
      : tracks(arena, capacity),
        z_(arena.take<float>(capacity, sum_overrun)),
        weight_(arena.take<float>(capacity, sum_overrun)),
        stiffness_(arena.take<float>(capacity, sum_overrun)),
        share_(arena.take<float>(capacity, sum_overrun)),
        unexplained_(arena.take<float>(capacity, sum_overrun)),
        vertices_(arena.take<Component>(capacity)),
        spare_(arena.take<Component>(capacity)),
        first_(arena.take<float>(capacity + 1, sum_overrun)),
        second_(arena.take<float>(capacity, sum_overrun)),
        list_(arena.take<int>(capacity, lane_count)),
        block_totals_(arena.take<SumPair<float>>(capacity)) {}

  /// Gives every track a vertex's number, or for the background the number of vertices, which it returns.
  KRECO_INLINE int label_tracks(const Team& team, const Parameters& parameters, const SortSpace& sort, int* labels) {
    take_tracks(team, parameters.mixture_error_max);
    seed(team, parameters.mixture_error_max / 2);
    for (int round = 0; round < mixture::most_rounds && count_ > 0; ++round) {
      reach_ = parameters.mixture_reach * mixture::reach_in(round, mean_yield());
      const int before = count_;
      share_tracks(team);
      refit(team, sort, round > 0);
      share_tracks(team);
      prune(team, parameters);
      if (mixture::has_settled(round, before, count_)) break;
    }
    if (count_ > 0) {
      share_tracks(team);
      refit(team, sort, true);
      share_tracks(team);
    }
    assign(team, parameters.mixture_share_min, labels);
    return count_;
  }

  [[nodiscard]] KRECO_INLINE float z_of(int vertex) const { return vertices_[vertex].z; }

  [[nodiscard]] KRECO_INLINE float certainty_of(int vertex) const { return certainty(vertices_[vertex]); }

 private:
  /// Sums terms(first, distance) over the tracks within reach.
  template <class Terms>
  [[nodiscard]] KRECO_INLINE auto sum_near(float z, const Terms& terms) const {
    const int begin = partition_point(size_, [&](int track) { return z - z_[track] > reach_; });
    const int end = partition_point(size_, [&](int track) { return z_[track] - z <= reach_; });
    return short_sums(begin, end, [&](int first) { return terms(first, load(z_ + first) - z); });
  }

  /// Shared tracks count for less, and a vertex wider than its tracks' errors allow is less certain.
  [[nodiscard]] KRECO_INLINE float certainty(const Component& own) const {
    const auto [information, chi2] = sum_near(own.z, [&](int first, Floats distance) {
      const TrackShape shape(distance, load(stiffness_ + first));
      const Floats share = own.yield * load(share_ + first);
      const Floats weight = share * shape.pull * load(stiffness_ + first) * TrackShape::degrees;
      return Array<Floats, 2>{weight * (share * shape.density), weight * square(distance)};
    });
    return max(information / max(1.0f, chi2 / max(own.yield - 1.0f, 1.0f)), 1.0f / square(reach_));
  }

  [[nodiscard]] KRECO_INLINE float mean_yield() const { return to_float(size_) / to_float(count_); }

  /// The fit leaves out the imprecise tracks, which say little and would need a long reach.
  KRECO_INLINE void take_tracks(const Team& team, float error_max) {
    size_ = compact_packs(team, tracks.size, list_,
                          [&](int first) { return load(tracks.variance + first) <= square(error_max); });
    for_each(team, size_, [&](int k) {
      z_[k] = tracks.z[list_[k]];
      weight_[k] = 1.0f / tracks.variance[list_[k]];
    });
  }

  /// A vertex at each track that is the most precise within its own error.
  KRECO_STEP void seed(const Team& team, float error_max) {
    const auto is_best = [&](int track) {
      const auto is_near = [&](int other) {
        return other >= 0 && other < size_ && square(z_[other] - z_[track]) * weight_[track] < 1.0f;
      };
      const auto wins = [&](int other) {
        const bool wins_tie = mixture::lot_of(other) < mixture::lot_of(track);
        return is_near(other) && (weight_[other] > weight_[track] || (weight_[other] == weight_[track] && wins_tie));
      };
      // Both ways at once, so that the nearest better track ends the search.
      for (int step = 1; is_near(track - step) || is_near(track + step); ++step) {
        if (wins(track - step) || wins(track + step)) return false;
      }
      return true;
    };
    count_ = compact(team, size_, list_,
                     [&](int track) { return weight_[track] >= 1.0f / square(error_max) && is_best(track); });
    if (count_ == 0) return;
    for_each(team, count_, [&](int vertex) { vertices_[vertex] = {z_[list_[vertex]], mean_yield(), 0.0f}; });

    const float middle = z_[size_ / 2];
    const float quartiles = z_[size_ - 1 - size_ / 4] - z_[size_ / 4];
    background_ = {mixture::first_background * to_float(size_), middle,
                   max(square(quartiles / mixture::quartiles_per_width), mixture::least_width2)};
    variance_scale_ = 1.0f;
  }

  /// Calls visit(vertex, density) for the vertices within reach of the pack at `first`, where the density is in units
  /// of each track's error and 0 beyond the reach.
  template <class Visit>
  KRECO_INLINE void visit_vertices(const float* z, int first, int size, Floats stiffness, const Visit& visit) const {
    const float lowest = z[first];
    const float highest = z[min(first + lane_count, size) - 1];
    const Floats pack = load(z + first);
    int vertex = partition_point(count_, [&](int other) { return lowest - vertices_[other].z > reach_; });
    for (; vertex < count_ && vertices_[vertex].z - highest <= reach_; ++vertex) {
      const Floats distance = pack - vertices_[vertex].z;
      visit(vertex, where(abs(distance) <= reach_, vertices_[vertex].yield * TrackShape(distance, stiffness).density));
    }
  }

  /// The expectation. A vertex's share of a track is then its yield, times the density, times share_.
  KRECO_STEP void share_tracks(const Team& team) const {
    for_each_pack(team, size_, [&](int first) {
      const Floats weight = load(weight_ + first) * (1.0f / variance_scale_);
      const Floats stiffness = weight * (1.0f / TrackShape::degrees);
      const Floats background =
          max(background_.yield * background_.shape(load(z_ + first)) / sqrt(weight), mixture::least_density);
      Floats total = background;
      visit_vertices(z_, first, size_, stiffness, [&](int, Floats density) { total += density; });
      store(stiffness_ + first, stiffness);
      store(share_ + first, 1.0f / total);
      store(unexplained_ + first, background / total);
    });
  }

  /// The maximisation.
  KRECO_STEP void refit(const Team& team, const SortSpace& sort, bool with_scale) {
    float* const chi2s = first_;
    float* const ndofs = second_;
    for_each(team, count_, [&](int vertex) {
      const Component old = vertices_[vertex];
      const auto [shares, pulls, moment, squares] = sum_near(old.z, [&](int first, Floats distance) {
        const TrackShape shape(distance, load(stiffness_ + first));
        const Floats pull = shape.pull * (load(share_ + first) * load(stiffness_ + first));
        return Array<Floats, 4>{shape.density * load(share_ + first), pull, pull * distance,
                                pull * distance * distance};
      });
      const float to_weight = old.yield * TrackShape::degrees;
      const float yield = old.yield * shares;
      vertices_[vertex] = {pulls > 0.0f ? old.z + moment / pulls : old.z, yield,
                           max(to_weight * pulls, 1.0f / square(reach_))};
      chi2s[vertex] = to_weight * squares;
      ndofs[vertex] = max(yield - 1.0f, 0.0f);
    });
    if (with_scale) {
      const auto [chi2, ndof] = fixed_sum(team, block_totals_, 0, count_, [&](int first, Mask) {
        return SumPair<Floats>{load(chi2s + first), load(ndofs + first)};
      });
      const float scale = (variance_scale_ * chi2 + mixture::trust_in_errors) / (ndof + mixture::trust_in_errors);
      variance_scale_ = min(max(scale, mixture::least_variance_scale), mixture::most_variance_scale);
    }
    refit_background(team);
    keep_in_order(team, sort);
  }

  KRECO_INLINE void refit_background(const Team& team) {
    const Background old = background_;
    const auto weight_at = [&](int first) {
      return load(unexplained_ + first) * old.closeness(load(z_ + first)) * (8.0f / 7.0f);
    };
    const auto [yield, weight] = fixed_sum(team, block_totals_, 0, size_, [&](int first, Mask) {
      return SumPair<Floats>{load(unexplained_ + first), weight_at(first)};
    });
    const auto [moment, squares] = fixed_sum(team, block_totals_, 0, size_, [&](int first, Mask) {
      const Floats distance = load(z_ + first) - old.centre;
      return SumPair<Floats>{weight_at(first) * distance, weight_at(first) * square(distance)};
    });
    constexpr float inertia = mixture::background_inertia;
    background_ = {max(yield, 1.0f), old.centre + moment / (weight + inertia),
                   max((squares + inertia * old.width2) / (yield + inertia), mixture::least_width2)};
  }

  KRECO_INLINE void keep_in_order(const Team& team, const SortSpace& sort) {
    if (!for_each_any(team, count_ - 1, [&](int vertex) { return vertices_[vertex + 1].z < vertices_[vertex].z; }))
      return;
    for_each(team, count_, [&](int vertex) { first_[vertex] = vertices_[vertex].z; });
    sort_by_value(team, first_, count_, sort, list_, [](int a, int b) { return a < b; });
    for_each(team, count_, [&](int place) { spare_[place] = vertices_[list_[place]]; });
    Kokkos::kokkos_swap(vertices_, spare_);
  }

  static KRECO_INLINE Component merged(const Component& a, const Component& b) {
    const float weight = a.weight + b.weight;
    return {min(a.z + (b.z - a.z) * (b.weight / weight), b.z), a.yield + b.yield, weight};
  }

  /// The log of the prior odds of a further vertex, here and this well placed. They are low where vertices are few and
  /// large, as with heavy ions.
  [[nodiscard]] KRECO_INLINE float log_prior(float z, float weight) const {
    const float expected = to_float(count_) * background_.shape(z) * sqrt(2 * std::numbers::pi_v<float> / weight);
    return log(max(expected * mixture::usual_yield / mean_yield(), mixture::least_density));
  }

  /// The change of the log-likelihood if the density near z grew by change(first, distance), at the same total yield.
  template <class Change>
  [[nodiscard]] KRECO_INLINE float gain_from(float z, const Change& change) const {
    const auto terms = [&](int first, Floats distance) {
      return Array<Floats, 1>{log(max(fma(change(first, distance), load(share_ + first), 1.0f), mixture::least_ratio))};
    };
    return sum_near(z, terms)[0];
  }

  [[nodiscard]] KRECO_INLINE float odds_of_existing(const Component& vertex) const {
    if (vertex.yield < mixture::least_yield) return -infinity;
    if (vertex.yield > max(mixture::certain_yield, mean_yield() / 2)) return infinity;
    const float gain = gain_from(vertex.z, [&](int first, Floats distance) {
      return -vertex.yield * TrackShape(distance, load(stiffness_ + first)).density;
    });
    return log_prior(vertex.z, vertex.weight) - gain - vertex.yield;
  }

  [[nodiscard]] KRECO_INLINE float odds_of_being_two(const Component& a, const Component& b) const {
    const float track_variances = a.yield / a.weight + b.yield / b.weight;
    if (square(b.z - a.z) > min(mixture::resolved_chi2 * track_variances, square(reach_))) return infinity;
    const Component both = merged(a, b);
    const float gain = gain_from(both.z, [&](int first, Floats distance) {
      const auto density = [&](const Component& vertex) {
        return vertex.yield * TrackShape(distance + (both.z - vertex.z), load(stiffness_ + first)).density;
      };
      return density(both) - density(a) - density(b);
    });
    return log_prior(b.z, a.weight * (b.weight / both.weight)) - gain - mixture::gain_by_misjudged_errors(both.yield);
  }

  /// Merges the pairs that are likelier one than their neighbouring pairs, and drops the vertices that no merger
  /// awaits.
  KRECO_STEP void prune(const Team& team, const Parameters& parameters) {
    float* const apart = first_;  // from the vertex before; below 0 it would rather not be
    float* const existing = second_;
    for_each(team, count_ + 1, [&](int vertex) {
      const bool is_pair = vertex > 0 && vertex < count_;
      apart[vertex] = is_pair
                          ? odds_of_being_two(vertices_[vertex - 1], vertices_[vertex]) - parameters.mixture_merge_odds
                          : infinity;
      if (vertex < count_) existing[vertex] = odds_of_existing(vertices_[vertex]) - parameters.mixture_drop_odds;
    });
    const auto absorbs_previous = [&](int vertex) {
      return apart[vertex] < 0.0f && apart[vertex] < apart[vertex - 1] && apart[vertex] <= apart[vertex + 1];
    };
    const int kept = compact(team, count_, list_, [&](int vertex) {
      if (absorbs_previous(vertex)) return true;
      if (absorbs_previous(vertex + 1) || vertices_[vertex].yield < mixture::least_yield) return false;
      return existing[vertex] >= 0.0f || apart[vertex] < 0.0f || apart[vertex + 1] < 0.0f;
    });
    for_each(team, kept, [&](int place) {
      const int vertex = list_[place];
      spare_[place] = absorbs_previous(vertex) ? merged(vertices_[vertex - 1], vertices_[vertex]) : vertices_[vertex];
    });
    Kokkos::kokkos_swap(vertices_, spare_);
    count_ = kept;
  }

  /// Every track, however imprecise, goes to its likeliest vertex, unless the background is likelier or
  /// other vertices nearly as likely.
  KRECO_STEP void assign(const Team& team, float share_min, int* labels) const {
    for_each_pack(team, tracks.size, [&](int first) {
      const Floats variance = load(tracks.variance + first) * variance_scale_;
      Floats best = background_.yield * background_.shape(load(tracks.z + first)) * sqrt(variance);
      Floats total = 0.0f;
      Ints label = count_;
      visit_vertices(tracks.z, first, tracks.size, 1.0f / (variance * TrackShape::degrees),
                     [&](int vertex, Floats density) {
                       label = select(density > best, Ints(vertex), label);
                       best = max(best, density);
                       total += density;
                     });
      store(labels + first, select(best >= share_min * total, label, Ints(count_)));
    });
  }

  // By track of the fit.
  float* z_;
  float* weight_;
  float* stiffness_;
  float* share_;
  float* unexplained_;  ///< the background's share
  int size_ = 0;

  // By vertex, in order of z.
  Component* vertices_;
  Component* spare_;
  float* first_;  ///< for a step's own use, as are the next
  float* second_;
  int* list_;
  SumPair<float>* block_totals_;
  int count_ = 0;

  // Every thread of the team holds the same values.
  float reach_ = 0.0f;
  float variance_scale_ = 1.0f;
  Background background_{1.0f, 0.0f, 1.0f};
};

}  // namespace kreco::vertices
