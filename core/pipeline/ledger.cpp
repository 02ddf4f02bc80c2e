#include "kreco/core/pipeline/ledger.hpp"

#include <algorithm>
#include <numeric>

namespace kreco {

Ledger::Ledger(const Chain& chain, std::span<const io::Schema> outputs, int workers, bool times_copies)
    : chain_(&chain),
      times_copies_(times_copies),
      outputs_(outputs),
      rows_made_(chain.tables().size()),
      seconds_by_worker_(workers, std::vector<double>(chain.links().size() + 1)) {
  totals_.apps.resize(chain.links().size());
  totals_.output_rows.resize(outputs_.size());
}

void Ledger::add_batch(std::size_t branch, const Slot& slot, const BatchIds& ids, const io::DatasetReader& input) {
  const Slot::Outcome& outcome = slot.outcome;
  try {
    if (outcome.error) std::rethrow_exception(outcome.error);
  } catch (const RowError& error) {
    throw ids.decoded(locate(error, slot, input));
  }
  const std::vector<Chain::Link>& links = chain_->links();
  for (std::size_t number = 0; number < links.size(); ++number) {
    if (links[number].branch == branch) totals_.apps[number].items += slot.table(links[number].item_table).rows();
    add_seconds(outcome.worker, number, outcome.seconds[number]);
  }
  const double copy_seconds = slot.seconds_copying_in + outcome.seconds_copying_out;
  add_seconds(outcome.worker, links.size(), copy_seconds);
  if (times_copies_) totals_.copy_seconds += copy_seconds;
  if (branch == 0) totals_.events += slot.events.size();
  ++totals_.batches;
  for (const io::Table* table : slot.results()) count_output(*table);
  for (std::size_t place = 0; place < rows_made_.size(); ++place) {
    if (chain_->tables()[place].branch == branch) rows_made_[place] += slot.table(place).rows();
  }
}

void Ledger::add_finish(std::size_t link, double seconds, const std::vector<io::Table>& tables) {
  add_seconds(0, link, seconds);
  for (const io::Table& table : tables) count_output(table);
}

RowError Ledger::locate(const RowError& error, const Slot& slot, const io::DatasetReader& input) const {
  const Chain::Link& link = chain_->links().at(slot.outcome.seconds.size());
  const auto named = std::ranges::find_if(
      link.needs, [&](std::size_t place) { return chain_->tables()[place].schema.name == error.table(); });
  const std::size_t place = named != link.needs.end() ? *named : link.needs[0];
  const Chain::Table& table = chain_->tables()[place];
  const io::EventBatch* const read = slot.table(place).as_read();
  return read != nullptr ? error.in(input.location(table.schema.name), read->first_row)
                         : error.in(chain_->location(table), rows_made_[place]);
}

void Ledger::add_seconds(int worker, std::size_t part, double seconds) {
  std::vector<double>& own = seconds_by_worker_[worker];
  own[part] += seconds;
  totals_.seconds_of_all_workers += seconds;
  const double sum = std::reduce(own.begin(), own.end());
  if (sum < totals_.compute_seconds) return;
  totals_.compute_seconds = sum;
  for (std::size_t link = 0; link < totals_.apps.size(); ++link) totals_.apps[link].compute_seconds = own[link];
}

void Ledger::count_output(const io::Table& table) {
  const auto output = std::ranges::find(outputs_, table.schema().name, &io::Schema::name);
  totals_.output_rows.at(output - outputs_.begin()) += table.rows();
}

}  // namespace kreco
