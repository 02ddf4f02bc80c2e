#include "kreco/core/pipeline/pipeline.hpp"

#include <algorithm>
#include <utility>

#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/pipeline/block.hpp"
#include "kreco/core/pipeline/file_thread.hpp"
#include "kreco/core/pipeline/region.hpp"
#include "kreco/core/pipeline/stopwatch.hpp"

namespace kreco {
namespace {

/// Handing single batches from core to core has its price, so it does not pay where parsing takes nearly all the time.
bool overlap_pays(std::size_t batches, double compute_seconds, double seconds) {
  constexpr std::size_t trial_batches = 8;
  constexpr double least_compute_fraction = 0.25;
  return batches >= trial_batches && compute_seconds >= least_compute_fraction * seconds;
}

/// An instance with so many of the host's threads. Only OpenMP has one.
template <class Space>
Space with_threads(const Space& all, [[maybe_unused]] int threads) {
#ifdef KOKKOS_ENABLE_OPENMP
  if constexpr (std::is_same_v<Space, Kokkos::OpenMP>) {
    if (threads != all.concurrency()) return Space(threads);
  }
#endif
  return all;
}

}  // namespace

class Pipeline::Driver {
 public:
  Driver(const Chain& chain, PipelineOptions options)
      : chain_(chain), options_(std::move(options)), outputs_(chain.outputs()) {
    restart();
    if (ProfilingRegion::is_watched()) options_.overlap = Overlap::never;
    for (std::size_t branch = 0; branch < chain.branches(); ++branch) {
      blocks_.emplace_back(std::make_unique<Block>(chain, branch), std::make_unique<Block>(chain, branch));
    }
  }

  void stream(std::size_t branch, const io::DatasetReader& input, std::span<const io::RowSpan> spans,
              io::DatasetWriter& output) {
    io::BatchReader reader(input, chain_.inputs(branch), options_.batch_size, spans);
    // An output has every table, even one that gets no rows.
    for (const io::Schema& schema : outputs_) output.append(io::Table(schema));

    auto& [current, previous] = blocks_[branch];
    current->clear();
    previous->clear();
    const Totals before = totals_;
    const Stopwatch stopwatch;
    bool overlapping =
        options_.overlap == Overlap::always || (options_.overlap == Overlap::if_worthwhile && reader.is_columnar());
    FileThread files;  // one for both reading and writing, since HDF5 serves one at a time
    for (bool more = current->turn_over(reader, output); more;) {
      if (overlapping) {
        auto next = files.start(FileThread::Task([&, &block = *previous] { return block.turn_over(reader, output); }));
        compute(branch, *current, input);
        more = next.get();
        std::swap(current, previous);
        if (!more) previous->turn_over(reader, output);
      } else {
        compute(branch, *current, input);
        more = current->turn_over(reader, output);
        overlapping = options_.overlap == Overlap::if_worthwhile &&
                      overlap_pays(totals_.batches - before.batches, totals_.compute_seconds - before.compute_seconds,
                                   stopwatch.seconds());
      }
    }
    stop_if_interrupted();
  }

  void finish(io::DatasetWriter& output) {
    for (std::size_t number = 0; number < chain_.links().size(); ++number) {
      const Chain::Link& link = chain_.links()[number];
      const ProfilingRegion region(link.app);
      const Stopwatch stopwatch;
      const std::vector<io::Table> tables = link.stage->finish();
      totals_.apps[number].compute_seconds += stopwatch.seconds();
      totals_.compute_seconds += stopwatch.seconds();
      for (const io::Table& table : tables) {
        count_output(table);
        output.append(table);
      }
    }
    stop_if_interrupted();
  }

  void restart() {
    totals_ = {};
    totals_.apps.resize(chain_.links().size());
    totals_.output_rows.resize(outputs_.size());
    rows_made_.assign(chain_.tables().size(), 0);
  }

  [[nodiscard]] int threads() const { return exec_.concurrency(); }
  [[nodiscard]] const Chain& chain() const { return chain_; }
  [[nodiscard]] const Totals& totals() const { return totals_; }

 private:
  void compute(std::size_t branch, const Block& block, const io::DatasetReader& input) {
    for (const std::unique_ptr<Slot>& slot : block.batches()) {
      stop_if_interrupted();
      compute_batch(branch, *slot, block.ids(), input);
      options_.on_progress(totals_);
    }
  }

  void compute_batch(std::size_t branch, Slot& slot, const BatchIds& ids, const io::DatasetReader& input) {
    choose_threads();
    options_.on_events(slot.events);
    const Stopwatch stopwatch;
    for (std::size_t number = 0; number < chain_.links().size(); ++number) {
      if (chain_.links()[number].branch == branch) run_stage(number, slot, ids, input);
    }
    const double stage_seconds = stopwatch.seconds();
    {
      const ProfilingRegion region("copy_out");
      slot.copy_out(exec_);
    }
    const double seconds = slot.seconds_copying_in + stopwatch.seconds();
    totals_.compute_seconds += seconds;
    if (times_copies()) totals_.copy_seconds += seconds - stage_seconds;
    if (branch == 0) totals_.events += slot.events.size();
    ++totals_.batches;
    for (const io::Table* table : slot.results()) count_output(*table);
    for (std::size_t place = 0; place < rows_made_.size(); ++place) {
      if (chain_.tables()[place].branch == branch) rows_made_[place] += slot.table(place).rows();
    }
  }

  void run_stage(std::size_t number, Slot& slot, const BatchIds& ids, const io::DatasetReader& input) {
    const Chain::Link& link = chain_.links()[number];
    const ProfilingRegion region(link.app);
    const Stopwatch stopwatch;
    try {
      link.stage->run(slot.batch_for(link, exec_));
    } catch (const RowError& error) {
      throw ids.decoded(locate(error, link, slot, input));
    }
    if (times_copies()) exec_.fence("kreco::pipeline::timing");
    totals_.apps[number].compute_seconds += stopwatch.seconds();
    totals_.apps[number].items += slot.table(link.item_table).rows();
  }

  /// A stage's error, with the table and the row as the user knows them.
  [[nodiscard]] RowError locate(const RowError& error, const Chain::Link& link, const Slot& slot,
                                const io::DatasetReader& input) const {
    const auto named = std::ranges::find_if(
        link.needs, [&](std::size_t place) { return chain_.tables()[place].schema.name == error.table(); });
    const std::size_t place = named != link.needs.end() ? *named : link.needs[0];
    const Chain::Table& table = chain_.tables()[place];
    const io::EventBatch* const read = slot.table(place).as_read();
    return read != nullptr ? error.in(input.location(table.schema.name), read->first_row)
                           : error.in(chain_.location(table), rows_made_[place]);
  }

  void choose_threads() {
    if (!options_.thread_budget) return;
    ThreadBudget& budget = *options_.thread_budget;
    if (budget.is_due(load_clock())) budget.update(measure_load());
    if (budget.threads() != exec_.concurrency()) exec_ = with_threads(Exec(), budget.threads());
  }

  [[nodiscard]] bool times_copies() const { return takes_device_routes && options_.times_copies; }

  void count_output(const io::Table& table) {
    const auto output = std::ranges::find(outputs_, table.schema().name, &io::Schema::name);
    totals_.output_rows.at(output - outputs_.begin()) += table.rows();
  }

  const Chain& chain_;
  PipelineOptions options_;
  std::vector<io::Schema> outputs_;
  std::vector<std::size_t> rows_made_;  ///< by table, before the present batch
  std::vector<std::pair<std::unique_ptr<Block>, std::unique_ptr<Block>>> blocks_;  ///< by branch
  Exec exec_;
  Totals totals_;
};

Pipeline::Pipeline(const Chain& chain, PipelineOptions options)
    : driver_(std::make_unique<Driver>(chain, std::move(options))) {}

Pipeline::~Pipeline() = default;

void Pipeline::run(const io::DatasetReader& input, io::DatasetWriter& output) {
  for (std::size_t branch = 0; branch < driver_->chain().branches(); ++branch) stream(branch, input, {}, output);
  finish(output);
}

void Pipeline::stream(std::size_t branch, const io::DatasetReader& input, std::span<const io::RowSpan> spans,
                      io::DatasetWriter& output) {
  driver_->stream(branch, input, spans, output);
}

void Pipeline::finish(io::DatasetWriter& output) { driver_->finish(output); }

void Pipeline::restart() { driver_->restart(); }

int Pipeline::threads() const { return driver_->threads(); }

const Totals& Pipeline::totals() const { return driver_->totals(); }

}  // namespace kreco
