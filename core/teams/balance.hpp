#pragma once

#include "kreco/core/teams/team_kernel.hpp"

namespace kreco {

/// Tells each team which segment to take, so that a host's threads end together although each has only a few.
///
/// Kokkos gives each thread a block of the teams, and one that is done takes from the end of another's. So the blocks
/// begin with the largest segments, which are dealt to them back and forth.
class Balance {
 public:
  Balance(const Exec& exec, const TeamKernel& kernel, const Offsets& offsets)
      : offsets_(offsets.data()), segments_(offsets.extent_int(0) - 1) {
    const int blocks = exec.concurrency() / kernel.report().team_size;
    // With more segments the last one matters little, and ranking them would take long.
    const int most_segments = min(8 * blocks, 128);
    if (runs_on_host && blocks > 1 && segments_ > blocks && segments_ <= most_segments && segments_ % blocks == 0)
      blocks_ = blocks;
  }

  [[nodiscard]] KRECO_INLINE int segment(const Team& team) const {
    if (!runs_on_host || blocks_ == 0) return team.league_rank();
    const int block = team.league_rank() / (segments_ / blocks_);
    const int round = team.league_rank() % (segments_ / blocks_);
    const int wanted = round * blocks_ + (round % 2 == 0 ? block : blocks_ - 1 - block);
    int found = 0;
    while (rank_by_size(found) != wanted) ++found;
    return found;
  }

 private:
  [[nodiscard]] KRECO_INLINE int size(int segment) const { return offsets_[segment + 1] - offsets_[segment]; }

  [[nodiscard]] KRECO_INLINE int rank_by_size(int segment) const {
    int rank = 0;
    for (int other = 0; other < segments_; ++other)
      rank += static_cast<int>(other < segment ? size(other) >= size(segment) : size(other) > size(segment));
    return rank;
  }

  const int* offsets_;
  int segments_;
  int blocks_ = 0;
};

}  // namespace kreco
