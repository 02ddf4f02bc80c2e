#pragma once

// The sums over each cluster's pixels. They are integers, so their order does not matter.

#include "kreco/pixels/kernels/steps.hpp"

namespace kreco::pixels {

/// A tile's pixels by rising key, with their clusters.
struct LabelledPixels {
  int count;
  bool has_repeats;
  const int* keys;
  const int* labels;
  const int* order;    ///< into `charges`
  const int* charges;  ///< in the order of the runs
};

/// A cluster's bounding box as four maxima that start at 0: of its rows' complement, its rows, its columns' complement
/// and its columns. They keep their bits' places in the key, and a column includes its module's slot.
struct BoundsCode {
  int rows;     ///< the bits of a key's row
  int columns;  ///< and the others

  KRECO_INLINE explicit BoundsCode(const KeyLayout& layout)
      : rows(layout.stride() - 1), columns(Kokkos::Experimental::finite_max_v<int> ^ rows) {}

  [[nodiscard]] KRECO_INLINE Array<int, 4> of(int key) const {
    return {~key & rows, key & rows, ~key & columns, key & columns};
  }
};

/// For any team, estimator and cluster: one pass for the bounds, and another for the moments.
class TeamSums {
 public:
  KRECO_INLINE TeamSums(const Team& team, const Detector& detector, int first_rank, ClusterSums* sums)
      : team_(team), detector_(detector), first_rank_(first_rank), sums_(sums) {}

  KRECO_STEP void operator()(const LabelledPixels& pixels, int clusters, Estimator estimator) const {
    const BoundsCode code(detector_.keys);
    const bool is_alone = is_solo(team_);
    for_each(team_, clusters, [&](int cluster) { sums_[cluster] = {}; });
    for_each(team_, pixels.count, [&](int pixel) {
      const Array<int, 4> own = code.of(pixels.keys[pixel]);
      Array<int, 4>& bounds = sums_[pixels.labels[pixel]].bounds;
      KRECO_UNROLL
      for (int k = 0; k < 4; ++k) raise(is_alone, bounds[k], own[k]);
    });
    for_each(team_, pixels.count, [&](int pixel) {
      ClusterSums& sums = sums_[pixels.labels[pixel]];
      const std::int64_t charge = pixels.charges[pixels.order[pixel]];
      const int key = pixels.keys[pixel];
      const Moments<int> factors = estimator == Estimator::generic ? ends(code.of(key), sums.bounds) : middles(key);
      add(is_alone, sums.charge, charge);
      KRECO_UNROLL
      for (int k = 0; k < 4; ++k) add(is_alone, sums.moments[k], charge * factors[k]);
    });
  }

 private:
  KRECO_INLINE static void raise(bool is_alone, int& number, int bound) {
    if (is_alone) {
      number = max(number, bound);
    } else {
      Kokkos::atomic_max(&number, bound);
    }
  }

  KRECO_INLINE static void add(bool is_alone, std::int64_t& sum, std::int64_t term) {
    if (is_alone) {
      sum += term;
    } else if (term != 0) {
      Kokkos::atomic_add(&sum, term);
    }
  }

  KRECO_INLINE static Moments<int> ends(const Array<int, 4>& own, const Array<int, 4>& bounds) {
    const auto is_at = [&](int k) { return static_cast<int>(own[k] == bounds[k]); };
    return {is_at(0), is_at(1), is_at(2), is_at(3)};
  }

  [[nodiscard]] KRECO_INLINE Moments<int> middles(int key) const {
    const KeyLayout& layout = detector_.keys;
    const Readout& module = detector_.readouts(first_rank_ + layout.slot(key));
    const Strip& row = detector_.strips(module.first_row_strip + layout.row(key));
    const Strip& column = detector_.strips(module.first_column_strip() + layout.column(key));
    const int u = row.lower_edge + row.upper_edge;
    const int v = column.lower_edge + column.upper_edge;
    const int low_bits = KeyLayout::ones(centroid_split);
    return {u >> centroid_split, u & low_bits, v >> centroid_split, v & low_bits};
  }

  const Team& team_;
  const Detector& detector_;
  int first_rank_;
  ClusterSums* sums_;
};

KRECO_INLINE Cluster finish(const ClusterSums& sums, const KeyLayout& layout, const Readout& module, int rank) {
  const auto moment = [&](int k) { return static_cast<float>(sums.moments[k]); };
  const Array<int, 4> box{layout.row(~sums.bounds[0]), layout.row(sums.bounds[1]), layout.column(~sums.bounds[2]),
                          layout.column(sums.bounds[3])};
  const int u = module.first_row_strip;
  const int v = module.first_column_strip();
  return {{moment(0), moment(1), moment(2), moment(3)},
          {u + box[0], u + box[1], v + box[2], v + box[3]},
          {u + box[1] - box[0], v + box[3] - box[2]},
          static_cast<float>(sums.charge),
          rank};
}

#ifdef KRECO_VECTOR_LANES

/// The generic estimator's sums in one pass of one thread, with the four bounds in one register and the charges at
/// them in another. A charge restarts where its bound rises.
struct QuickSums {
  using Four = int __attribute__((vector_size(16)));

  Four bounds;
  Four moments;
  std::int64_t charge;

  /// The charges of as many rows as a strip can have pixels do not overflow an int.
  static bool can_hold(const LabelledPixels& pixels) {
    return !pixels.has_repeats || pixels.count <= most_pixels_per_axis;
  }

  KRECO_STEP static void fill(QuickSums* sums, int clusters, const LabelledPixels pixels, const BoundsCode code) {
    std::fill_n(sums, clusters, QuickSums{});
    const Four fields{code.rows, code.rows, code.columns, code.columns};
    const Four flips{code.rows, 0, code.columns, 0};
    const auto add = [&](int pixel) {
      QuickSums& sum = sums[pixels.labels[pixel]];
      const int charge = pixels.charges[pixels.order[pixel]];
      const Four own = (pixels.keys[pixel] & fields) ^ flips;
      const Four bounds = sum.bounds;
      sum.moments = (sum.moments & ~(own > bounds)) + (charge & ~(bounds > own));
      sum.bounds = own > bounds ? own : bounds;
      sum.charge += charge;
    };
    // Successive pixels mostly wait for each other's cluster, so four distant ones take turns.
    const int quarter = pixels.count / 4;
    for (int pixel = 0; pixel < quarter; ++pixel) {
      KRECO_UNROLL
      for (int k = 0; k < 4; ++k) add(pixel + k * quarter);
    }
    for (int pixel = 4 * quarter; pixel < pixels.count; ++pixel) add(pixel);
  }
};

KRECO_INLINE Cluster finish(const QuickSums& sums, const KeyLayout& layout, const Readout& module, int rank) {
  using Four = QuickSums::Four;
  const auto moment = [&](int k) { return to_float(sums.moments[k]); };
  const auto by_axis = [](int u, int v) { return Four{u, u, v, v}; };
  const Four fields = by_axis(KeyLayout::ones(layout.row_bits), KeyLayout::ones(layout.pixel_bits));
  const Four box = ((sums.bounds ^ Four{-1, 0, -1, 0}) & fields) >> by_axis(0, layout.row_bits);
  const Four strips = box + by_axis(module.first_row_strip, module.first_column_strip());
  const Four variances = Four{strips[1], strips[3], strips[1], strips[3]} - Four{box[0], box[2], box[0], box[2]};
  Cluster cluster{{moment(0), moment(1), moment(2), moment(3)}, {}, {}, static_cast<float>(sums.charge), rank};
  __builtin_memcpy(cluster.strips.data(), &strips, sizeof cluster.strips);
  __builtin_memcpy(cluster.variances.data(), &variances, sizeof cluster.variances);
  return cluster;
}

#endif

}  // namespace kreco::pixels
