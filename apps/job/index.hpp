#pragma once

// Where a job's events lie in its inputs.

#include <array>

#include "kreco/apps/job/job.hpp"
#include "kreco/core/io/events/event_reader.hpp"

namespace kreco::apps {

/// Consecutive events of one input, for one branch of the chain. In a table without events, a row counts as one.
/// It travels between ranks as bytes.
struct Piece {
  static constexpr std::size_t most_tables = 4;

  std::size_t branch = 0;
  std::size_t input = 0;  ///< among the job's
  std::size_t events = 0;
  std::array<io::RowSpan, most_tables> spans{{{{}, 0}, {{}, 0}, {{}, 0}, {{}, 0}}};  ///< of the tables that are read

  /// Of the leading table.
  [[nodiscard]] std::size_t rows() const { return spans[0].rows; }
};

/// Reads the events' numbers alone, and cuts the job's range of events into small pieces: a bounded number, and at
/// least one. Refuses what a single pass over all inputs would refuse about the order of events.
std::vector<Piece> index_events(const Job& job, const Chain& chain);

/// The events and rows of all pieces.
Piece sum_of(const std::vector<Piece>& pieces);

/// Merges neighbours into about `count` pieces of equal rows. None spans two inputs or branches.
std::vector<Piece> merge_pieces(const std::vector<Piece>& pieces, std::size_t count);

}  // namespace kreco::apps
