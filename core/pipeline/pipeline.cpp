#include "kreco/core/pipeline/pipeline.hpp"

#include <future>
#include <utility>

#include "kreco/core/io/events/batch_reader.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/pipeline/slot.hpp"
#include "kreco/core/pipeline/stopwatch.hpp"

namespace kreco {
namespace {

void count_output(const std::vector<io::Table>& results, Totals& totals) {
  for (std::size_t table = 0; table < results.size(); ++table) totals.output_rows[table] += results[table].rows();
}

void process(Stage& stage, const io::DatasetReader& input, Slot& slot, Totals& totals) {
  totals.events += slot.batch.events();
  ++totals.batches;
  const double copying_before = copy_seconds();
  const Stopwatch stopwatch;
  try {
    stage.process(slot.batch, slot.results);
  } catch (const RowError& error) {
    throw slot.locate(error, input);
  }
  totals.compute_seconds += slot.seconds_sending() + stopwatch.seconds();
  totals.copy_seconds += slot.seconds_sending() + (copy_seconds() - copying_before);
  totals.items += stage.items(slot.batch.table.rows(), slot.results);
  count_output(slot.results, totals);
}

void finish(Stage& stage, io::DatasetWriter& output, Totals& totals) {
  std::vector<io::Table> results = Slot(stage, false).results;
  const Stopwatch stopwatch;
  stage.finish(results);
  totals.compute_seconds += stopwatch.seconds();
  count_output(results, totals);
  for (const io::Table& table : results) output.append(table);
}

/// Handing batches from core to core has its price, so it does not pay where the files take nearly all the time.
bool overlap_pays(const Totals& totals, double seconds) {
  constexpr std::size_t trial_batches = 8;
  constexpr double least_compute_share = 0.25;
  return totals.batches >= trial_batches && totals.compute_seconds >= least_compute_share * seconds;
}

}  // namespace

Totals run_pipeline(Stage& stage, const io::DatasetReader& input, io::DatasetWriter& output,
                    const PipelineOptions& options) {
  io::BatchReader reader(input, stage.input(), stage.companion(), options.batch_size);
  // Writes a slot's results and reads the next batch into it. A new slot's empty results create the tables.
  const auto turn_over = [&](Slot& slot) {
    for (const io::Table& table : slot.results) output.append(table);
    const bool more = reader.next(slot.batch);
    if (more) slot.send_ahead();
    return more;
  };

  Totals totals;
  totals.output_rows.resize(stage.outputs().size());
  Slot current(stage, options.sends_ahead);
  Slot previous(stage, options.sends_ahead);
  const Stopwatch stopwatch;
  bool overlapping = options.overlap == Overlap::always;
  for (bool more = turn_over(current); more;) {
    stop_if_interrupted();
    if (overlapping) {
      // One thread does all reading and writing, since HDF5 serves one at a time.
      std::future<bool> next = std::async(std::launch::async, turn_over, std::ref(previous));
      process(stage, input, current, totals);
      more = next.get();
      std::swap(current, previous);
      if (!more) turn_over(previous);
    } else {
      process(stage, input, current, totals);
      more = turn_over(current);
      overlapping = options.overlap == Overlap::if_worthwhile && overlap_pays(totals, stopwatch.seconds());
    }
    options.on_progress(totals);
  }
  stop_if_interrupted();
  finish(stage, output, totals);
  stop_if_interrupted();
  return totals;
}

}  // namespace kreco
