#pragma once

#include <memory>
#include <vector>

#include "kreco/core/errors.hpp"
#include "kreco/core/pipeline/device_link.hpp"
#include "kreco/core/pipeline/stage.hpp"

namespace kreco {

/// Room for a stage's batch and its results.
class Slot {
 public:
  /// One that sends ahead keeps its tables in pinned memory, and needs Kokkos to be running.
  Slot(const Stage& stage, bool sends_ahead);

  /// Gives the device the batch that has just been read, if this slot sends ahead.
  void send_ahead();
  [[nodiscard]] double seconds_sending() const { return seconds_sending_; }

  /// A stage's error in this batch, with the table and the row as they stand in `input`.
  [[nodiscard]] RowError locate(const RowError& error, const io::DatasetReader& input) const;

  io::EventBatch batch;
  std::vector<io::Table> results;

 private:
  std::vector<std::unique_ptr<TableSender>> senders_;  ///< for the batch, and for its companion
  double seconds_sending_ = 0;
};

}  // namespace kreco
