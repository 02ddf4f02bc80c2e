#include "kreco/core/pipeline/batch_ids.hpp"

namespace kreco {

BatchIds::BatchIds(const Chain& chain, std::size_t branch, std::pmr::memory_resource& memory)
    : codes_(chain.id_codes()), of_conditions_(codes_.sizes()) {
  if (codes_.widths() == io::IdWidths()) return;
  for (const io::Schema& schema : chain.inputs(branch)) stored_inputs_.emplace_back(schema, memory);
  for (const Chain::Table& table : chain.tables()) {
    if (!table.is_kept || !table.ids.has_wide(table.schema)) continue;
    results_.emplace(table.schema.name, Result{io::Table(table.ids.widened(table.schema)), table.ids});
  }
}

void BatchIds::encode(std::span<io::EventBatch> inputs) {
  codes_.truncate(of_conditions_);
  for (const io::EventBatch& stored : stored_inputs_) codes_.add(stored.table);
  codes_.settle();
  for (auto input = inputs.begin(); const io::EventBatch& stored : stored_inputs_) {
    codes_.encode(stored.table, input->table);
    input->offsets = stored.offsets;
    input->first_row = stored.first_row;
    ++input;
  }
}

const io::Table& BatchIds::decoded(const io::Table& result) {
  const auto entry = results_.find(result.schema().name);
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the batch owns its results
  if (entry == results_.end()) return result;
  auto& [stored, widths] = entry->second;
  codes_.decode(result, stored, widths);
  return stored;
}

}  // namespace kreco
