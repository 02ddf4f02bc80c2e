#include "kreco/apps/embedded/app.hpp"

#include <algorithm>
#include <stdexcept>
#include <tuple>

#include "kreco/apps/embedded/runtime.hpp"
#include "kreco/apps/job/event_list.hpp"
#include "kreco/apps/job/index.hpp"
#include "kreco/apps/job/inputs.hpp"
#include "kreco/apps/job/pipeline_options.hpp"
#include "kreco/core/io/columns.hpp"
#include "kreco/core/io/names.hpp"
#include "kreco/core/io/output/overwrite.hpp"
#include "kreco/core/io/same_bits.hpp"
#include "kreco/core/pipeline/stopwatch.hpp"

namespace kreco::embedded {
namespace {

/// Stands in the metadata for the path of what has none.
constexpr const char* in_memory = "(memory)";

ArrayDataset* arrays_of(const Source& source) {
  const auto* const arrays = std::get_if<std::shared_ptr<ArrayDataset>>(&source);
  return arrays != nullptr ? arrays->get() : nullptr;
}

ThreadBudget exactly(int threads) { return {threads, threads, 0, Load{load_clock()}}; }

/// Whether its values, and not only its columns' names, decide if it is refused for merging collisions.
bool may_merge_events(const io::DatasetReader& input, const io::Schema& table) {
  return input.width_of(table.name, "event") == 0 ||
         std::ranges::any_of(io::ignored_columns(table, input.columns(table.name)), io::may_number_runs);
}

io::Table own_copy(const io::Table& table) {
  io::Table copy(table.schema());
  copy.append(table, 0, table.rows());
  return copy;
}

/// Widens `needed` to hold the table's ids of those kinds that are wide in `prepared`.
void add_needed_widths(const io::DatasetReader& dataset, const io::Schema& table, const io::IdWidths& prepared,
                       io::IdWidths& needed) {
  io::Schema ids{table.name, {}};
  for (const io::Field& field : table.fields) {
    if (prepared.wide_kind(field.name) && dataset.width_of(table.name, field.name) > 0) ids.fields.push_back(field);
  }
  if (ids.fields.empty()) return;
  io::with_wide_ids([&](const io::IdWidths& widths) {
    needed.widen_to(widths);
    std::ignore = dataset.read_all(needed.widened(ids));
  });
}

/// Stages count from their first batch on, so `before` is taken off, and then brought up to date.
void add_summaries(const Chain& chain, std::vector<std::vector<Count>>& before, apps::Account& account) {
  before.resize(chain.links().size());
  for (auto earlier_counts = before.begin(); const Chain::Link& link : chain.links()) {
    Summary summary = link.stage->summary();
    earlier_counts->resize(summary.counts.size());
    for (auto earlier = (earlier_counts++)->begin(); Count & count : summary.counts) {
      count.rows -= std::min(count.rows, std::exchange(earlier->rows, count.rows));
      count.out_of -= std::exchange(earlier->out_of, count.out_of);
      ++earlier;
    }
    account.done.counts.push_back(std::move(summary.counts));
    for (KernelReport& kernel : summary.kernels) kernel.name = chain.qualified(link.app, kernel.name);
    std::ranges::move(summary.kernels, std::back_inserter(account.kernels));
  }
}

/// No app needs this table, so a fault in it must not stop the run.
void list_events_of(const io::DatasetReader& input, const std::string& table, std::vector<Stretches>& lists) try {
  if (input.width_of(table, "event") != 1) return;
  lists.insert(table == "events" ? lists.begin() : lists.end(), find_stretches(input, table));
} catch (const InputError&) {
  return;
}

}  // namespace

std::shared_ptr<const io::DatasetReader> open_source(const Source& source, const std::string& single_table) {
  if (arrays_of(source) != nullptr) return std::get<std::shared_ptr<ArrayDataset>>(source);
  if (path_of(source).empty()) return nullptr;
  return io::open_dataset(path_of(source), {.single_table = single_table});
}

io::Path path_of(const Source& source) {
  return std::holds_alternative<io::Path>(source) ? std::get<io::Path>(source) : io::Path();
}

struct App::Setup {
  const apps::Algorithm& algorithm;
  io::Path config_file;
  io::Config config;
  Chain outline;  ///< is never planned, and serves for its names
  Machine machine;
  bool has_chosen_threads;
  io::Metadata metadata;
};

/// A chain that is ready for inputs of one layout.
struct App::Prepared {
  Chain chain;
  std::string layout{};                       ///< empty for a file, which is planned for anew
  std::vector<io::Table> input_conditions{};  ///< that came with the input
  std::vector<io::Schema> doubtful_tables{};  ///< to be checked for merged events
  std::vector<std::string> warnings{};
  std::vector<std::string> unread_tables{};
  std::vector<std::vector<Count>> counted{};
  std::unique_ptr<Pipeline> on_all_threads{};
  std::unique_ptr<Pipeline> on_one_thread{};
  std::function<void(std::span<const io::EventId>)> on_events{};
};

App::App(const std::string& name, const Configuration& source, std::optional<int> threads, const io::Path& input,
         const io::Path& conditions, const io::Path& output) {
  const apps::Algorithm& algorithm = apps::algorithm_named(name);
  Machine machine = started_machine();
  if (threads && machine.backend == "openmp") machine.threads = *threads;
  io::Config config = source.keys;
  config.set_flag("conditions", conditions);
  config.set_flag("output", output.empty() && config.entries().contains("output") ? in_memory : output);
  try {
    job_ = apps::read_job(algorithm, config, machine, {input.empty() ? in_memory : input});
    setup_ = std::make_shared<const Setup>(Setup{algorithm,
                                                 source.file,
                                                 config,
                                                 apps::make_chain(algorithm, config),
                                                 machine,
                                                 threads.has_value(),
                                                 {version(), machine.backend, config.effective()}});
  } catch (const ParameterError& error) {
    throw config.locate(error);
  }
}

App::~App() = default;

const io::Path& App::conditions_path() const { return job_.conditions; }

void App::set_conditions(std::shared_ptr<ArrayDataset> conditions) {
  conditions_ = std::move(conditions);
  prepared_.reset();
}

std::pair<Result, RunRecord> App::run(const Source& input, const RunOptions& options) {
  if (is_running_) throw std::runtime_error("this App is in the middle of a call, so a signal's handler cannot run it");
  io::refuse_overwrite(options.target.path, path_of(input), "input");
  io::refuse_overwrite(options.target.path, job_.conditions, "conditions");
  io::refuse_overwrite(options.target.path, setup_->config_file, "configuration");
  // A stage that has failed may be in any state, and one without events keeps rows of its input.
  const auto end_run = [&](bool has_failed) {
    is_running_ = false;
    job_.opened_input.reset();
    if (has_failed || !prepared_->chain.has_events()) prepared_.reset();
  };
  is_running_ = true;
  try {
    if (prepared_ && !needs_prepared_widths(input)) prepared_.reset();
    const io::IdWidths known = prepared_ ? prepared_->chain.id_codes().widths() : io::IdWidths();
    std::unique_ptr<std::pair<Result, RunRecord>> outcome;
    io::with_wide_ids([&](const io::IdWidths& wanted) {
      if (wanted != io::IdWidths()) prepared_.reset();
      io::IdWidths widths = known;
      widths.widen_to(wanted);
      outcome = std::make_unique<std::pair<Result, RunRecord>>(run_once(input, widths, options));
    });
    end_run(false);
    return std::move(*outcome);
  } catch (const ParameterError& error) {
    end_run(true);
    throw setup_->config.locate(error);
  } catch (...) {
    end_run(true);
    throw;
  }
}

std::pair<Result, RunRecord> App::run_once(const Source& source, const io::IdWidths& widths,
                                           const RunOptions& options) {
  const Stopwatch stopwatch;
  const Setup& setup = *setup_;
  ArrayDataset* const arrays = arrays_of(source);
  const std::string leading_table = setup.outline.leading_table();
  job_.opened_input = open_source(source, leading_table);
  if (!job_.opened_input) throw InputError("no input: its path is empty");
  const io::DatasetReader& input = *job_.opened_input;
  if (arrays != nullptr && is_prepared_for(*arrays)) {
    for (const io::Schema& table : prepared_->doubtful_tables) io::require_single_event(input, table);
  } else {
    prepare(source, widths);
  }
  std::vector<std::string> warnings = prepared_->warnings;
  const Chain& chain = prepared_->chain;

  ResultWriter output(options.target, "kreco-" + setup.algorithm.name);
  const auto event_list = input.has("events") ? apps::find_event_list(job_, chain) : std::nullopt;
  std::optional<apps::StepTimer> timer;
  if (options.times_steps && setup.machine.is_host) timer.emplace(setup.algorithm.name);
  const ArrayTable* const leader = arrays != nullptr ? arrays->find(leading_table) : nullptr;
  Pipeline& pipeline = pipeline_for(leader);
  std::vector<Stretches> events;
  if (arrays != nullptr) arrays->lends_device_memory = true;
  stream(pipeline, output, leader, events);
  if (arrays != nullptr) arrays->lends_device_memory = false;
  if (event_list) apps::copy_event_list(job_, chain, *event_list, output);
  if (options.lists_events) {
    for (const std::string& table : prepared_->unread_tables) list_events_of(input, table, events);
  }
  output.commit(setup.metadata);

  const Totals& totals = pipeline.totals();
  if (job_.events != apps::EventRange() && totals.batches == 0) {
    warnings.emplace_back("the input has no events in this range");
  }
  apps::Account account{setup.algorithm.name, setup.outline,
                        setup.machine,        1,
                        {totals, totals},     timer ? timer->steps_of(totals) : std::vector<apps::StepTime>(),
                        stopwatch.seconds(),  {}};
  add_summaries(chain, prepared_->counted, account);
  std::ranges::move(apps::warnings_of(account), std::back_inserter(warnings));
  output.result.warnings.insert(output.result.warnings.begin(), warnings.begin(), warnings.end());
  return {std::move(output.result), RunRecord{{setup_, &setup.metadata}, std::move(account), std::move(events)}};
}

bool App::is_prepared_for(const ArrayDataset& input) const {
  return prepared_ && !prepared_->layout.empty() && prepared_->layout == input.layout() &&
         std::ranges::all_of(prepared_->input_conditions,
                             [&](const io::Table& table) { return same_bits(table, input.read_all(table.schema())); });
}

bool App::needs_prepared_widths(const Source& source) const try {
  const Chain& chain = prepared_->chain;
  const io::IdWidths& widths = chain.id_codes().widths();
  if (widths == io::IdWidths()) return true;
  const ArrayDataset* const input = arrays_of(source);
  // Ids outside a range of events are never read, and so do not count.
  if (input == nullptr || job_.events != apps::EventRange() || !is_prepared_for(*input)) return false;
  io::IdWidths needed;
  for (const Chain::Table& table : chain.tables()) {
    if (!table.maker) add_needed_widths(*input, table.schema, widths, needed);
  }
  return needed == widths;
} catch (const InputError&) {
  return false;  // the run itself reports it
}

void App::prepare(const Source& source, const io::IdWidths& widths) {
  const io::DatasetReader& input = *job_.opened_input;
  prepared_.reset();
  prepared_ = std::make_unique<Prepared>(Prepared{apps::make_chain(setup_->algorithm, setup_->config)});
  Chain& chain = prepared_->chain;
  chain.set_id_widths(widths);
  const auto own = conditions_ ? open_source(conditions_) : open_source(job_.conditions);
  const apps::ConditionsUse use = apps::prepare_chain(chain, input, own ? *own : input, job_.launch);
  prepared_->warnings = apps::warnings_of_unused_conditions(job_, chain, use);

  prepared_->unread_tables = input.tables();
  for (std::size_t branch = 0; branch < chain.branches(); ++branch) {
    for (const io::Schema& table : chain.inputs(branch)) {
      if (job_.events == apps::EventRange()) std::erase(prepared_->unread_tables, table.name);
      if (chain.has_events(branch) && may_merge_events(input, table)) prepared_->doubtful_tables.push_back(table);
    }
  }
  const ArrayDataset* const arrays = arrays_of(source);
  if (arrays == nullptr) return;
  prepared_->layout = arrays->layout();
  if (own) return;
  for (const io::Schema& table : use.read) prepared_->input_conditions.push_back(own_copy(input.read_all(table)));
}

Pipeline& App::pipeline_for(const ArrayTable* leader) {
  // For fewer, starting the other threads at every kernel takes longer than they save.
  constexpr std::size_t rows_worth_threads = 2500;
  const Machine& machine = setup_->machine;
  const bool has_threads = machine.backend == "openmp";
  const bool is_small = has_threads && machine.threads > 1 && leader != nullptr && leader->rows < rows_worth_threads &&
                        apps::largest_team_of(job_.launch) == 1;
  std::unique_ptr<Pipeline>& pipeline = is_small ? prepared_->on_one_thread : prepared_->on_all_threads;
  if (!pipeline) {
    PipelineOptions options = apps::pipeline_options(job_.launch, machine, apps::Ranks());
    if (is_small || (has_threads && setup_->has_chosen_threads)) {
      options.thread_budget = exactly(is_small ? 1 : machine.threads);
    }
    if (leader != nullptr && !machine.has_own_memory) options.overlap = Overlap::never;
    options.times_copies = true;
    options.on_events = [&prepared = *prepared_](std::span<const io::EventId> events) { prepared.on_events(events); };
    pipeline = std::make_unique<Pipeline>(prepared_->chain, std::move(options));
  }
  pipeline->restart();
  return *pipeline;
}

void App::stream(Pipeline& pipeline, ResultWriter& output, const ArrayTable* leader, std::vector<Stretches>& events) {
  const Chain& chain = prepared_->chain;
  const bool writes_on_this_thread = leader != nullptr && !setup_->machine.has_own_memory;
  const bool reads_all_once = chain.branches() == 1 && job_.events == apps::EventRange();
  prepared_->on_events = [&](std::span<const io::EventId> ids) {
    for (const io::EventId& id : ids) events.back().add(id);
    if (!writes_on_this_thread) return;
    if (reads_all_once) output.expect(static_cast<double>(leader->rows_read) / static_cast<double>(leader->rows));
    output.copy_on_all_threads(pipeline.threads() > 1 && pipeline.threads() == started_machine().threads);
  };
  const auto stream_spans = [&](std::size_t branch, std::span<const io::RowSpan> spans) {
    events.emplace_back();
    pipeline.stream(branch, *job_.opened_input, spans, output);
  };
  if (job_.events == apps::EventRange()) {
    for (std::size_t branch = 0; branch < chain.branches(); ++branch) stream_spans(branch, {});
  } else {
    for (const apps::Piece& piece : apps::merge_pieces(apps::index_events(job_, chain), 1)) {
      stream_spans(piece.branch, piece.spans);
    }
  }
  pipeline.finish(output);
}

}  // namespace kreco::embedded
