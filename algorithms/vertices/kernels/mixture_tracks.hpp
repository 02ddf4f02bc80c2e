#pragma once

// The tracks that the mixture is fitted to.
//
// The more tracks a collision has, the more of them stray far enough to seed a vertex, and each seed sums over all the
// others. But tracks of nearly equal error and z are interchangeable, so a crowded event pools them. How many
// pools a collision fills depends mostly on its width, and little on its tracks.

#include "kreco/core/math/segmented_sort.hpp"
#include "kreco/vertices/kernels/mixture_constants.hpp"
#include "kreco/vertices/kernels/mixture_sums.hpp"
#include "kreco/vertices/kernels/track_line.hpp"
#include "kreco/vertices/parameters.hpp"

namespace kreco::vertices {

/// Arrays that pooling borrows. Each has an entry a track, and the first two a pack's margin.
struct PoolSpace {
  int* list;
  int* order;
  int* offsets;
  float* z;
  float* weight;
  float* members;
};

/// Tracks, or pools of them, in order of z.
struct FitTracks {
  float* z;
  float* weight;   ///< of one member
  float* members;  ///< how many tracks it stands for
  int size = 0;

  KRECO_INLINE FitTracks(Arena& arena, int capacity)
      : z(arena.take<float>(capacity, max(TrackLine::margin, sum_overrun))),
        weight(arena.take<float>(capacity, sum_overrun)),
        members(arena.take<float>(capacity, sum_overrun)) {}

  /// Leaves out the imprecise tracks, which say little and would need a long reach.
  KRECO_INLINE void take(const Team& team, const TrackLine& all, float error_max, int* list) {
    const auto is_precise = [&](int first) { return load(all.variance + first) <= square(error_max); };
    size = compact_columns(team, all.size, list, is_precise, KeptColumn<float>{all.z, z},
                           KeptColumn<float>{all.variance, weight});
    for_each(team, size, [&](int k) {
      weight[k] = 1.0f / weight[k];
      members[k] = 1.0f;
    });
  }

  /// Whether a crowd of tracks lies within this length.
  [[nodiscard]] KRECO_INLINE bool is_crowded(const Team& team, float length) const {
    const int starts = size - mixture::crowd + 1;
    return starts > 0 && for_each_any(team, divide_up(starts, lane_count), [&](int pack) {
             const int first = pack * lane_count;
             return any(load(z + first + mixture::crowd - 1) - load(z + first) <= length &&
                        lane_numbers() < starts - first);
           });
  }

  /// Replaces the tracks of each class of error and cell of z by their mean. There is a crowd of tracks at least.
  KRECO_STEP void pool(const Team& team, const SortSpace& sort, const PoolSpace& space) {
    order_by_class(team, sort, space);
    const int* const order = space.order;
    float* const cells = members;
    for_each(team, size, [&](int track) { cells[track] = cell_of(track); });
    int* const starts = space.list;
    const int pools = compact(team, size, starts, [&](int k) {
      return k % mixture::largest_pool == 0 || cells[order[k]] != cells[order[k - 1]] ||
             class_of(order[k]) != class_of(order[k - 1]);
    });
    for_each(team, pools, [&](int pool) {
      average(order, {starts[pool], pool + 1 < pools ? starts[pool + 1] : size}, space, pool);
    });

    size = pools;
    sort_by_value(team, space.z, pools, sort, space.order, [](int a, int b) { return a < b; });
    for_each(team, pools, [&](int place) {
      z[place] = space.z[order[place]];
      weight[place] = space.weight[order[place]];
      members[place] = space.members[order[place]];
    });
  }

  /// Puts tracks at infinity beyond both ends, as on a TrackLine.
  KRECO_INLINE void pad(const Team& team) const {
    for_each(team, TrackLine::margin, [&](int k) {
      z[-1 - k] = -infinity;
      z[size + k] = infinity;
    });
  }

  /// Which of the wanted tracks of the pack at `first` are the most precise within their own error.
  [[nodiscard]] KRECO_INLINE Mask is_best_nearby(int first, Mask wanted) const {
    const Floats own_z = load(z + first);
    const Floats own_weight = load(weight + first);
    const auto lots_at = [](int place) {  // as ints of the same order
      return gather([=](int lane) { return static_cast<int>(mixture::lot_of(place + lane) ^ 1U << 31); });
    };
    const auto try_pack = [&](int other) {
      const Mask near = square(load(z + other) - own_z) * own_weight < 1.0f;
      Mask wins = load(weight + other) > own_weight;
      if (const Mask ties = load(weight + other) == own_weight; any(ties)) {
        wins = wins || (ties && lots_at(other) < lots_at(first));
      }
      wanted = wanted && !(near && wins);
      return near;
    };
    // Both ways at once, so that the nearest better track ends the search.
    for (int step = 1;; ++step) {
      const Mask near_before = try_pack(max(first - step, -lane_count));
      const Mask near_after = try_pack(min(first + step, size));
      if (!any(wanted && (near_before || near_after))) return wanted;
    }
  }

 private:
  /// A float's exponent and first binary digit make two classes for each doubling of the weight.
  static constexpr int class_shift = 22;

  [[nodiscard]] KRECO_INLINE int class_of(int track) const { return bits_of(weight[track]) >> class_shift; }

  [[nodiscard]] KRECO_INLINE float cell_of(int track) const {
    const float least_weight = from_bits(class_of(track) << class_shift);
    return Kokkos::floor(z[track] * (sqrt(least_weight) * mixture::cells_per_error));
  }

  KRECO_INLINE void order_by_class(const Team& team, const SortSpace& sort, const PoolSpace& space) const {
    // The selection's bounds on the errors leave 121 classes.
    constexpr int classes = 128;
    static_assert(classes + 2 <= mixture::crowd, "the offsets borrow an array of the tracks");
    const int lowest = bits_of(1.0f / square(largest_z_error)) >> class_shift;
    for_each(team, size, [&](int track) { space.list[track] = class_of(track) - lowest; });
    group_by_label(team, space.list, size, classes, sort, space.offsets, space.order);
  }

  /// The pool keeps the sums of the weights and of the weighted z. Summing differences from the first track avoids
  /// rounding, so equal errors stay equal.
  KRECO_INLINE void average(const int* order, Window run, const PoolSpace& space, int pool) const {
    const int head = order[run.begin];
    float extra_weight = 0.0f;
    float moment = 0.0f;
    for (int k = run.begin + 1; k < run.end; ++k) {
      extra_weight += weight[order[k]] - weight[head];
      moment += weight[order[k]] * (z[order[k]] - z[head]);
    }
    const float count = to_float(run.end - run.begin);
    const float mean_weight = weight[head] + extra_weight / count;
    space.z[pool] = z[head] + moment / (count * mean_weight);
    space.weight[pool] = mean_weight;
    space.members[pool] = count;
  }
};

}  // namespace kreco::vertices
