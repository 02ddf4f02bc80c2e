#pragma once

// Sums whose order of additions depends on the number of terms alone: not on the lane width, and not on the team.
//
// Terms are cut into blocks of 128. Within a block, term n goes to slot n mod 16, and the slots are folded by halving.
// The blocks' totals are added in order, with compensation, so a long sum is as accurate as a short one.

#include "kreco/core/math/lanes.hpp"
#include "kreco/core/teams/team.hpp"

namespace kreco {

inline constexpr int sum_block = 128;

/// Two sums made side by side, since those of a weighted mean or a fit come in pairs.
template <class Real>
struct SumPair {
  Real first;
  Real second;
};

/// The sum of all lanes of some packs, by halving.
template <std::size_t Count>
KRECO_INLINE float fold_packs(const Array<Floats, Count>& packs) {
  // nvcc does not unroll a loop over halves, and would keep the packs in memory.
  if constexpr (Count == 1) {
    return fold(packs[0]);
  } else {
    Array<Floats, Count / 2> sums;
    KRECO_UNROLL
    for (std::size_t pack = 0; pack < Count / 2; ++pack) sums[pack] = packs[pack] + packs[pack + Count / 2];
    return fold_packs(sums);
  }
}

namespace detail {

template <class Terms>
KRECO_INLINE SumPair<float> sum_one_block(int begin, int end, const Terms& terms) {
  constexpr int slots = 16;
  constexpr int packs = slots / lane_count;
  end = min(end, begin + sum_block);
  Array<Floats, packs> firsts;
  Array<Floats, packs> seconds;
  KRECO_UNROLL
  for (int pack = 0; pack < packs; ++pack) firsts[pack] = seconds[pack] = 0.0f;
  for (int base = begin; base < end; base += slots) {
    KRECO_UNROLL
    for (int pack = 0; pack < packs; ++pack) {
      const int first = base + pack * lane_count;
      if (lane_count == 1 && first >= end) continue;
      const Mask inside = lane_numbers() < end - first;
      const SumPair<Floats> term = terms(first, inside);
      firsts[pack] += where(inside, term.first);
      seconds[pack] += where(inside, term.second);
    }
  }
  return {fold_packs(firsts), fold_packs(seconds)};
}

KRECO_INLINE void add_compensated(float& total, float& lost, float term) {
  const float corrected = term - lost;
  const float next = total + corrected;
  lost = is_finite(next) ? (next - total) - corrected : 0.0f;
  total = next;
}

template <class BlockTotal>
KRECO_INLINE SumPair<float> sum_blocks(int blocks, const BlockTotal& total_of) {
  SumPair<float> total{0.0f, 0.0f};
  SumPair<float> lost{0.0f, 0.0f};
  for (int block = 0; block < blocks; ++block) {
    const SumPair<float> part = total_of(block);
    if (blocks == 1) return part;
    add_compensated(total.first, lost.first, part.first);
    add_compensated(total.second, lost.second, part.second);
  }
  return total;
}

}  // namespace detail

/// Arrays that are summed must be readable this far beyond their end. What lies there is ignored.
inline constexpr int sum_overrun = 16;

/// Sums over [begin, end) on one thread. terms(first, inside) gives a SumPair<Floats> for the pack at `first`.
template <class Terms>
KRECO_INLINE SumPair<float> fixed_sum(int begin, int end, const Terms& terms) {
  return detail::sum_blocks(divide_up(end - begin, sum_block),
                            [&](int block) { return detail::sum_one_block(begin + block * sum_block, end, terms); });
}

/// The same bits, by a whole team, for every thread of it. `block_totals` has room for one entry a block.
template <class Terms>
KRECO_INLINE SumPair<float> fixed_sum(const Team& team, SumPair<float>* block_totals, int begin, int end,
                                      const Terms& terms) {
  const int blocks = divide_up(end - begin, sum_block);
  for_each(team, blocks,
           [&](int block) { block_totals[block] = detail::sum_one_block(begin + block * sum_block, end, terms); });
  const SumPair<float> total = detail::sum_blocks(blocks, [&](int block) { return block_totals[block]; });
  barrier(team);  // before anyone reuses block_totals
  return total;
}

}  // namespace kreco
