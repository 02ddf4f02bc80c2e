#pragma once

// Where a job's events lie in its inputs.

#include "kreco/apps/job/job.hpp"

namespace kreco::apps {

struct RowSpan {
  io::TablePosition start{};
  std::size_t rows = 0;
};

/// Consecutive events of one input. In a table without events, a row counts as one.
struct Piece {
  std::size_t input = 0;  ///< among the job's
  std::size_t events = 0;
  RowSpan leader{};
  RowSpan companion{};
};

/// Reads the `event` columns alone, and cuts the job's range of events into small pieces: a bounded number, and at
/// least one. Refuses what a single pass over all inputs would refuse about the order of events.
std::vector<Piece> index_events(const Job& job, const Stage& stage);

/// The events and the leader's rows of all pieces.
Piece sum_of(const std::vector<Piece>& pieces);

/// Merges neighbours into about `count` pieces of equal rows. None spans two inputs.
std::vector<Piece> merge_pieces(const std::vector<Piece>& pieces, std::size_t count);

}  // namespace kreco::apps
