#pragma once

#include "kreco/core/math/double_lanes.hpp"

namespace kreco::polynomials {

/// Adjacent points in several packs, so that one load of a coefficient serves all, and their latencies overlap.
/// The default suits a FixedForm: two packs on a host, and one point on a device.
template <class Real, int Packs = (lane_count > 1 ? 2 : 1)>
class Bundle {
 public:
  static constexpr int points = Packs * lanes_of<Real>;

  Bundle() = default;

  KRECO_INLINE Bundle(Real value) {
    KRECO_UNROLL
    for (int n = 0; n < Packs; ++n) packs_[n] = value;
  }

  // GCC keeps the packs in registers only if they are copied one by one.
  KRECO_INLINE Bundle(const Bundle& other) { *this = other; }
  KRECO_INLINE Bundle& operator=(const Bundle& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    KRECO_UNROLL
    for (int n = 0; n < Packs; ++n) packs_[n] = other.packs_[n];
    return *this;
  }

  KRECO_INLINE static Bundle at(const Real* first) {
    Bundle bundle;
    KRECO_UNROLL
    for (int n = 0; n < Packs; ++n) bundle.packs_[n] = load(first + n * lanes_of<Real>);
    return bundle;
  }

  KRECO_INLINE void store_at(Real* first, Real scale = 1) const {
    KRECO_UNROLL
    for (int n = 0; n < Packs; ++n) store(first + n * lanes_of<Real>, packs_[n] * scale);
  }

  KRECO_INLINE friend Bundle fma(const Bundle& a, const Bundle& b, const Bundle& c) {
    Bundle sum;
    KRECO_UNROLL
    for (int n = 0; n < Packs; ++n) sum.packs_[n] = fma(a.packs_[n], b.packs_[n], c.packs_[n]);
    return sum;
  }

 private:
  Array<PackOf<Real>, Packs> packs_;
};

/// A bundle of points, from an array for each coordinate: axis a of its first point is first[a * stride].
template <class Real, class Value = Bundle<Real>>
struct Columns {
  const Real* first;
  std::ptrdiff_t stride;

  KRECO_INLINE Value operator[](int axis) const { return Value::at(first + axis * stride); }
};

}  // namespace kreco::polynomials
