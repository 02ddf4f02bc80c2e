#pragma once

#include <span>
#include <vector>

#include "kreco/core/pipeline/batch_ids.hpp"
#include "kreco/core/pipeline/pipeline.hpp"
#include "kreco/core/pipeline/slot.hpp"

namespace kreco {

/// Adds up what came of the batches. It takes them in the input's order, so the first error is the same however the
/// work was divided.
class Ledger {
 public:
  /// The chain and its `outputs` must outlive it.
  Ledger(const Chain& chain, std::span<const io::Schema> outputs, int workers, bool times_copies);

  /// Throws the batch's error, if it has one, with the table and the row as the user knows them.
  void add_batch(std::size_t branch, const Slot& slot, const BatchIds& ids, const io::DatasetReader& input);
  /// What a link's stage made at the end.
  void add_finish(std::size_t link, double seconds, const std::vector<io::Table>& tables);

  [[nodiscard]] const Totals& totals() const { return totals_; }

 private:
  [[nodiscard]] RowError locate(const RowError& error, const Slot& slot, const io::DatasetReader& input) const;
  /// The part after the last link is the copies.
  void add_seconds(int worker, std::size_t part, double seconds);
  void count_output(const io::Table& table);

  const Chain* chain_;
  bool times_copies_;
  std::span<const io::Schema> outputs_;
  std::vector<std::size_t> rows_made_;  ///< by table
  std::vector<std::vector<double>> seconds_by_worker_;
  Totals totals_;
};

}  // namespace kreco
