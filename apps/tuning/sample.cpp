#include "kreco/apps/tuning/sample.hpp"

#include <algorithm>

#include "kreco/apps/job/campaign.hpp"
#include "kreco/apps/job/inputs.hpp"
#include "kreco/core/io/dataset_view.hpp"
#include "kreco/core/io/events/batch_reader.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/pipeline/stopwatch.hpp"

namespace kreco::apps {
namespace {

std::unique_ptr<io::MemoryDataset> simulate_rows(const Algorithm& algorithm, io::Config config,
                                                 const std::string& leader, const SampleSize& size) {
  const Stopwatch stopwatch;
  const Campaign campaign = read_campaign(algorithm, config);
  auto dataset = std::make_unique<io::MemoryDataset>("the simulation");
  for (const io::Table& table : campaign.simulator->conditions_tables()) dataset->append(table);

  std::vector<std::vector<io::Table>> simulated;
  // An event may be empty, so the number of events has a limit too.
  for (std::size_t event = 0; event < std::max<std::size_t>(size.rows, 100); ++event) {
    stop_if_interrupted();
    if (event == 0 || (event == simulated.size() && stopwatch.seconds() < size.seconds)) {
      simulated.push_back(campaign.simulator->event_tables(event + 1));
    }
    for (io::Table& table : simulated[event % simulated.size()]) {
      std::ranges::fill(table.column<std::uint64_t>("event"), event + 1);
      dataset->append(table);
    }
    if (!dataset->has(leader)) throw InputError("the simulation makes no table " + leader + ": give --input PATH");
    if (dataset->table(leader).rows() >= size.rows) break;
  }
  return dataset;
}

PipelineOptions options_to_try(const LaunchSettings& launch, const Chain& chain) {
  const Machine machine = describe_machine();
  PipelineOptions options{.batch_size = batch_size(launch, machine), .times_copies = true};
  use_workers(options, launch, machine, chain);
  return options;
}

}  // namespace

std::size_t rows_to_time(const Machine& machine) {
  const std::size_t batches = machine.is_host ? 4 : 1;
  return std::max<std::size_t>(batches * batch_size({}, machine).rows, 200'000);
}

Sample::Sample(const Algorithm& algorithm, io::Config config, const SampleSize& size)
    : algorithm_(algorithm), config_(std::move(config)) {
  io::Config checked = config_;
  job_ = read_job(algorithm, checked, describe_machine(), {});
  const Chain chain = make_chain(algorithm, config_);
  if (job_.inputs.empty()) {
    source_ = simulate_rows(algorithm, config_, chain.leading_table(), size);
  } else {
    source_ = open_input(job_.inputs[0], chain);
  }
  conditions_ = source_;
  if (!job_.conditions.empty()) conditions_ = io::open_dataset(job_.conditions);
  io::with_wide_ids([&](const io::IdWidths& widths) {
    id_widths_ = widths;
    take_sample(size.rows);
  });
}

void Sample::take_sample(std::size_t rows) {
  tables_ = io::MemoryDataset("the sample");
  events_ = 0;
  Chain chain = make_chain(algorithm_, config_);
  chain.set_id_widths(id_widths_);
  plan_chain(chain, *source_, *conditions_);
  chain.prepare(*conditions_, {});  // The conditions may have wide ids too.
  batches_ = options_to_try(job_.launch, chain).batch_size;
  for (std::size_t branch = 0; branch < chain.branches(); ++branch) take_events(chain, branch, rows);
}

void Sample::take_events(const Chain& chain, std::size_t branch, std::size_t rows) {
  const std::vector<io::Schema> schemas = chain.inputs(branch);
  io::BatchReader reader(*source_, schemas, {.rows = std::min<std::size_t>(rows, 4096)});
  std::vector<io::EventBatch> batch(schemas.begin(), schemas.end());
  std::size_t taken = 0;
  for (std::vector<io::EventId> events; taken < rows && reader.next(events, batch);) {
    stop_if_interrupted();
    for (const io::EventBatch& table : batch) tables_.append(table.table);
    taken += batch[0].table.rows();
    if (branch == 0) events_ += chain.has_events() ? events.size() : batch[0].table.rows();
  }
  if (taken == 0) throw InputError(source_->location(schemas[0].name) + ": there are no rows to measure with");
  if (branch == 0) rows_ = taken;
}

Chain Sample::prepared_chain(const LaunchSettings& launch) const {
  Chain chain = make_chain(algorithm_, config_);
  chain.set_id_widths(id_widths_);
  chain.plan(*source_, *conditions_);
  chain.prepare(*conditions_, launch);
  return chain;
}

Trial::Trial(const Sample& sample, const LaunchSettings& launch)
    : sample_(sample), chain_(sample.prepared_chain(launch)), pipeline_(chain_, options_to_try(launch, chain_)) {}

double Trial::pass(io::MemoryDataset* output) {
  // Each batch is copied afresh, which leaves the caches as reading a file does. Messages name the source.
  const io::DatasetView input(sample_.source(),
                              [&](const io::Schema& schema) { return sample_.tables().open(schema); });
  NoOutput nowhere;
  pipeline_.restart();
  pipeline_.run(input, output != nullptr ? *output : static_cast<io::DatasetWriter&>(nowhere));
  const Totals& totals = pipeline_.totals();
  items_ = totals.items();
  // No setting changes the copies to and from a GPU, and they would drown the kernels.
  return totals.compute_seconds - totals.copy_seconds;
}

}  // namespace kreco::apps
