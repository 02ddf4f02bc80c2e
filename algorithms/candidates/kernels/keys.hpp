#pragma once

// The cuts on doublets that reject most, loosened a little and made quick.
//
// Each can be put as two conditions of one form: some number of the outer hit, plus a slack, is no less than the same
// number of the inner hit. A key holds both numbers, as integers, in the halves of an int. One subtraction of keys then
// tests a cut, which has failed if either half is negative.

#include "kreco/candidates/kernels/azimuth.hpp"
#include "kreco/candidates/kernels/steps.hpp"
#include "kreco/core/math/lane_bits.hpp"

namespace kreco::candidates {

template <class Integer>
KRECO_INLINE Integer make_key(Integer low, Integer high) {
  return low + (high << 16);
}

/// For a slack.
template <class Integer>
KRECO_INLINE Integer in_both_halves(Integer number) {
  return make_key(number, number);
}

/// With a slack, it bounds the difference of a number both ways.
KRECO_INLINE Ints two_way_key(Ints number) { return number - (number << 16); }

/// A doublet points to the beam spot if its hits see the ends of that, at -z0_max and z0_max, under slopes that nest.
/// With these limits no rounding, here or in the exact cut, comes near the slack of 1.
template <class Real>
KRECO_INLINE auto z0_key(Real r, Real z, float z0_max) {
  const auto within = [](Real value, float limit) { return min(max(value, Real{-limit}), Real{limit}); };
  const auto steps = [&](Real slope) { return to_int(500.0f * within(slope, 32.0f)); };
  const Real to_centre = within(z / r, 40.0f);
  const Real spread = z0_max / r;
  return make_key(steps(to_centre - spread), steps(-to_centre - spread));
}

enum KeyedCut : std::uint8_t { z0_cut, phi_cut, pt_cut, size_cut, keyed_cuts };
using Keys = Array<Ints, keyed_cuts>;

KRECO_INLINE Mask may_be_doublet(const Keys& inner, const Keys& outer) {
  constexpr auto signs = static_cast<int>(0x80008000);
  Ints differences = 0;
  KRECO_UNROLL
  for (int cut = 0; cut < keyed_cuts; ++cut) differences = differences | (outer[cut] - inner[cut]);
  return (differences & signs) == 0;
}

/// Makes the keys of one event's sites.
class KeyMaker {
 public:
  KRECO_INLINE KeyMaker(const DetectorLayout& detector, const Event& event) : sites_(event.sites) {
    // The cut on pt allows a gap in azimuth that is at most proportional to dr.
    const float greatest_r = event.state->greatest_r;
    const float narrowest = sqrt(max(detector.doublet_diameter2 - square(greatest_r), 0.0f));
    const float bend_per_r = 1.0001f / (to_float(1 << phi_shift) * radians_per_step * narrowest);
    cuts_pt_ = bend_per_r * greatest_r < most_bend;
    bend_per_r_ = where(cuts_pt_, bend_per_r);
  }

  /// Of a pack of sites as the hits on this side of doublets.
  [[nodiscard]] KRECO_INLINE Keys at(int first, Side side) const {
    const Ints phi = two_way_key(to_int(load(sites_.phi + first)) >> phi_shift);
    const Ints bend = in_both_halves(to_int(bend_per_r_ * load(sites_.r + first)));
    // An unknown size fits any other.
    const Floats size = load(sites_.size + first);
    const Ints known_size = two_way_key(to_int(min(steps_per_pixel * size, Floats{float{most_size}})));
    const int any_size = in_both_halves(side == Side::outer ? most_size : -most_size);
    return {{load(sites_.z0_key + first), phi, phi + bend, select(size > 0.0f, known_size, Ints{any_size})}};
  }

  /// What to add to the keys of a neighbour's sites: the pair's slack, and `turn` to their azimuths.
  [[nodiscard]] KRECO_INLINE Keys offsets(const Neighbour& neighbour, int turn, Side side) const {
    const auto slack = [=](int steps) { return in_both_halves(side == Side::outer ? steps : -steps); };
    const int turned = make_key(turn >> phi_shift, -turn >> phi_shift);
    // The slacks cover the rounding to integers.
    const int gap = (neighbour.gap_max >> phi_shift) + 1;
    const float size_step = min(max(1.0001f * steps_per_pixel * neighbour.size_step_max, 0.0f), float{most_size});
    return {{slack(1), slack(gap) + turned, slack(cuts_pt_ ? 2 : gap) + turned, slack(to_int(size_step) + 1)}};
  }

  /// A key of size with which a hit on this side is in no doublet.
  static KRECO_INLINE int hopeless_size(Side side) {
    return in_both_halves(side == Side::outer ? -2 * most_size : 2 * most_size);
  }

 private:
  // These keep all differences within 16 bits. Where tracks may bend more, the cut on pt would reject little.
  static constexpr int phi_shift = 2;
  static constexpr float most_bend = 4000.0f;
  static constexpr int most_size = 8000;
  static constexpr float steps_per_pixel = 32.0f;

  Sites sites_;
  bool cuts_pt_;
  float bend_per_r_;
};

}  // namespace kreco::candidates
