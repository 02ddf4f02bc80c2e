#pragma once

#include <map>
#include <span>

#include "kreco/core/io/events/event_reader.hpp"
#include "kreco/core/pipeline/chain.hpp"

namespace kreco {

/// Stands between the files, whose ids may be wide, and a batch, which has codes for those. Modules and channels have
/// the codes of the conditions. Any other id has its code for one block, so memory does not grow with the file.
/// Where all ids are narrow, it does nothing.
class BatchIds {
 public:
  BatchIds(const Chain& chain, std::size_t branch, std::pmr::memory_resource& memory);

  /// The tables to read into, in place of the batch's own.
  [[nodiscard]] std::span<io::EventBatch> stored(std::span<io::EventBatch> inputs) {
    return stored_inputs_.empty() ? inputs : stored_inputs_;
  }
  /// Gives the batch's own tables what was read.
  void encode(std::span<io::EventBatch> inputs);

  /// A kept table as it is written.
  [[nodiscard]] const io::Table& decoded(const io::Table& result);
  [[nodiscard]] RowError decoded(const RowError& error) const { return codes_.decoded(error); }

 private:
  struct Result {
    io::Table stored;
    io::IdWidths widths;
  };

  io::IdCodes codes_;
  io::IdCodes::Sizes of_conditions_;
  std::vector<io::EventBatch> stored_inputs_;
  std::map<std::string, Result> results_;  ///< those with wide ids
};

}  // namespace kreco
