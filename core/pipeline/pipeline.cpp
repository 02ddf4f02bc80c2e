#include "kreco/core/pipeline/pipeline.hpp"

#include <utility>

#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/pipeline/block.hpp"
#include "kreco/core/pipeline/block_queue.hpp"
#include "kreco/core/pipeline/file_thread.hpp"
#include "kreco/core/pipeline/host_threads.hpp"
#include "kreco/core/pipeline/ledger.hpp"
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

}  // namespace

class Pipeline::Driver {
 public:
  Driver(const Chain& chain, PipelineOptions options)
      : chain_(chain), options_(std::move(options)), outputs_(chain.outputs()), ledger_(new_ledger()) {
    if (ProfilingRegion::is_watched()) options_.overlap = Overlap::never;
    for (std::size_t branch = 0; branch < chain.branches(); ++branch) {
      auto& blocks = blocks_.emplace_back(2 * options_.workers);
      for (std::unique_ptr<Block>& block : blocks) block = std::make_unique<Block>(chain, branch);
    }
  }

  void stream(std::size_t branch, const io::DatasetReader& input, std::span<const io::RowSpan> spans,
              io::DatasetWriter& output) {
    io::BatchReader reader(input, chain_.inputs(branch), options_.batch_size, spans);
    // An output has every table, even one that gets no rows.
    for (const io::Schema& schema : outputs_) output.append(io::Table(schema));
    const Stream stream{branch, input, reader, output};
    options_.workers > 1 ? stream_on_workers(stream) : stream_in_turn(stream);
    stop_if_interrupted();
  }

  void finish(io::DatasetWriter& output) {
    for (std::size_t number = 0; number < chain_.links().size(); ++number) {
      const Chain::Link& link = chain_.links()[number];
      const ProfilingRegion region(link.app);
      const Stopwatch stopwatch;
      const std::vector<io::Table> tables = link.stage->finish();
      ledger_.add_finish(number, stopwatch.seconds(), tables);
      for (const io::Table& table : tables) output.append(table);
    }
    stop_if_interrupted();
  }

  void restart() { ledger_ = new_ledger(); }

  [[nodiscard]] int threads() const { return exec_.concurrency(); }
  [[nodiscard]] const Chain& chain() const { return chain_; }
  [[nodiscard]] const Totals& totals() const { return ledger_.totals(); }

 private:
  struct Stream {
    std::size_t branch;
    const io::DatasetReader& input;
    io::BatchReader& reader;
    io::DatasetWriter& output;
  };

  /// Every batch gets all the threads, or the device.
  void stream_in_turn(const Stream& stream) {
    Block* current = blocks_[stream.branch][0].get();
    Block* previous = blocks_[stream.branch][1].get();
    previous->clear();
    const Totals before = totals();
    const Stopwatch stopwatch;
    bool overlapping = options_.overlap == Overlap::always ||
                       (options_.overlap == Overlap::if_worthwhile && stream.reader.is_columnar());
    const auto turn_over = [&](Block* block) {
      block->write(stream.output);
      return block->read(stream.reader);
    };
    const auto compute_current = [&] {
      for (const std::unique_ptr<Slot>& slot : current->batches()) {
        choose_threads();
        options_.on_events(slot->events);
        compute(stream.branch, *slot, exec_, 0);
        account(stream, *slot, *current);
      }
    };
    FileThread files;  // one for both reading and writing, since HDF5 serves one at a time
    for (bool more = current->read(stream.reader); more;) {
      if (overlapping) {
        auto next = files.start(FileThread::Task([=] { return turn_over(previous); }));
        compute_current();
        more = next.get();
        std::swap(current, previous);
        if (!more) previous->write(stream.output);
      } else {
        compute_current();
        more = turn_over(current);
        overlapping = options_.overlap == Overlap::if_worthwhile &&
                      overlap_pays(totals().batches - before.batches, totals().compute_seconds - before.compute_seconds,
                                   stopwatch.seconds());
      }
    }
  }

  /// No thread waits for another at a kernel's end, and a block stays in one core's cache.
  void stream_on_workers(const Stream& stream) {
    std::vector<Block*> blocks;
    for (const std::unique_ptr<Block>& block : blocks_[stream.branch]) blocks.push_back(block.get());
    const auto read = [&](Block& block) { return block.read(stream.reader); };
    const auto write = [&](Block& block) {
      for (const std::unique_ptr<Slot>& slot : block.batches()) account(stream, *slot, block);
      block.write(stream.output);
    };
    BlockQueue queue(blocks, read, write, [&] { return allowed_threads().value_or(options_.workers); });
    const auto work = [&](int worker, const Exec& exec) {
      for (Block* block = nullptr; (block = queue.exchange(worker, block)) != nullptr;) {
        for (const std::unique_ptr<Slot>& slot : block->batches()) compute(stream.branch, *slot, exec, worker);
      }
    };
    if (queue.read_ahead() && queue.read_ahead()) {
      on_workers(Exec(), options_.workers, work);
    } else {
      choose_threads();  // a lone block may be one large event, which they can divide
      work(0, exec_);
    }
    queue.finish();
  }

  /// It changes nothing of the driver's, and leaves any error in the slot.
  void compute(std::size_t branch, Slot& slot, const Exec& exec, int worker) const {
    Slot::Outcome& outcome = slot.outcome;
    outcome.worker = worker;
    outcome.seconds.clear();
    outcome.error = nullptr;
    try {
      stop_if_interrupted();
      for (const Chain::Link& link : chain_.links()) {
        outcome.seconds.push_back(link.branch == branch ? run_stage(link, slot.batch_for(link, exec, worker)) : 0.0);
      }
      const ProfilingRegion region("copy_out");
      const Stopwatch stopwatch;
      slot.copy_out(exec);
      outcome.seconds_copying_out = stopwatch.seconds();
    } catch (...) {
      outcome.error = std::current_exception();
    }
  }

  /// Returns the seconds that it took.
  [[nodiscard]] double run_stage(const Chain::Link& link, const Batch& batch) const {
    const ProfilingRegion region(link.app);
    const Stopwatch stopwatch;
    link.stage->run(batch);
    if (times_copies()) batch.exec.fence("kreco::pipeline::timing");
    return stopwatch.seconds();
  }

  void account(const Stream& stream, const Slot& slot, const Block& block) {
    ledger_.add_batch(stream.branch, slot, block.ids(), stream.input);
    options_.on_progress(totals());
  }

  /// None without a budget.
  std::optional<int> allowed_threads() {
    if (!options_.thread_budget) return std::nullopt;
    ThreadBudget& budget = *options_.thread_budget;
    if (budget.is_due(load_clock())) budget.update(measure_load());
    return budget.threads();
  }

  void choose_threads() {
    const std::optional<int> threads = allowed_threads();
    if (threads && *threads != exec_.concurrency()) exec_ = with_threads(Exec(), *threads);
  }

  [[nodiscard]] bool times_copies() const { return takes_device_routes && options_.times_copies; }

  [[nodiscard]] Ledger new_ledger() const { return {chain_, outputs_, options_.workers, times_copies()}; }

  const Chain& chain_;
  PipelineOptions options_;
  std::vector<io::Schema> outputs_;
  std::vector<std::vector<std::unique_ptr<Block>>> blocks_;  ///< by branch
  Exec exec_;
  Ledger ledger_;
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
