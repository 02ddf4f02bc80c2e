#pragma once

#include "kreco/apps/job/index.hpp"
#include "kreco/core/pipeline/pipeline.hpp"

namespace kreco::apps {

/// Streams pieces of a job's inputs through one stage, and keeps the totals.
class PieceRunner {
 public:
  PieceRunner(const Job& job, Stage& stage, PipelineOptions options);

  /// To the stage they are one input, which ends with the last of them.
  void run(const std::vector<Piece>& pieces, io::DatasetWriter& output);

  [[nodiscard]] const Totals& totals() const { return totals_; }

 private:
  void run_piece(const Piece& piece, Stage& stage, io::DatasetWriter& output);

  const Job& job_;
  Stage& stage_;
  PipelineOptions options_;
  Totals totals_;
};

}  // namespace kreco::apps
