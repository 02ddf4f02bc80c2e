#pragma once

// The conditions as kernels read them.

#include "kreco/core/teams/id_index.hpp"
#include "kreco/pixels/kernels/gain_table.hpp"
#include "kreco/pixels/kernels/keys.hpp"
#include "kreco/pixels/parameters.hpp"

namespace kreco::pixels {

/// What the clustering needs of a module. One cache line.
struct alignas(64) Readout {
  int rows;
  int columns;
  Response response;
  float kink;
  float extra_slope;  ///< `kink_slope` - 1
  float charge_scale;
  float charge_offset;
  float pixel_charge_min;
  int cluster_charge_min;
  int first_row_strip;
  GainIndex gains;

  [[nodiscard]] KRECO_INLINE int first_column_strip() const { return first_row_strip + rows; }
};

/// Edges are whole numbers of these steps, from the middle of the sensor.
inline constexpr int steps_per_pitch = 512;

/// One row, or one column, of a sensor.
template <class Real, class Int>
struct alignas(16) alignas(Real) StripOf {
  Int lower_edge;
  Int upper_edge;
  Real edge_variance;    ///< of a cluster that reaches it: negative unless it is outermost, and 0 if not used
  Real single_variance;  ///< of a cluster that lies in it alone
};

/// One axis of a module.
template <class Real, class Int>
struct ModuleAxisOf {
  Array<Real, 3> direction;
  Real step;  ///< the pitch over `steps_per_pitch`
  Real lorentz;
  Real origin;  ///< where particles come from, measured from the module's centre
};

template <class Real, class Int>
struct alignas(16) alignas(Real) PlacementOf {
  ModuleAxisOf<Real, Int> u;
  ModuleAxisOf<Real, Int> v;
  Array<Real, 3> centre;
  Real thickness_over_distance;  ///< the distance is the origin's from the module's plane
};

using Strip = StripOf<float, int>;
using Placement = PlacementOf<float, int>;

/// A module's rank is its place by rising id.
struct Detector {
  KeyLayout keys;
  IdIndex ranks;
  View<const Readout*> readouts;  ///< by rank, and a last one without pixels for unknown modules
  View<const std::uint32_t*> ids;
  View<const Placement*> placements;
  View<const Strip*> strips;     ///< of each sensor: its rows, and then its columns
  View<const float*> variances;  ///< beside `strips`: an axis's n-th is for a cluster of size n + 1
  GainTable gains;

  [[nodiscard]] KRECO_INLINE int rank_of(int module) const {
    const int rank = ranks.find(static_cast<std::uint32_t>(module));
    return rank == IdIndex::absent ? placements.extent_int(0) : rank;
  }
};

/// That of the module with this id. It fences `exec`.
Readout read_back_readout(const Exec& exec, const Detector& detector, int id);

/// Takes conditions and parameters that have passed check().
Detector make_detector(const Conditions& conditions, const Parameters& parameters);

}  // namespace kreco::pixels
