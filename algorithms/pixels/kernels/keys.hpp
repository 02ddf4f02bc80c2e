#pragma once

#include "kreco/core/math/lane_bits.hpp"

namespace kreco::pixels {

/// A pixel's key holds, from the top: its module's slot in a tile, its column and its row. Rising keys are therefore
/// the order of the hits. No sensor fills a field, so that the keys of a pixel's neighbours never wrap into another
/// column or module, and a key of all ones is no pixel's.
struct KeyLayout {
  int row_bits;
  int pixel_bits;  ///< of the row and the column together
  int slot_bits;

  /// The difference between the keys of adjacent columns.
  [[nodiscard]] KRECO_INLINE int stride() const { return 1 << row_bits; }

  [[nodiscard]] KRECO_INLINE Ints key(int slot, Ints row, Ints column) const {
    return (column << row_bits) | row | (slot << pixel_bits);
  }

  [[nodiscard]] KRECO_INLINE int slot(int key) const { return key >> pixel_bits; }

  template <class Int>
  [[nodiscard]] KRECO_INLINE Int row(Int key) const {
    return key & ones(row_bits);
  }

  template <class Int>
  [[nodiscard]] KRECO_INLINE Int column(Int key) const {
    return (key & ones(pixel_bits)) >> row_bits;
  }

  KRECO_INLINE static int ones(int bits) { return static_cast<int>((1U << bits) - 1); }
};

}  // namespace kreco::pixels
