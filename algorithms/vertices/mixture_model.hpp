#pragma once

// The shapes of the mixture, for a float or for Floats. docs/mixture.md explains the model.

#include "kreco/core/fixed_sum.hpp"
#include "kreco/core/vector_math.hpp"
#include "kreco/vertices/mixture_constants.hpp"

namespace kreco::vertices {

/// A track's density about a vertex, in units of its error: a Student's t of 31 degrees of freedom for the core and a
/// Cauchy for the tails. Both are powers of one quotient, so there is no exponential to take.
struct TrackShape {
  static constexpr float degrees = 31.0f;

  Floats density;
  Floats pull;  ///< minus the density's slope, over the distance in errors

  /// `stiffness` is the track's weight over `degrees`.
  KRECO_INLINE TrackShape(Floats distance, Floats stiffness) {
    constexpr float core_height = (1 - mixture::tail_share) * 0.395738f;
    constexpr float tail_height = mixture::tail_share * 0.0571702f;
    constexpr float negligible = 0.02f;  // its 16th power is still a normal number
    const Floats u = 1.0f / fma(distance * distance, stiffness, 1.0f);
    const Floats core = square(square(square(square(max(u, negligible)))));
    density = fma(core, core_height, u * tail_height);
    pull = u * fma(core, core_height * (degrees + 1) / degrees, u * (tail_height * 2 / degrees));
  }
};

/// The tracks that belong to no vertex: a Student's t of 7 degrees of freedom. Vertices are expected in this shape too.
struct Background {
  float yield;
  float centre;
  float width2;

  template <class Real>
  [[nodiscard]] KRECO_INLINE Real closeness(Real z) const {
    return 1.0f / fma(square(z - centre), 1.0f / (7.0f * width2), 1.0f);
  }

  template <class Real>
  [[nodiscard]] KRECO_INLINE Real shape(Real z) const {
    return square(square(closeness(z))) * (0.384991f / sqrt(width2));
  }
};

/// Any number of short sums over [begin, end), in an order that ignores the lane width. terms(first) gives an Array of
/// Floats.
template <class Terms>
KRECO_INLINE auto short_sums(int begin, int end, const Terms& terms) {
  constexpr int count = decltype(terms(0))::size();
  constexpr int packs = sum_overrun / lane_count;
  Array<Array<Floats, packs>, count> slots{};
  for (int base = begin; base < end; base += sum_overrun) {
    KRECO_UNROLL
    for (int pack = 0; pack < packs; ++pack) {
      const int first = base + pack * lane_count;
      if (first >= end) continue;
      const auto values = terms(first);
      const Mask inside = lane_numbers() < end - first;
      KRECO_UNROLL
      for (int sum = 0; sum < count; ++sum) slots[sum][pack] += where(inside, values[sum]);
    }
  }
  Array<float, count> totals;
  KRECO_UNROLL
  for (int sum = 0; sum < count; ++sum) totals[sum] = fold_packs(slots[sum]);
  return totals;
}

/// The first of `count` places at which is_before(place) fails. It has no branch to mispredict.
template <class IsBefore>
KRECO_INLINE int partition_point(int count, const IsBefore& is_before) {
  if (count == 0) return 0;
  int first = 0;
  for (; count > 1; count -= count / 2) first += is_before(first + count / 2 - 1) ? count / 2 : 0;
  return first + static_cast<int>(is_before(first));
}

}  // namespace kreco::vertices
