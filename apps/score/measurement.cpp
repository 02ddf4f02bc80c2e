#include "kreco/apps/score/measurement.hpp"

#include <algorithm>

#include "kreco/apps/job/campaign.hpp"
#include "kreco/apps/job/inputs.hpp"
#include "kreco/apps/job/pipeline_options.hpp"
#include "kreco/apps/score/repeated_events.hpp"
#include "kreco/apps/tuning/sample.hpp"
#include "kreco/core/pipeline/stopwatch.hpp"

namespace kreco::apps {
namespace {

std::size_t divided_up(std::size_t whole, std::size_t part) { return (whole + part - 1) / part; }

struct PassShape {
  std::size_t batch_events;
  Repetition repetition;
};

/// Batches that are full, or as nearly as whole repeats allow, since a short one would leave most of a machine idle.
PassShape shape_of_pass(std::size_t events, std::size_t rows, const LaunchSettings& launch) {
  const Machine machine = describe_machine();
  const io::BatchSize size = batch_size(launch, machine);
  const auto events_in = [&](std::size_t wanted_rows) {
    return divided_up(wanted_rows * events, rows * size.event_multiple) * size.event_multiple;
  };
  // A number that suits small events would not fit in memory with large ones.
  const std::size_t batch =
      size.events ? std::min<std::size_t>(*size.events, events_in(device_batch_rows)) : events_in(size.rows);
  const std::size_t batches = divided_up(events_in(rows_to_time(machine)), batch);
  return {batch, {events, std::max<std::size_t>(batches * batch / events, 1)}};
}

}  // namespace

io::MemoryDataset simulate_scenario(const Scenario& scenario) {
  io::Config config = with_workload(scenario.settings);
  const Campaign campaign = read_campaign(algorithm_named(scenario.app), config);
  io::MemoryDataset dataset("the workload");
  for (const io::Table& table : campaign.simulator->conditions_tables()) dataset.append(table);
  for (int event = 1; event <= scenario.events; ++event) {
    for (const io::Table& table : campaign.simulator->event_tables(event)) dataset.append(table);
  }
  return dataset;
}

Measurement measure_workload(const Workload& workload, const io::MemoryDataset& input, const MeasureOptions& options,
                             io::MemoryDataset& result) {
  Chain chain = make_chain(algorithm_named(workload.app), with_workload(workload.settings));
  prepare_chain(chain, input, input, options.launch);
  const Repetition once{static_cast<std::size_t>(workload.scenario->events)};
  PassShape shape = shape_of_pass(once.events, input.table(chain.leading_table()).rows(), options.launch);
  if (options.seconds == 0) shape.repetition = once;
  io::MemoryDataset events("the workload");
  for (const io::Schema& schema : chain.inputs(0)) append_repeated(input.read_all(schema), shape.repetition, events);

  Pipeline pipeline(chain, {.batch_size = {.events = static_cast<int>(shape.batch_events)}, .times_copies = true});
  const Totals& totals = pipeline.totals();
  pipeline.run(events, result);
  Measurement measured{checksum_of(input, once), checksum_of(result, shape.repetition), shape.batch_events,
                       totals.events, totals.items()};
  if (options.seconds == 0) return measured;

  options.before_timing();
  pipeline.restart();
  NoOutput nowhere;
  for (const Stopwatch stopwatch; measured.seconds.empty() || stopwatch.seconds() < options.seconds;) {
    const double before = totals.compute_seconds;
    pipeline.run(events, nowhere);
    measured.seconds.push_back(totals.compute_seconds - before);
  }
  measured.copy_fraction = totals.copy_seconds / totals.compute_seconds;
  return measured;
}

}  // namespace kreco::apps
