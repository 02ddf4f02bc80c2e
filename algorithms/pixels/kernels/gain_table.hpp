#pragma once

// The `gains` table as kernels read it. Its memory follows the rows that it has, not the pixels of the detector.

#include <vector>

#include "kreco/core/math/lane_bits.hpp"
#include "kreco/pixels/conditions.hpp"

namespace kreco::pixels {

struct alignas(8) Response {
  float gain;
  float pedestal;
};

/// 32 adjacent members of a sparse set. Those that are present have adjacent places in another array.
struct alignas(8) SparseWord {
  unsigned present;
  int first_place;
};

/// Where one module's gains are.
struct GainIndex {
  // The low and the next five bits of each column that has a gain. Few other columns are in both sets.
  int low_digits = 0;
  int high_digits = 0;
  int first_word = 0;  ///< of its set of columns
  int rows_per_block = 1;
  int words_per_column = 0;

  /// True for each column that has a gain of its own.
  [[nodiscard]] KRECO_INLINE Mask may_have(Ints column) const {
    return ((Ints(low_digits) >> (column & 31)) & (Ints(high_digits) >> ((column >> 5) & 31)) & 1) == 1;
  }
};

/// A module's set of columns leads to a column's set of blocks, and that to the responses.
struct GainTable {
  View<const SparseWord*> columns;
  View<const SparseWord*> blocks;
  View<const Response*> responses;

  /// The response of a pixel that is on its sensor.
  [[nodiscard]] KRECO_INLINE Response find(const GainIndex& index, int row, int column, Response otherwise) const {
    const SparseWord column_word = columns(index.first_word + (column >> 5));
    if (!has(column_word, column)) return otherwise;
    const int block = row / index.rows_per_block;
    const SparseWord block_word =
        blocks(column_word.first_place + count_before(column_word, column) * index.words_per_column + (block >> 5));
    return has(block_word, block) ? responses(block_word.first_place + count_before(block_word, block)) : otherwise;
  }

 private:
  KRECO_INLINE static bool has(SparseWord word, int member) { return (word.present >> (member & 31) & 1U) != 0; }
  KRECO_INLINE static int count_before(SparseWord word, int member) {
    return count_bits(word.present & ((1U << (member & 31)) - 1));
  }
};

class GainTableBuilder {
 public:
  explicit GainTableBuilder(std::vector<Gain> gains);

  GainIndex add_module(int module, const Sensor& sensor);
  [[nodiscard]] GainTable finish() const;

 private:
  std::vector<Gain> gains_;  ///< by module, column and block
  std::vector<SparseWord> columns_;
  std::vector<SparseWord> blocks_;
  std::vector<Response> responses_;
};

}  // namespace kreco::pixels
