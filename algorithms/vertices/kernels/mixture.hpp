#pragma once

// The `mixture` clusterizer. It starts from far too many vertices, and alternates between a step of
// expectation-maximisation and removing the vertices that add too little likelihood.

#include <numbers>

#include "kreco/core/math/fixed_sum.hpp"
#include "kreco/core/math/segmented_sort.hpp"
#include "kreco/vertices/kernels/mixture_model.hpp"
#include "kreco/vertices/kernels/mixture_sums.hpp"
#include "kreco/vertices/kernels/mixture_tracks.hpp"
#include "kreco/vertices/kernels/track_line.hpp"
#include "kreco/vertices/parameters.hpp"

namespace kreco::vertices {

/// A vertex of the mixture.
struct Component {
  float z;
  float yield;   ///< the sum of its fractions of the tracks
  float weight;  ///< 1 / variance of z. Only the final one allows for tracks that several vertices claim
};

/// One team's mixture for one event.
class Mixture {
 public:
  TrackLine tracks;

  KRECO_INLINE Mixture(Arena& arena, int capacity)
      : tracks(arena, capacity),
        fit_(arena, capacity),
        stiffness_(arena.take<float>(capacity, sum_overrun)),
        per_total_(arena.take<float>(capacity, sum_overrun)),
        unexplained_(arena.take<float>(capacity, sum_overrun)),
        vertices_(arena.take<Component>(capacity)),
        spare_(arena.take<Component>(capacity)),
        windows_(arena.take<Window>(capacity)),
        first_(arena.take<float>(capacity + 1, sum_overrun)),
        second_(arena.take<float>(capacity, sum_overrun)),
        list_(arena.take<int>(capacity, lane_count)),
        offsets_(arena.take<int>(capacity)),
        pair_windows_(arena.take<Window>(capacity)),
        summer_(arena, capacity),
        block_totals_(arena.take<SumPair<float>>(capacity / sum_block + 1)) {}

  /// Gives every track a vertex's number, or for the background the number of vertices, which it returns.
  /// before_round() lets a caller look at the fit.
  template <class BeforeRound>
  KRECO_INLINE int label_tracks(const Team& team, const Parameters& parameters, const SortSpace& sort, int* labels,
                                const BeforeRound& before_round) {
    take_tracks(team, parameters.mixture_error_max, sort, labels);
    seed(team, parameters.mixture_error_max / 2);
    for (int round = 0; round < mixture::most_rounds && count_ > 0; ++round) {
      reach_ = parameters.mixture_reach * mixture::reach_in(round, mean_yield());
      before_round();
      const int before = count_;
      expect(team);
      refit(team, sort, round > 0);
      expect(team);
      prune(team, parameters);
      if (mixture::has_settled(round, before, count_)) break;
    }
    if (count_ > 0) {
      expect(team);
      refit(team, sort, true);
      expect(team);
      weigh_positions(team);
    }
    assign(team, parameters.mixture_share_min, labels);
    return count_;
  }

  [[nodiscard]] KRECO_INLINE int vertex_count() const { return count_; }

  [[nodiscard]] KRECO_INLINE float z_of(int vertex) const { return vertices_[vertex].z; }

  [[nodiscard]] KRECO_INLINE float certainty_of(int vertex) const { return vertices_[vertex].weight; }

  /// The tracks or pools that a step visits for this vertex.
  [[nodiscard]] KRECO_INLINE Window fitted_near(int vertex) const {
    return window_within(fit_.z, fit_.size, z_of(vertex), reach_);
  }

 private:
  /// The sums of terms(first, distance from z) over a window of the tracks.
  template <class Terms>
  [[nodiscard]] KRECO_INLINE auto sums_near(float z, Window window, const Terms& terms) const {
    const auto terms_at = [places = fit_.z, z, terms](int first) { return terms(first, load(places + first) - z); };
    return WindowSums<decltype(terms_at)>{window, terms_at};
  }

  /// A track that is split among vertices counts for less, and a vertex wider than its tracks' errors allow is less
  /// certain.
  KRECO_STEP void weigh_positions(const Team& team) {
    const auto sums_of = [&](int vertex) {
      return sums_near(
          z_of(vertex), windows_[vertex], [&, yield = vertices_[vertex].yield](int first, Floats distance) {
            const TrackShape shape(distance, load(stiffness_ + first));
            const Floats scale = yield * load(per_total_ + first);
            const Floats weight =
                scale * shape.pull * load(stiffness_ + first) * TrackShape::degrees * load(fit_.members + first);
            return Array<Floats, 2>{weight * (scale * shape.density), weight * square(distance)};
          });
    };
    summer_.sum_each(team, count_, sums_of, [&](int vertex, const Array<float, 2>& sums) {
      const auto [information, chi2] = sums;
      Component& own = vertices_[vertex];
      own.weight = max(information / max(1.0f, chi2 / max(own.yield - 1.0f, 1.0f)), 1.0f / square(reach_));
    });
  }

  [[nodiscard]] KRECO_INLINE float mean_yield() const { return total_yield_ / to_float(count_); }

  KRECO_INLINE void take_tracks(const Team& team, float error_max, const SortSpace& sort, int* labels) {
    fit_.take(team, tracks, error_max, list_);
    const int size = fit_.size;
    total_yield_ = to_float(size);
    if (size == 0) return;
    const float quartiles = fit_.z[size - 1 - size / 4] - fit_.z[size / 4];
    background_ = {mixture::first_background * total_yield_, fit_.z[size / 2],
                   max(square(quartiles / mixture::quartiles_per_width), mixture::least_width2)};
    variance_scale_ = 1.0f;
    if (fit_.is_crowded(team, error_max))
      fit_.pool(team, sort, {labels, list_, offsets_, stiffness_, per_total_, unexplained_});
    fit_.pad(team);
  }

  /// A vertex at each track that is the most precise within its own error.
  KRECO_STEP void seed(const Team& team, float error_max) {
    count_ = compact_packs(team, fit_.size, list_, [&](int first) {
      return fit_.is_best_nearby(first, load(fit_.weight + first) >= 1.0f / square(error_max));
    });
    if (count_ == 0) return;
    for_each(team, count_, [&](int vertex) { vertices_[vertex] = {fit_.z[list_[vertex]], mean_yield(), 0.0f}; });
  }

  /// Finds each vertex's window of a line, and calls body(first, vertex) for each pack of the line, with the first
  /// vertex whose window does not end before it.
  template <class Body>
  KRECO_INLINE void for_each_pack_along(const Team& team, const float* z, int size, const Body& body) const {
    find_windows(team, z, size, count_, [&](int vertex) { return z_of(vertex); }, reach_, windows_);
    int vertex = 0;
    for_each_pack(team, size, [&](int first) {
      const auto is_below = [&](int other) { return windows_[other].end <= first; };
      if (is_solo(team)) {
        while (vertex < count_ && is_below(vertex)) ++vertex;
      } else {
        vertex = partition_point(count_, is_below);
      }
      body(first, vertex);
    });
  }

  /// Calls visit(vertex, density) from `vertex` on, while within reach of the pack at `first`. The density is in units
  /// of each track's error, and 0 beyond the reach.
  template <class Visit>
  KRECO_INLINE void visit_vertices(const float* z, int first, int vertex, Floats stiffness, const Visit& visit) const {
    const Floats pack = load(z + first);
    for (; vertex < count_ && windows_[vertex].begin < first + lane_count; ++vertex) {
      const Floats distance = pack - vertices_[vertex].z;
      visit(vertex, where(abs(distance) <= reach_, vertices_[vertex].yield * TrackShape(distance, stiffness).density));
    }
  }

  /// The expectation step. A vertex's fraction of a track is then its yield, times the density, times per_total_.
  KRECO_STEP void expect(const Team& team) const {
    // In one loop, a host would wait for each pack's divisions in turn.
    float* const backgrounds = unexplained_;
    float* const totals = per_total_;
    for_each_pack(team, fit_.size, [&, background = background_, per_scale = 1.0f / variance_scale_](int first) {
      const Floats weight = load(fit_.weight + first) * per_scale;
      store(stiffness_ + first, weight * (1.0f / TrackShape::degrees));
      store(backgrounds + first,
            max(background.yield * background.shape(load(fit_.z + first)) / sqrt(weight), mixture::least_density));
    });
    for_each_pack_along(team, fit_.z, fit_.size, [&](int first, int lowest) {
      Floats total = load(backgrounds + first);
      visit_vertices(fit_.z, first, lowest, load(stiffness_ + first), [&](int, Floats density) { total += density; });
      store(totals + first, total);
    });
    for_each_pack(team, fit_.size, [&](int first) {
      const Floats total = load(totals + first);
      store(per_total_ + first, 1.0f / total);
      store(unexplained_ + first, load(backgrounds + first) / total * load(fit_.members + first));
    });
  }

  /// The maximisation step.
  KRECO_STEP void refit(const Team& team, const SortSpace& sort, bool with_scale) {
    float* const chi2s = first_;
    float* const ndofs = second_;
    const auto sums_of = [&](int vertex) {
      return sums_near(z_of(vertex), windows_[vertex], [&](int first, Floats distance) {
        const TrackShape shape(distance, load(stiffness_ + first));
        const Floats scale = load(per_total_ + first) * load(fit_.members + first);
        const Floats pull = shape.pull * (scale * load(stiffness_ + first));
        return Array<Floats, 4>{shape.density * scale, pull, pull * distance, pull * distance * distance};
      });
    };
    summer_.sum_each(team, count_, sums_of, [&](int vertex, const Array<float, 4>& sums) {
      const auto [fractions, pulls, moment, squares] = sums;
      const Component old = vertices_[vertex];
      const float to_weight = old.yield * TrackShape::degrees;
      const float yield = old.yield * fractions;
      spare_[vertex] = {pulls > 0.0f ? old.z + moment / pulls : old.z, yield,
                        max(to_weight * pulls, 1.0f / square(reach_))};
      chi2s[vertex] = to_weight * squares;
      ndofs[vertex] = max(yield - 1.0f, 0.0f);
    });
    Kokkos::kokkos_swap(vertices_, spare_);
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
      return load(unexplained_ + first) * old.closeness(load(fit_.z + first)) * (8.0f / 7.0f);
    };
    const auto [yield, weight] = fixed_sum(team, block_totals_, 0, fit_.size, [&](int first, Mask) {
      return SumPair<Floats>{load(unexplained_ + first), weight_at(first)};
    });
    const auto [moment, squares] = fixed_sum(team, block_totals_, 0, fit_.size, [&](int first, Mask) {
      const Floats distance = load(fit_.z + first) - old.centre;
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

  /// The log of the prior odds of a further vertex at z, within the error that `weight` gives. They are low where
  /// vertices are few and large, as with heavy ions.
  [[nodiscard]] KRECO_INLINE float log_prior(float z, float weight) const {
    const float expected = to_float(count_) * background_.shape(z) * sqrt(2 * std::numbers::pi_v<float> / weight);
    return log(max(expected * mixture::usual_yield / mean_yield(), mixture::least_density));
  }

  /// The change of the log-likelihood if the density near z grew by change(first, distance), at the same total yield.
  template <class Change>
  [[nodiscard]] KRECO_INLINE auto gain_from(float z, Window window, const Change& change) const {
    return sums_near(z, window, [&, change](int first, Floats distance) {
      const Floats ratio = max(fma(change(first, distance), load(per_total_ + first), 1.0f), mixture::least_ratio);
      return Array<Floats, 1>{log(ratio) * load(fit_.members + first)};
    });
  }

  /// Fills in each vertex's log odds of existing, less `least`. One that may still merge is not put in doubt.
  KRECO_STEP void odds_of_existing(const Team& team, float least, const float* apart, float* odds) const {
    const float certain_yield = max(mixture::certain_yield, mean_yield() / 2);
    for_each(team, count_, [&](int vertex) { odds[vertex] = vertices_[vertex].yield - mixture::least_yield; });
    const int doubtful = compact(team, count_, list_, [&](int vertex) {
      const float by_yield = min(odds[vertex], certain_yield - vertices_[vertex].yield);
      return min(by_yield, min(apart[vertex], apart[vertex + 1])) >= 0.0f;
    });
    const auto gain_without = [&](int k) {
      const int vertex = list_[k];
      return gain_from(z_of(vertex), windows_[vertex],
                       [&, yield = vertices_[vertex].yield](int first, Floats distance) {
                         return -yield * TrackShape(distance, load(stiffness_ + first)).density;
                       });
    };
    summer_.sum_each(team, doubtful, gain_without, [&](int k, const Array<float, 1>& gain) {
      const Component& own = vertices_[list_[k]];
      odds[list_[k]] = log_prior(own.z, own.weight) - gain[0] - own.yield - least;
    });
  }

  [[nodiscard]] KRECO_INLINE bool may_be_one(const Component& a, const Component& b) const {
    const float track_variances = a.yield / a.weight + b.yield / b.weight;
    return square(b.z - a.z) <= min(mixture::resolved_chi2 * track_variances, square(reach_));
  }

  /// Fills in each vertex's log odds of being apart from the next, less `least`.
  KRECO_STEP void odds_of_being_two(const Team& team, float least, float* odds) const {
    for_each(team, count_ - 1, [&](int vertex) { odds[vertex] = infinity; });
    const int pairs = compact(team, count_ - 1, list_,
                              [&](int vertex) { return may_be_one(vertices_[vertex], vertices_[vertex + 1]); });
    Component* const as_one = spare_;
    for_each(team, pairs, [&](int k) { as_one[k] = merged(vertices_[list_[k]], vertices_[list_[k] + 1]); });
    find_windows(team, fit_.z, fit_.size, pairs, [&](int k) { return as_one[k].z; }, reach_, pair_windows_);
    const auto gain_as_one = [&](int k) {
      const Component a = vertices_[list_[k]];
      const Component b = vertices_[list_[k] + 1];
      return gain_from(as_one[k].z, pair_windows_[k], [&, a, b, both = as_one[k]](int first, Floats distance) {
        const auto density = [&](const Component& one) {
          return one.yield * TrackShape(distance + (both.z - one.z), load(stiffness_ + first)).density;
        };
        return density(both) - density(a) - density(b);
      });
    };
    summer_.sum_each(team, pairs, gain_as_one, [&](int k, const Array<float, 1>& gain) {
      const Component& a = vertices_[list_[k]];
      const Component& b = vertices_[list_[k] + 1];
      odds[list_[k]] = log_prior(b.z, a.weight * (b.weight / as_one[k].weight)) - gain[0] -
                       mixture::gain_by_misjudged_errors(as_one[k].yield) - least;
    });
  }

  /// Merges each unresolved pair whose odds are lower than those of the pairs beside it. Drops the unlikely vertices,
  /// unless they may still merge.
  KRECO_STEP void prune(const Team& team, const Parameters& parameters) {
    float* const apart = first_;  // log odds of being apart from the vertex before; negative if unresolved
    float* const existing = second_;
    for_each(team, 1, [&](int) { apart[0] = apart[count_] = infinity; });
    odds_of_being_two(team, parameters.mixture_merge_odds, apart + 1);
    odds_of_existing(team, parameters.mixture_drop_odds, apart, existing);
    const auto absorbs_previous = [&](int vertex) {
      return apart[vertex] < 0.0f && apart[vertex] < apart[vertex - 1] && apart[vertex] <= apart[vertex + 1];
    };
    const int kept = compact(team, count_, list_, [&](int vertex) {
      return absorbs_previous(vertex) || (!absorbs_previous(vertex + 1) && existing[vertex] >= 0.0f);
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
  KRECO_STEP void assign(const Team& team, float least_fraction, int* labels) const {
    for_each_pack_along(team, tracks.z, tracks.size, [&](int first, int lowest) {
      const Floats variance = load(tracks.variance + first) * variance_scale_;
      Floats best = background_.yield * background_.shape(load(tracks.z + first)) * sqrt(variance);
      Floats total = 0.0f;
      Ints label = count_;
      visit_vertices(tracks.z, first, lowest, 1.0f / (variance * TrackShape::degrees), [&](int vertex, Floats density) {
        label = select(density > best, Ints(vertex), label);
        best = max(best, density);
        total += density;
      });
      store(labels + first, select(best >= least_fraction * total, label, Ints(count_)));
    });
  }

  // By track of the fit.
  FitTracks fit_;
  float* stiffness_;
  float* per_total_;    ///< 1 / the sum of all densities
  float* unexplained_;  ///< the background's fraction, times the members

  // By vertex, in order of z.
  Component* vertices_;
  Component* spare_;
  Window* windows_;  ///< the tracks within reach, as of the last expectation
  float* first_;     ///< temporary, as are the next four
  float* second_;
  int* list_;
  int* offsets_;
  Window* pair_windows_;
  WindowSummer summer_;
  SumPair<float>* block_totals_;
  int count_ = 0;

  // Every thread of the team holds the same values.
  float total_yield_ = 0.0f;
  float reach_ = 0.0f;
  float variance_scale_ = 1.0f;
  Background background_{1.0f, 0.0f, 1.0f};
};

}  // namespace kreco::vertices
