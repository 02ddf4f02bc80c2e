#include "kreco/core/pipeline/slot.hpp"

#include <memory_resource>

#include "kreco/core/pipeline/stopwatch.hpp"

namespace kreco {
namespace {

/// A device reads and writes pinned host memory by itself, while it computes.
class PinnedMemory : public std::pmr::memory_resource {
  using Space = Kokkos::SharedHostPinnedSpace;

  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    try {
      return Space().allocate("kreco::pipeline::table", bytes);
    } catch (const std::exception&) {
      refuse_allocation("a pinned table", bytes);
    }
  }
  void do_deallocate(void* memory, std::size_t bytes, std::size_t /*alignment*/) override {
    Space().deallocate("kreco::pipeline::table", memory, bytes);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

/// On a GPU, a stream of its own. A host has only threads to divide, and the kernels need them all.
Exec new_instance() {
  if constexpr (runs_on_host) {
    return {};
  } else {
    return Kokkos::Experimental::partition_space(Exec(), 1)[0];
  }
}

}  // namespace

std::pmr::memory_resource& table_memory() {
  static PinnedMemory pinned;
  return takes_device_routes ? pinned : *std::pmr::new_delete_resource();
}

Slot::Slot(const Chain& chain, std::size_t branch) : sender_(new_instance()) {
  // The Columns point into these.
  inputs_.reserve(chain.tables().size());
  made_.reserve(chain.tables().size());
  for (const Chain::Table& table : chain.tables()) {
    std::unique_ptr<Columns>& columns = tables_.emplace_back();
    if (table.branch != branch) continue;
    io::EventBatch& host = (table.maker ? made_ : inputs_).emplace_back(table.schema, table_memory());
    columns = std::make_unique<Columns>(host, !table.maker);
    if (!table.is_kept) continue;
    kept_.push_back(columns.get());
    results_.push_back(&host.table);
  }
}

void Slot::copy_in(std::span<const io::EventId> block_events, std::span<const io::EventBatch> block, std::size_t first,
                   std::size_t end) {
  events.assign(block_events.begin() + first, block_events.begin() + end);
  for (std::size_t table = 0; table < block.size(); ++table) inputs_[table].refer_to(block[table], first, end);
  const Stopwatch stopwatch;
  for (const std::unique_ptr<Columns>& columns : tables_) {
    if (columns && columns->as_read() != nullptr) columns->copy_in(sender_);
  }
  if (!takes_device_routes) return;
  sender_.fence("kreco::pipeline::inputs");
  seconds_copying_in = stopwatch.seconds();
}

Batch Slot::batch_for(const Chain::Link& link, const Exec& exec, int worker) {
  const auto at = [&](const std::vector<std::size_t>& places) {
    std::vector<Columns*> tables;
    tables.reserve(places.size());
    for (const std::size_t place : places) tables.push_back(tables_[place].get());
    return tables;
  };
  return {exec, worker, events, at(link.needs), at(link.makes)};
}

void Slot::copy_out(const Exec& exec) {
  for (Columns* const columns : kept_) columns->copy_out(exec, events.size());
  exec.fence("kreco::pipeline::results");
  for (Columns* const columns : kept_) columns->fill_events(events);
}

}  // namespace kreco
