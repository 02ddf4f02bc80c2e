#include "kreco/core/pipeline/block.hpp"

#include <utility>

#include "kreco/core/pipeline/region.hpp"

namespace kreco {

Block::Block(const Chain& chain, std::size_t branch)
    : chain_(chain), branch_(branch), ids_(chain, branch, table_memory()) {
  for (const Chain::Table& table : chain.tables()) {
    if (table.branch == branch && !table.maker) inputs_.emplace_back(table.schema, table_memory());
  }
  // A device's blocks have one batch, so its streams are all made on the calling thread.
  slots_.push_back(std::make_unique<Slot>(chain, branch));
}

void Block::write(io::DatasetWriter& output) {
  for (const std::unique_ptr<Slot>& slot : batches()) {
    const ProfilingRegion region("write");
    for (const io::Table* table : slot->results()) output.append(ids_.decoded(*table));
  }
}

bool Block::read(io::BatchReader& reader) {
  clear();
  {
    const ProfilingRegion region("read");
    if (!reader.next(events_, ids_.stored(inputs_))) return false;
    ids_.encode(inputs_);
  }
  const ProfilingRegion region("copy_in");
  for (std::size_t first = 0; const std::size_t end : reader.batch_ends()) {
    if (batches_ == slots_.size()) slots_.push_back(std::make_unique<Slot>(chain_, branch_));
    slots_[batches_++]->copy_in(events_, inputs_, std::exchange(first, end), end);
  }
  return true;
}

}  // namespace kreco
