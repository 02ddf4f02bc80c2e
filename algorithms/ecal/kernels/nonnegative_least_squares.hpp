#pragma once

// Minimises a^T G a - 2 b^T a over a >= 0, one problem in each lane, by the active-set method of Bro and de Jong
// (J. Chemometrics 11 (1997) 393). The free set is held in the amplitudes themselves: a pulse is free while a > 0.

#include "kreco/core/math/packed_matrix.hpp"
#include "kreco/ecal/parameters.hpp"

namespace kreco::ecal {

using Pulses = Array<Floats, pulse_count>;
using PulseMatrix = PackedMatrix<pulse_count>;

/// A GPU's compiler would keep all that it has stored in scratch in registers too, and run out of them.
KRECO_INLINE void leave_matrices_in_scratch() { KOKKOS_IF_ON_DEVICE((asm volatile("" :: : "memory");)) }

using PulseMasks = Array<Mask, pulse_count>;

/// One copy of factorise() for both the covariance and the Gram matrix.
KRECO_STEP Mask factorise_rows(const PulseMatrix& matrix, PulseMatrix& factors, const PulseMasks& included) {
  return factorise(matrix, factors, [&](int row) { return included[row]; });
}

class NonnegativeLeastSquares {
 public:
  /// Bit p of `allowed` lets pulse p be free.
  KRECO_INLINE NonnegativeLeastSquares(const PulseMatrix& gram, const Pulses& projection, unsigned allowed)
      : gram_(gram), projection_(projection) {
    KRECO_UNROLL
    for (int p = 0; p < pulse_count; ++p) offer_[p] = (allowed >> p & 1U) != 0 ? projection[p] : -infinity;
  }

  /// Coordinate descent from zero. It is cheap and nearly finds the free set, which solve() builds one pulse a step.
  KRECO_STEP void guess(Pulses& a) const {
    constexpr int sweeps = 7;
    Pulses inverse_diagonal;
    KRECO_UNROLL
    for (int p = 0; p < pulse_count; ++p) inverse_diagonal[p] = 1.0f / gram_(p, p);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      KRECO_UNROLL
      for (int p = 0; p < pulse_count; ++p) {
        Floats rest = offer_[p];
        // The amplitude that changed last comes last, so the sum need not wait for it.
        KRECO_UNROLL
        for (int k = 1; k < pulse_count; ++k) {
          const int q = (p + k) % pulse_count;
          rest = fnma(a[q], gram_(p, q), rest);
        }
        a[p] = max(rest * inverse_diagonal[p], 0.0f);
      }
    }
  }

  /// Takes `a` from any a >= 0 to the minimum. Lanes that are not running keep theirs.
  KRECO_STEP void solve(Pulses& a, Mask running) {
    // Rounding can make pulses enter and leave in a cycle. The threshold rises until that stops.
    constexpr int most_steps = 1000;
    constexpr int steps_per_doubling = 16;
    float least_gradient = 1e-11f;
    Floats entering = no_pulse;
    for (int step = 1; step <= most_steps && any(running); ++step) {
      PulseMasks is_free;
      KRECO_UNROLL
      for (int p = 0; p < pulse_count; ++p) is_free[p] = a[p] > 0.0f || entering == to_float(p);
      leave_matrices_in_scratch();
      PulseMatrix factors;
      const Mask singular = factorise_rows(gram_, factors, is_free);
      Pulses target = projection_;
      kreco::solve(factors, target);

      Mask blocked(false);
      Mask refused = singular && entering >= 0.0f;
      KRECO_UNROLL
      for (int p = 0; p < pulse_count; ++p) {
        const Mask negative = is_free[p] && !(target[p] > 0.0f);
        blocked = blocked || negative;
        refused = refused || (negative && entering == to_float(p));
      }
      const Mask arriving = running && !blocked;
      const Mask stepping = running && blocked && !refused;
      KRECO_UNROLL
      for (int p = 0; p < pulse_count; ++p) a[p] = select(arriving, where(is_free[p], target[p]), a[p]);
      if (any(stepping)) step_to_boundary(a, target, stepping);
      if (any(refused)) bar(entering, refused);

      leave_matrices_in_scratch();
      if (step % steps_per_doubling == 0) least_gradient *= 2.0f;
      entering = select(running && !stepping, steepest_pulse(a, least_gradient), no_pulse);
      running = stepping || entering >= 0.0f;
    }
  }

 private:
  static constexpr float no_pulse = -1.0f;

  /// Moves towards `target` until an amplitude reaches 0. A pulse with a bad pivot has target 0, and leaves this way
  /// too.
  KRECO_INLINE static void step_to_boundary(Pulses& a, const Pulses& target, Mask stepping) {
    Pulses reach;
    Floats shortest = 1.0f;
    KRECO_UNROLL
    for (int p = 0; p < pulse_count; ++p) {
      reach[p] = select(a[p] > 0.0f && target[p] <= 0.0f, a[p] / (a[p] - target[p]), 2.0f);
      shortest = min(reach[p], shortest);
    }
    KRECO_UNROLL
    for (int p = 0; p < pulse_count; ++p) {
      const Floats moved = max(fma(shortest, target[p] - a[p], a[p]), 0.0f);
      a[p] = select(stepping, where(reach[p] > shortest, moved), a[p]);
    }
  }

  /// If a new pulse's solution is not positive, its gradient was rounding noise.
  KRECO_INLINE void bar(Floats pulse, Mask lanes) {
    KRECO_UNROLL
    for (int p = 0; p < pulse_count; ++p) offer_[p] = select(lanes && pulse == to_float(p), -infinity, offer_[p]);
  }

  [[nodiscard]] KRECO_INLINE Floats steepest_pulse(const Pulses& a, float least_gradient) const {
    Floats steepest = no_pulse;
    Floats largest = least_gradient;
    KRECO_UNROLL
    for (int p = 0; p < pulse_count; ++p) {
      Floats gradient = offer_[p];
      KRECO_UNROLL
      for (int q = 0; q < pulse_count; ++q) {
        if (q != p) gradient = fnma(a[q], gram_(p, q), gradient);
      }
      gradient = where(a[p] == 0.0f, gradient);
      steepest = select(gradient > largest, to_float(p), steepest);
      largest = max(gradient, largest);
    }
    return steepest;
  }

  const PulseMatrix& gram_;
  const Pulses& projection_;
  Pulses offer_;  ///< the gradient at a = 0; minus infinity for a pulse that may not enter
};

}  // namespace kreco::ecal
