#pragma once

#include <memory>
#include <vector>

#include "kreco/core/pipeline/batch.hpp"
#include "kreco/core/pipeline/batch_ids.hpp"
#include "kreco/core/pipeline/chain.hpp"

namespace kreco {

/// Room for one batch of a chain's branch, from the rows that are read to those that are written.
class Slot {
 public:
  Slot(const Chain& chain, std::size_t branch);

  /// Starts to use what has been read. A device gets its copy on a stream of its own, and has it when this returns.
  void copy_in();
  [[nodiscard]] Batch batch_for(const Chain::Link& link, const Exec& exec);
  /// Brings the kept tables to host memory, with one fence.
  void copy_out(const Exec& exec);

  /// By their place in the chain's tables.
  [[nodiscard]] const Columns& table(std::size_t place) const { return *tables_[place]; }
  [[nodiscard]] const std::vector<const io::Table*>& results() const { return results_; }

  std::vector<io::EventId> events;
  std::vector<io::EventBatch> inputs;
  BatchIds ids;
  double seconds_copying_in = 0;
  bool has_results = false;  ///< that are still to be written

 private:
  Exec sender_;
  std::vector<io::EventBatch> made_;
  std::vector<std::unique_ptr<Columns>> tables_;  ///< null for those of other branches
  std::vector<Columns*> kept_;
  std::vector<const io::Table*> results_;
};

}  // namespace kreco
