#pragma once

// The factors T by which a charge depends on the track's angles, the drift and the cluster's place on the pads.
//
// A correction takes a pack of clusters in two calls: locate() finds its coefficients, and factors() evaluates them
// while it prefetches those of an upcoming pack.

#include "kreco/core/polynomials/cell_lanes.hpp"
#include "kreco/dedx/kernels/steps.hpp"

namespace kreco::dedx {

using TopologyPoint = Array<Floats, topology_dim>;

struct Crossing {
  ByCharge<TopologyPoint> x;  ///< |z|, |dz/dx|, |snp|, then threshold and charge, or offset on the pad and in time
  Floats cos2;                ///< of the azimuth
  Ints region;
  ByCharge<Floats> scale;
};

/// Topology::path_length and Topology::none.
struct PathLength {
  using Located = Floats;

  bool is_used;

  KRECO_INLINE void locate(const Crossing& crossing, Located& length) const {
    length = is_used ? sqrt(square(crossing.x[0][1]) + 1.0f / crossing.cos2) : Floats(1.0f);
  }
  KRECO_INLINE static ByCharge<Floats> factors(const Located& length, const Located& /*upcoming*/) {
    return {length, length};
  }
};

/// Polynomials of a compiled shape, on one grid for all regions: a whole pack is evaluated at once.
template <class Form>
class SharedGrid {
 public:
  struct Located {
    ByCharge<TopologyPoint> x;
    ByCharge<Floats> scale;
    ByCharge<PerLane<int>> cells;
  };

  SharedGrid(const polynomials::PolynomialSet<float>& set, const std::array<polynomials::Grid, 2>& grids) {
    for (int q = 0; q < 2; ++q) {
      coefficients_[q] = set[q * region_count].coefficients;
      region_stride_[q] = polynomials::cell_count(grids[q]) * Form::terms;
      std::vector axes = polynomials::make_axes<float>(grids[q], Form::terms);
      axes.resize(topology_dim, everywhere);
      for (int number = 0; const auto& axis : axes) {
        axes_[q][number++] = {axis.low, axis.high, axis.cells_per_unit, axis.last_cell, axis.stride};
      }
    }
  }

  KRECO_INLINE void locate(const Crossing& crossing, Located& located) const {
    KRECO_UNROLL
    for (int q = 0; q < 2; ++q) {
      Ints cells = crossing.region * region_stride_[q];
      KRECO_UNROLL
      for (int axis = 0; axis < topology_dim; ++axis) {
        located.x[q][axis] = axes_[q][axis].clamp(crossing.x[q][axis]);
        cells = cells + axes_[q][axis].offset(located.x[q][axis]);
      }
      located.scale[q] = crossing.scale[q];
      store(located.cells[q].data(), cells);
    }
  }

  [[nodiscard]] KRECO_INLINE ByCharge<Floats> factors(const Located& located, const Located& upcoming) const {
    const auto factor = [&](int q) {
      return located.scale[q] *
             evaluate(coefficients_[q], located.cells[q].data(), upcoming.cells[q].data(), located.x[q]);
    };
    return {factor(0), factor(1)};
  }

 private:
  /// The axis of a polynomial that has no grid.
  static constexpr polynomials::Axis<float> everywhere{-infinity, infinity, 0.0f, 0.0f, 0};

  /// Prefetches a line of the upcoming cells with each coefficient. Asking for all at once would stall the arithmetic.
  struct Prefetching {
    static constexpr int lines = divide_up(Form::terms, floats_per_cache_line);

    polynomials::CellLanes<float, Form> present;
    const int* upcoming;

    KRECO_INLINE Floats operator[](int k) const {
      KRECO_UNROLL
      for (int n = k * lines * lane_count / Form::terms; n < (k + 1) * lines * lane_count / Form::terms; ++n) {
        prefetch(present.coefficients + upcoming[n / lines] + n % lines * floats_per_cache_line);
      }
      return present[k];
    }
  };

  KRECO_STEP static Floats evaluate(const float* coefficients, const int* cells, [[maybe_unused]] const int* upcoming,
                                    const TopologyPoint& x) {
    if constexpr (lane_count == 1 && Form::terms % 4 == 0) {
      // All polynomials have this shape, so every cell begins at a multiple of 16 bytes.
      return Form()(LaneRows<Form::terms>([&](int lane) { return coefficients + cells[lane]; }).fetch(), x);
    } else {
      return Form()(Prefetching{{coefficients, cells}, upcoming}, x);
    }
  }

  ByCharge<const float*> coefficients_{};
  ByCharge<int> region_stride_{};
  ByCharge<Array<polynomials::Axis<Floats, Ints>, topology_dim>> axes_{};
};

/// Any polynomials, a cluster at a time. In single precision the bits are those of SharedGrid.
template <class Real>
struct OwnGrids {
  using Located = Crossing;

  const polynomials::Polynomial<Real>* by_id;

  KRECO_INLINE static void locate(const Crossing& crossing, Located& located) { located = crossing; }

  [[nodiscard]] KRECO_INLINE ByCharge<Floats> factors(const Located& crossing, const Located& /*upcoming*/) const {
    const PerLane<int> region = unpack(crossing.region);
    ByCharge<Floats> result;
    for (int q = 0; q < 2; ++q) {
      PerLane<float> values;
      for (int lane = 0; lane < lane_count; ++lane) {
        values[lane] = evaluate(by_id[q * region_count + region[lane]], crossing.x[q], lane);
      }
      result[q] = load(values.data());
    }
    return result;
  }

  KRECO_STEP static float evaluate(const polynomials::Polynomial<Real>& polynomial, const TopologyPoint& x, int lane) {
    Array<Real, topology_dim> point;
    for (int axis = 0; axis < topology_dim; ++axis) point[axis] = static_cast<Real>(lane_of(x[axis], lane));
    if constexpr (std::is_same_v<Real, float>) {
      return polynomial(point.data());
    } else {
      return static_cast<float>(polynomial(polynomial.walk, point.data()));
    }
  }
};

}  // namespace kreco::dedx
