#include "kreco/apps/tuning/sample.hpp"

#include <algorithm>

#include "kreco/apps/job/campaign.hpp"
#include "kreco/core/io/events/batch_reader.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/pipeline/stopwatch.hpp"

namespace kreco::apps {
namespace {

std::unique_ptr<MemoryDataset> simulate_rows(const Algorithm& algorithm, io::Config config, const Stage& stage,
                                             const SampleSize& size) {
  const Stopwatch stopwatch;
  const Campaign campaign = read_campaign(algorithm, config);
  auto dataset = std::make_unique<MemoryDataset>("the simulation");
  for (const io::Table& table : campaign.simulator->conditions_tables()) dataset->append(table);

  const std::string leader = stage.input().name;
  const std::string companion = stage.companion().value_or(io::Schema()).name;
  std::vector<std::vector<io::Table>> simulated;
  // An event may be empty, so the number of events has a limit too.
  for (std::size_t event = 0; event < std::max<std::size_t>(size.rows, 100); ++event) {
    stop_if_interrupted();
    if (event == 0 || (event == simulated.size() && stopwatch.seconds() < size.seconds)) {
      simulated.push_back(campaign.simulator->event_tables(event + 1));
      std::erase_if(simulated.back(), [&](const io::Table& table) {
        return table.schema().name != leader && table.schema().name != companion;
      });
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

}  // namespace

Sample::Sample(const Algorithm& algorithm, io::Config config, const SampleSize& size)
    : algorithm_(algorithm), config_(std::move(config)) {
  const std::unique_ptr<Stage> stage = algorithm.make_stage();
  io::Config checked = config_;
  job_ = read_job(algorithm, *stage, checked, describe_machine(), {});
  if (job_.inputs.empty()) {
    source_ = simulate_rows(algorithm, config_, *stage, size);
  } else {
    source_ = open_input(job_.inputs[0], *stage);
  }
  conditions_ = source_;
  if (!job_.conditions.empty()) conditions_ = io::open_dataset(job_.conditions);
  take_events(size.rows);
}

void Sample::take_events(std::size_t rows) {
  const std::unique_ptr<Stage> stage = inspecting_stage();
  io::BatchReader reader(*source_, stage->input(), stage->companion(), {.rows = std::min<std::size_t>(rows, 4096)});
  for (io::EventBatch batch(stage->input()); rows_ < rows && reader.next(batch);) {
    stop_if_interrupted();
    tables_.append(batch.table);
    if (batch.companion) tables_.append(batch.companion->table);
    rows_ += batch.table.rows();
    events_ += has_events(*stage) ? batch.events() : batch.table.rows();
  }
  if (rows_ == 0) throw InputError(source_->location(stage->input().name) + ": there are no rows to measure with");
}

std::unique_ptr<Stage> Sample::inspecting_stage() const {
  std::unique_ptr<Stage> stage = algorithm_.make_stage();
  io::Config config = config_;
  stage->configure(config);
  stage->inspect(*source_);
  return stage;
}

std::unique_ptr<Stage> Sample::prepared_stage(const LaunchSettings& launch) const {
  std::unique_ptr<Stage> stage = inspecting_stage();
  stage->prepare(*conditions_, launch);
  return stage;
}

Trial::Trial(const Sample& sample, const LaunchSettings& launch)
    : sample_(sample),
      batch_size_(batch_size(launch, describe_machine())),
      stage_(sample.prepared_stage(launch)),
      slot_(*stage_, describe_machine().has_own_memory) {}

double Trial::pass(MemoryDataset* output) {
  double seconds = 0;
  const auto time = [&](const auto& work) {
    stop_if_interrupted();
    // No setting changes the copies to and from a GPU, and they would drown the kernels.
    const double copying_before = copy_seconds();
    const Stopwatch stopwatch;
    work();
    seconds += stopwatch.seconds() - (copy_seconds() - copying_before);
    if (output == nullptr) return;
    for (const io::Table& table : slot_.results) output->append(table);
  };

  items_ = 0;
  // Each batch is copied afresh, as a stage may take its columns; that also leaves the caches as reading a file does.
  for (io::BatchReader reader(sample_.tables(), stage_->input(), stage_->companion(), batch_size_);
       reader.next(slot_.batch);) {
    slot_.send_ahead();
    try {
      time([&] { stage_->process(slot_.batch, slot_.results); });
    } catch (const RowError& error) {
      throw slot_.locate(error, sample_.source());
    }
    items_ += stage_->items(slot_.batch.table.rows(), slot_.results);
  }
  for (io::Table& table : slot_.results) table.resize(0);
  time([&] { stage_->finish(slot_.results); });
  for (io::Table& table : slot_.results) table.resize(0);
  return seconds;
}

}  // namespace kreco::apps
