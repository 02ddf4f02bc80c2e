// The one driver behind every app.

#include <algorithm>
#include <climits>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/apps/cli/progress.hpp"
#include "kreco/apps/cli/report.hpp"
#include "kreco/apps/commands/commands.hpp"
#include "kreco/apps/job/inputs.hpp"
#include "kreco/apps/job/step_timer.hpp"
#include "kreco/apps/job/work.hpp"
#include "kreco/core/io/output/interrupt.hpp"

namespace kreco::apps {
namespace {

/// What a finished run has to tell.
struct Account {
  const Algorithm& algorithm;
  const Stage& stage;
  const Machine& machine;
  int ranks;
  WorkDone done;
  std::vector<StepTime> steps;
  double seconds;
};

/// With the time between the kernels as a last step.
std::vector<StepTime> steps_of(const StepTimer& timer, double compute_seconds) {
  std::vector<StepTime> steps = timer.steps();
  for (const StepTime& step : steps) compute_seconds -= step.seconds;
  steps.push_back({"other", std::max(compute_seconds, 0.0)});
  return steps;
}

JsonObject make_report(const Account& account) {
  const Totals& totals = account.done.totals;
  JsonObject kernels;
  for (const KernelReport& kernel : account.stage.kernels()) {
    kernels.object(kernel.name, JsonObject()
                                    .number("team_size", kernel.team_size)
                                    .number("vector_length", kernel.vector_length)
                                    .number("scratch_level", kernel.scratch_level));
  }
  JsonObject report;
  report.word("app", account.algorithm.name)
      .word("version", version())
      .number("events", static_cast<double>(totals.events))
      .number("items", static_cast<double>(totals.items))
      .number("batches", static_cast<double>(totals.batches))
      .number("compute_seconds", totals.compute_seconds)
      .number("copy_seconds", totals.copy_seconds)
      .number("kernel_seconds", totals.compute_seconds - totals.copy_seconds)
      .number("total_seconds", account.seconds)
      .word("backend", account.machine.backend)
      .word("device", account.machine.device)
      .number("threads", account.machine.threads)
      .number("vector_width", account.machine.vector_width)
      .number("ranks", account.ranks)
      .number("parts", static_cast<double>(account.done.parts))
      .number("resumed_parts", static_cast<double>(account.done.resumed_parts))
      .object("kernels", kernels);
  JsonObject steps;
  for (const StepTime& step : account.steps) steps.number(step.name, step.seconds);
  return account.steps.empty() ? report : report.object("steps", steps);
}

std::string item_name(const Algorithm& algorithm, const Stage& stage) {
  return stage.item_name().value_or(algorithm.item);
}

void print_summary(const Account& account, const io::Path& output) {
  const Stage& stage = account.stage;
  const Totals& totals = account.done.totals;
  const std::string item = item_name(account.algorithm, stage);
  const std::string items = count_of(totals.items, item);
  fmt::print("{} in {} on {}, {}{}\n",
             has_events(stage) ? fmt::format("Reconstructed {} ({})", count_of(totals.events, "event"), items)
                               : "Processed " + items,
             duration_text(account.seconds), account.machine.backend,
             account.ranks > 1 ? count_of(account.ranks, "rank") + " of " : "",
             count_of(account.machine.threads, "thread"));
  if (account.done.resumed_parts > 0) {
    fmt::print("  resumed  {} of {} were done before\n", account.done.resumed_parts,
               count_of(account.done.parts, "part"));
  }
  const double per_item = totals.compute_seconds / static_cast<double>(totals.items);
  if (totals.events > 0 && totals.items > 0) {
    const double per_event = totals.compute_seconds / static_cast<double>(totals.events);
    fmt::print("  compute  {} events/s: {} an event, {} a {}\n", fmt::group_digits(std::llround(1 / per_event)),
               duration_text(per_event), duration_text(per_item), item);
  } else if (totals.items > 0) {
    fmt::print("  compute  {} a {}\n", duration_text(per_item), item);
  }
  if (totals.copy_seconds > 0 && totals.items > 0) {
    fmt::print("           {} a {} without the copies\n",
               duration_text((totals.compute_seconds - totals.copy_seconds) / static_cast<double>(totals.items)), item);
  }
  const std::vector<io::Schema> tables = stage.outputs();
  for (std::size_t table = 0; table < tables.size(); ++table) {
    fmt::print("  wrote    {} of {} to {}\n", count_of(totals.output_rows[table], "row"), tables[table].name,
               output.string());
  }
}

void print_steps(const Account& account) {
  for (const StepTime& step : account.steps) {
    fmt::print("  step     {:<28}{:>9}{:>5.0f} %\n", step.name, duration_text(step.seconds),
               100 * step.seconds / account.done.own_compute_seconds);
  }
}

Job checked_job(const Algorithm& algorithm, Stage& stage, io::Config& config, const ReconstructOptions& options) {
  std::vector<io::Path> inputs = options.more_inputs;
  if (!options.input.empty()) inputs.insert(inputs.begin(), options.input);
  config.set_flag("events", options.events);
  config.set_flag("conditions", options.conditions);
  config.set_flag("output", options.output);
  Job job = read_job(algorithm, stage, config, describe_machine(), inputs);
  job.maker = {"kreco-" + algorithm.name, options.force};
  if (job.inputs.empty())
    throw InputError("no input: give --input PATH, or `input:` in the configuration (see --help)");
  if (job.output.empty()) throw InputError("no output: give --output PATH, or `output:` in the configuration");
  for (const io::Path& target : {job.output, options.report}) protect_sources(target, job, options.config.file);
  io::refuse_overwrite(options.report, job.output, "output");
  return job;
}

/// Where every table is optional, a wrong path would otherwise give uncalibrated results without a word.
void warn_of_unused_conditions(const Algorithm& algorithm, const Job& job, const ConditionsUse& use) {
  if (job.conditions.empty() || !use.read.empty() || use.absent.empty()) return;
  fmt::print(stderr, "kreco-{}: warning: no conditions are used, as {} has none of the tables {}\n", algorithm.name,
             job.conditions.string(), fmt::join(use.absent, ", "));
}

Overlap overlap_on(const Machine& machine, const Ranks& ranks) {
  if (machine.has_own_memory) return Overlap::always;
  return has_spare_core() && ranks.shared_processors().value_or(INT_MAX) > machine.threads ? Overlap::if_worthwhile
                                                                                           : Overlap::never;
}

void run(const Algorithm& algorithm, io::Config& config, const ReconstructOptions& options, Ranks& ranks) {
  const Stopwatch stopwatch;
  const Machine machine = describe_machine();
  const std::unique_ptr<Stage> stage = algorithm.make_stage();
  Job job;
  ranks.together([&] {
    config = options.config.load();
    job = checked_job(algorithm, *stage, config, options);
  });
  ranks.part_unless_agreed(std::filesystem::absolute(job.output));
  ranks.together([&] {
    const ConditionsUse conditions = prepare_stage(*stage, job);
    if (!ranks.is_first()) return;
    require_like_inputs(algorithm, config, job, *stage, conditions);
    const ReportFile writable(options.report);
    warn_of_unused_conditions(algorithm, job, conditions);
  });

  catch_interrupts();
  std::optional<StepTimer> timer;
  if (options.steps || (machine.is_host && !options.report.empty())) timer.emplace(algorithm.name);
  const WorkDone done = [&] {
    ProgressLine progress;
    const auto show = [&](const Totals& so_far) {
      if (!ranks.is_first()) return;
      progress.show(fmt::format("{}{}, {}", so_far.events > 0 ? count_of(so_far.events, "event") + ", " : "",
                                count_of(so_far.items, item_name(algorithm, *stage)),
                                duration_text(stopwatch.seconds())));
    };
    const PipelineOptions pipeline{batch_size(job.launch, machine), overlap_on(machine, ranks), show,
                                   machine.has_own_memory};
    const io::Metadata metadata{version(), machine.backend, effective_configuration(job, config)};
    return carry_out({job, *stage, pipeline, metadata, options.resume}, ranks);
  }();

  const std::string speaker =
      "kreco-" + algorithm.name + (ranks.size() > 1 ? fmt::format(", rank {}", ranks.rank()) : "");
  for (const std::string& warning : stage->warnings()) fmt::print(stderr, "{}: {}\n", speaker, warning);
  if (!ranks.is_first()) return;
  if (job.events != EventRange() && done.totals.batches == 0 && done.resumed_parts == 0) {
    fmt::print(stderr, "{}: warning: the input has no events in this range\n", speaker);
  }
  const Account account{
      algorithm,          *stage, machine,
      ranks.size(),       done,   timer ? steps_of(*timer, done.own_compute_seconds) : std::vector<StepTime>(),
      stopwatch.seconds()};
  ReportFile(options.report).write(make_report(account));
  print_summary(account, job.output);
  if (options.steps && done.own_compute_seconds > 0) print_steps(account);
}

}  // namespace

void reconstruct(const Algorithm& algorithm, const ReconstructOptions& options, Ranks& ranks) {
  io::Config config;
  try {
    run(algorithm, config, options, ranks);
  } catch (const ParameterError& error) {
    throw config.locate(error);
  }
}

}  // namespace kreco::apps
