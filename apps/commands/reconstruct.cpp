// From an app's options to its output.

#include <fmt/format.h>

#include "kreco/apps/cli/progress.hpp"
#include "kreco/apps/cli/report.hpp"
#include "kreco/apps/commands/commands.hpp"
#include "kreco/apps/commands/unread_flags.hpp"
#include "kreco/apps/job/account.hpp"
#include "kreco/apps/job/inputs.hpp"
#include "kreco/apps/job/pipeline_options.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/output/overwrite.hpp"

namespace kreco::apps {
namespace {

Job checked_job(const Algorithm& algorithm, io::Config& config, const ReconstructOptions& options) {
  std::vector<io::Path> inputs = options.more_inputs;
  if (!options.input.empty()) inputs.insert(inputs.begin(), options.input);
  config.set_flag("events", options.events);
  config.set_flag("conditions", options.conditions);
  config.set_flag("output", options.output);
  Job job = read_job(algorithm, config, describe_machine(), inputs);
  job.maker = {"kreco-" + algorithm.name, options.force};
  if (job.inputs.empty())
    throw InputError("no input: give --input PATH, or `input:` in the configuration (see --help)");
  if (job.output.empty()) throw InputError("no output: give --output PATH, or `output:` in the configuration");
  for (const io::Path& target : {job.output, options.report}) protect_sources(target, job, options.config.file);
  io::refuse_overwrite(options.report, job.output, "output");
  const std::vector<std::string> keys_of_a_run{"items", "batches", "compute_seconds"};
  refuse_other_than_report(options.report, keys_of_a_run, options.force);
  return job;
}

void print_warnings(const Algorithm& algorithm, const std::vector<std::string>& warnings) {
  for (const std::string& text : warnings) fmt::print(stderr, "kreco-{}: warning: {}\n", algorithm.name, text);
}

WorkDone carry_out_with_progress(Work work, Ranks& ranks, const Stopwatch& stopwatch) {
  ProgressLine progress;
  work.pipeline.on_progress = [&](const Totals& so_far) {
    if (!ranks.is_first()) return;
    progress.show(fmt::format("{}{}, {}", so_far.events > 0 ? count_of(so_far.events, "event") + ", " : "",
                              count_of(so_far.items(), work.chain.links()[0].plan.item),
                              duration_text(stopwatch.seconds())));
  };
  return carry_out(work, ranks);
}

void run_job(const Algorithm& algorithm, io::Config& config, const ReconstructOptions& options, Ranks& ranks,
             const io::IdWidths& id_widths, const Stopwatch& stopwatch) {
  const Machine machine = describe_machine();
  Job job;
  ranks.together([&] {
    config = options.config.load();
    job = checked_job(algorithm, config, options);
  });
  ranks.part_unless_agreed(std::filesystem::absolute(job.output));
  Chain chain = make_chain(algorithm, config);
  chain.set_id_widths(id_widths);
  ranks.together([&] {
    const ConditionsUse conditions = prepare_chain(chain, job);
    if (!ranks.is_first()) return;
    require_like_inputs(algorithm, config, job, chain, conditions);
    const ReportFile writable(options.report);
    warn_of_unread_flags(config);
    print_warnings(algorithm, warnings_of_unused_conditions(job, chain, conditions));
  });

  catch_interrupts();
  PipelineOptions pipeline = pipeline_options(job.launch, machine, ranks);
  use_workers(pipeline, job.launch, machine, chain);
  pipeline.times_copies = options.steps || !options.report.empty();
  std::optional<StepTimer> timer;
  if (options.steps || (machine.is_host && !options.report.empty())) timer.emplace(algorithm.name);
  const io::Metadata metadata{version(), machine.backend, config.effective()};
  const WorkDone done = carry_out_with_progress({job, chain, pipeline, metadata, options.resume}, ranks, stopwatch);
  if (!ranks.is_first()) return;

  if (job.events != EventRange() && done.totals.batches == 0 && done.resumed_parts == 0) {
    fmt::print(stderr, "kreco-{}: warning: the input has no events in this range\n", algorithm.name);
  }
  const std::vector<StepTime> steps = timer ? timer->steps_of(done.own) : std::vector<StepTime>();
  const Account account{algorithm.name,      chain,          machine, ranks.size(), done, steps,
                        stopwatch.seconds(), chain.kernels()};
  print_warnings(algorithm, warnings_of(account));
  if (!options.report.empty()) ReportFile(options.report).write_text(report_of(account, /*with_record=*/true));
  print_summary(account, job.output);
  if (options.steps && done.own.compute_seconds > 0) print_steps(account);
}

}  // namespace

void reconstruct(const Algorithm& algorithm, const ReconstructOptions& options, Ranks& ranks) {
  const Stopwatch stopwatch;
  io::Config config;
  try {
    io::with_wide_ids(
        [&](const io::IdWidths& widths) { run_job(algorithm, config, options, ranks, widths, stopwatch); });
  } catch (const ParameterError& error) {
    throw config.locate(error);
  }
}

}  // namespace kreco::apps
