#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kreco/core/io/events/batch_reader.hpp"
#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/core/pipeline/batch_ids.hpp"
#include "kreco/core/pipeline/slot.hpp"

namespace kreco {

/// The batches that are read at once, and written at once. Kernels are fastest on a batch that stays in a core's cache,
/// which is too little for a read from HDF5, or for a handover between threads.
class Block {
 public:
  Block(const Chain& chain, std::size_t branch);

  /// The next batches, in place of those that it holds. False at the end.
  bool read(io::BatchReader& reader);
  /// The results of those that it holds.
  void write(io::DatasetWriter& output);
  /// Forgets its batches, which a failed run may have left without results.
  void clear() { batches_ = 0; }

  [[nodiscard]] std::span<const std::unique_ptr<Slot>> batches() const { return {slots_.data(), batches_}; }
  [[nodiscard]] const BatchIds& ids() const { return ids_; }

 private:
  const Chain& chain_;
  std::size_t branch_;
  std::vector<io::EventId> events_;
  std::vector<io::EventBatch> inputs_;
  BatchIds ids_;
  std::vector<std::unique_ptr<Slot>> slots_;
  std::size_t batches_ = 0;  ///< the slots in use
};

}  // namespace kreco
