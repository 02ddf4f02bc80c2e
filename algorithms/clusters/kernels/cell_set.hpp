#pragma once

#include <cstdint>

#include "kreco/core/teams/scratch.hpp"
#include "kreco/core/teams/team.hpp"

namespace kreco::clusters {

/// A team's set of cells, a bit for each. Once numbered it tells any cell's place among those present, which both
/// sorts an event's hits and finds their neighbours, in a table small enough for the fastest memory.
class CellSet {
 public:
  /// It also answers for the number `cells`, which is never present.
  KRECO_INLINE CellSet(Arena& arena, int cells)
      : words_(cells / word_bits + 1), bits_(arena.take<Word>(words_)), before_(arena.take<int>(words_)) {}

  KRECO_INLINE void clear(const Team& team) const {
    for_each(team, words_, [bits = bits_](int word) { bits[word] = 0; });
  }

  /// False if the cell was there already.
  [[nodiscard]] KRECO_INLINE bool insert(const Team& team, unsigned cell) const {
    Word& word = bits_[cell / word_bits];
    const Word bit = Word{1} << cell % word_bits;
    if (!is_solo(team)) return (Kokkos::atomic_fetch_or(&word, bit) & bit) == 0;
    const bool is_new = (word & bit) == 0;
    word |= bit;
    return is_new;
  }

  /// Makes it the set of cell_of(0) ... cell_of(count - 1), and numbers them. Returns how many differ.
  template <class CellOf>
  [[nodiscard]] KRECO_INLINE int assign(const Team& team, int count, const CellOf& cell_of) const {
    clear(team);
    for_each(team, count, [&](int item) { static_cast<void>(insert(team, cell_of(item))); });
    return exclusive_sums(team, words_, before_, [bits = bits_](int word) { return count_bits(bits[word]); });
  }

  /// How many of the cells present are lower.
  [[nodiscard]] KRECO_INLINE int place(unsigned cell) const {
    return before_[cell / word_bits] + count_bits(bits_[cell / word_bits] & ((Word{1} << cell % word_bits) - 1));
  }

  /// The place counted from 1, or 0 for a cell that is absent.
  [[nodiscard]] KRECO_INLINE int find(unsigned cell) const {
    const Word up_to_cell = bits_[cell / word_bits] << (word_bits - 1 - cell % word_bits);
    const auto all_if_present = static_cast<int>(static_cast<std::int64_t>(up_to_cell) >> (word_bits - 1));
    return (before_[cell / word_bits] + count_bits(up_to_cell)) & all_if_present;
  }

 private:
  using Word = std::uint64_t;
  static constexpr int word_bits = 64;

  KRECO_INLINE static int count_bits(Word word) { return Kokkos::Experimental::popcount_builtin(word); }

  int words_;
  Word* bits_;
  int* before_;
};

}  // namespace kreco::clusters
