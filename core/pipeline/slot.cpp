#include "kreco/core/pipeline/slot.hpp"

namespace kreco {

Slot::Slot(const Stage& stage, bool sends_ahead) : batch(stage.input()) {
  std::pmr::memory_resource& memory = table_memory(sends_ahead);
  if (const auto schema = stage.companion()) batch.companion = std::make_unique<io::EventBatch>(*schema);
  for (io::EventBatch* input = &batch; input != nullptr; input = input->companion.get()) {
    input->table = io::Table(input->table.schema(), memory);
    if (sends_ahead) senders_.push_back(std::make_unique<TableSender>());
  }
  for (const io::Schema& schema : stage.outputs()) results.emplace_back(schema, memory);
}

void Slot::send_ahead() {
  const double before = copy_seconds();
  io::EventBatch* input = &batch;
  for (const std::unique_ptr<TableSender>& sender : senders_) {
    sender->send(input->table);
    input = input->companion.get();
  }
  seconds_sending_ = copy_seconds() - before;
}

RowError Slot::locate(const RowError& error, const io::DatasetReader& input) const {
  const io::EventBatch* const second = batch.companion.get();
  const io::EventBatch& guilty = second != nullptr && second->table.schema().name == error.table() ? *second : batch;
  return error.in(input.location(guilty.table.schema().name), guilty.first_row);
}

}  // namespace kreco
