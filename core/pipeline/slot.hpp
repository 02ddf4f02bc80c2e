#pragma once

#include <exception>
#include <memory>
#include <span>
#include <vector>

#include "kreco/core/pipeline/batch.hpp"
#include "kreco/core/pipeline/chain.hpp"

namespace kreco {

/// For the tables that are read and written.
std::pmr::memory_resource& table_memory();

/// Room for one batch of a chain's branch, from the rows that are read to those that are written.
class Slot {
 public:
  Slot(const Chain& chain, std::size_t branch);

  /// Starts to use a block's events from `first` up to `end`. A device gets its copy on a stream of its own, and has it
  /// when this returns.
  void copy_in(std::span<const io::EventId> block_events, std::span<const io::EventBatch> block, std::size_t first,
               std::size_t end);
  [[nodiscard]] Batch batch_for(const Chain::Link& link, const Exec& exec, int worker);
  /// Brings the kept tables to host memory, with one fence.
  void copy_out(const Exec& exec);

  /// By their place in the chain's tables.
  [[nodiscard]] const Columns& table(std::size_t place) const { return *tables_[place]; }
  [[nodiscard]] const std::vector<const io::Table*>& results() const { return results_; }

  std::vector<io::EventId> events;
  double seconds_copying_in = 0;

  /// What came of the batch's stages.
  struct Outcome {
    int worker = 0;
    std::vector<double> seconds;  ///< by link, of those before any error
    double seconds_copying_out = 0;
    std::exception_ptr error;
  } outcome;

 private:
  Exec sender_;
  std::vector<io::EventBatch> inputs_;  ///< refer to the block's rows
  std::vector<io::EventBatch> made_;
  std::vector<std::unique_ptr<Columns>> tables_;  ///< null for those of other branches
  std::vector<Columns*> kept_;
  std::vector<const io::Table*> results_;
};

}  // namespace kreco
