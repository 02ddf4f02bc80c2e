#pragma once

// The conditions as the kernels read them. Each record is a row of floats, for LaneRows to transpose.

#include "kreco/core/polynomials/polynomial.hpp"
#include "kreco/dedx/conditions.hpp"

namespace kreco::dedx {

/// A pad row's record has two halves of four floats, which different steps read.
namespace row_entry {
enum : std::uint8_t { first_pad = 0, last_pad = 1, second_half = 4, size = 8 };
enum : std::uint8_t { tgl_limit, region, scale_tot, scale_max };
}  // namespace row_entry

/// The gains are clamped, and a dead pad has a residual gain of 0.
namespace pad_entry {
enum : std::uint8_t { gain, residual_gain, threshold, size };
}

/// Records in a cache line. They leave room for the fourth float that is read with the last.
inline constexpr int pads_per_line = 5;

/// Where the record of a pad_number begins.
KRECO_INLINE int pad_record(int number) { return number * pad_entry::size + number / pads_per_line; }

#ifdef KRECO_VECTOR_LANES
KRECO_INLINE Ints pad_record(Ints number) {
  return number * int{pad_entry::size} + to_int((to_float(number) + 0.5f) * (1.0f / pads_per_line));
}
#endif

namespace stack_entry {
enum : std::uint8_t { tot = 0, max = 8, size = 16 };
}

struct Calibration {
  View<const float*> rows;
  View<const float*> pads;    ///< see pad_record()
  bool has_pad_map;           ///< if not, one record serves all pads
  View<const float*> stacks;  ///< by sector, then stack
  polynomials::PolynomialSet<float> topology;
  polynomials::PolynomialSet<double>
      precise_topology;  ///< in place of `topology`, where single precision is too coarse
  /// The grids of q_tot and of q_max, if the regions agree on them and all polynomials on one shape.
  std::optional<std::array<polynomials::Grid, 2>> shared_grids;
};

/// The arguments have passed their checks.
Calibration make_calibration(const Conditions& conditions, const Parameters& parameters);

}  // namespace kreco::dedx
