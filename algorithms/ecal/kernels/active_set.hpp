#pragma once

// The method of nonnegative_least_squares.hpp for a number of pulses that is known only at run time.

#include "kreco/ecal/kernels/panel.hpp"

namespace kreco::ecal {

struct ActiveSet {
  int count;
  Panel normal;   ///< G, in both triangles; then b as a further row
  Panel factors;  ///< as large
  Floats* a;
  Floats* offer;  ///< b, or minus infinity for a pulse that may not enter; with a block's spare rows
  Floats* target;

  /// Coordinate descent from zero, which nearly finds the free set.
  KRECO_STEP void guess() const {
    constexpr int most_sweeps = 5;
    const int size = count;
    Floats* const inverse_diagonal = target;
    for (int p = 0; p < size; ++p) {
      inverse_diagonal[p] = 1.0f / normal(p, p);
      offer[p] = normal(size, p);
    }
    // `offer` follows the gradient.
    const Panel gradient{offer, 0};
    const ActiveSet own = *this;
    for (int sweep = min(size, int{most_sweeps}); sweep > 0; --sweep) {
      for (int p = 0; p < size; ++p) {
        const Floats moved = max(fma(own.offer[p], inverse_diagonal[p], own.a[p]), 0.0f);
        const Floats change = moved - own.a[p];
        own.a[p] = moved;
        for (int row = 0; row < size; row += block_rows) {
          const Block column = own.normal.block(row, p);
          KRECO_UNROLL
          for (int i = 0; i < block_rows; ++i) gradient(row + i, 0) = fnma(change, column[i], gradient(row + i, 0));
        }
      }
    }
  }

  /// Takes `a` from any a >= 0 to the minimum. Lanes that are not running keep theirs.
  KRECO_STEP void solve(Mask running) const {
    constexpr int most_steps = 1000;
    constexpr int steps_per_doubling = 16;
    const ActiveSet own = *this;  // which no store to scratch can change
    for (int p = 0; p < own.count; ++p) own.offer[p] = own.normal(own.count, p);
    float least_gradient = 1e-11f;
    Floats entering = no_pulse;
    for (int step = 1; step <= most_steps && any(running); ++step) {
      const auto is_free = [&](int p) { return own.a[p] > 0.0f || entering == to_float(p); };
      Mask refused = cholesky(own.normal, own.factors, own.count, own.count + 1, is_free) && entering >= 0.0f;
      Mask blocked(false);
      for (int p = own.count - 1; p >= 0; --p) {
        const Mask negative = !(own.substitute_back(p) > 0.0f);
        blocked = blocked || (negative && is_free(p));
        refused = refused || (negative && entering == to_float(p));
      }
      const Mask stepping = running && blocked && !refused;
      for (int p = 0; p < own.count; ++p) {
        own.a[p] = select(running && !blocked, where(is_free(p), own.target[p]), own.a[p]);
      }
      if (any(stepping)) own.step_to_boundary(stepping);
      for (int p = 0; p < own.count && any(refused); ++p) {
        own.offer[p] = select(refused && entering == to_float(p), -infinity, own.offer[p]);
      }
      least_gradient *= step % steps_per_doubling == 0 ? 2.0f : 1.0f;
      entering = select(running && !stepping, own.steepest_pulse(least_gradient), no_pulse);
      running = stepping || entering >= 0.0f;
    }
  }

 private:
  static constexpr float no_pulse = -1.0f;

  /// Fills target[p] from the later ones, and returns it.
  [[nodiscard]] KRECO_INLINE Floats substitute_back(int p) const {
    const Floats* const column = &factors(0, p);
    Floats rest = column[count];
    for (int later = count - 1; later > p; --later) rest = fnma(column[later], target[later], rest);
    return target[p] = rest * column[p];
  }

  [[nodiscard]] KRECO_INLINE Floats reach(int p) const {
    return select(a[p] > 0.0f && target[p] <= 0.0f, a[p] / (a[p] - target[p]), 2.0f);
  }

  KRECO_INLINE void step_to_boundary(Mask stepping) const {
    Floats shortest = 1.0f;
    for (int p = 0; p < count; ++p) shortest = min(reach(p), shortest);
    for (int p = 0; p < count; ++p) {
      a[p] = select(stepping, where(reach(p) > shortest, max(fma(shortest, target[p] - a[p], a[p]), 0.0f)), a[p]);
    }
  }

  [[nodiscard]] KRECO_INLINE Floats steepest_pulse(Floats largest) const {
    Floats steepest = no_pulse;
    for (int row = 0; row < count; row += block_rows) {
      const Block gradients = normal.subtract_products(Panel{offer, 0}.block(row, 0), row, a, 1, count);
      KRECO_UNROLL
      for (int i = 0; i < block_rows; ++i) {
        if (row + i >= count) break;
        const Mask steeper = a[row + i] == 0.0f && gradients[i] > largest;
        steepest = select(steeper, to_float(row + i), steepest);
        largest = select(steeper, gradients[i], largest);
      }
    }
    return steepest;
  }
};

}  // namespace kreco::ecal
