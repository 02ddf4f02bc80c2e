#pragma once

// From a prepared chain to a committed output, on one rank or several.

#include "kreco/apps/job/job.hpp"
#include "kreco/apps/mpi/ranks.hpp"
#include "kreco/core/pipeline/pipeline.hpp"

namespace kreco::apps {

struct Work {
  const Job& job;
  const Chain& chain;
  PipelineOptions pipeline;
  io::Metadata metadata;
  bool resume = false;
};

struct WorkDone {
  /// Counts are summed over the ranks, and times are the slowest rank's. Of an earlier run, it has only `output_rows`.
  Totals totals;
  Totals own;             ///< of this rank
  std::size_t parts = 0;  ///< none if the output was written directly
  std::size_t resumed_parts = 0;
  std::vector<std::vector<Count>> counts{};  ///< by link, and with those of an earlier run
};

/// Only the first rank's result is complete.
WorkDone carry_out(const Work& work, Ranks& ranks);

}  // namespace kreco::apps
