#include "kreco/apps/job/pipeline_options.hpp"

#include <algorithm>
#include <climits>

namespace kreco::apps {
namespace {

/// Larger blocks leave the third-level cache before their turn comes, which slows the track fit by a third.
constexpr std::size_t host_block_rows = 36'000;

/// In smaller batches, launches and cold caches cost the quick algorithms a tenth of their time.
std::size_t automatic_batch_rows(const Machine& machine) {
  // With its buffers' margins and a second batch in flight, no app needs more than this.
  constexpr std::size_t device_bytes_per_row = 1024;
  if (!machine.is_host)
    return std::clamp<std::size_t>(machine.free_memory / device_bytes_per_row, 1, device_batch_rows);
  return std::min(200'000, 32'000 * machine.threads);
}

Overlap overlap_on(const Machine& machine, const Ranks& ranks) {
  if (machine.has_own_memory) return Overlap::always;
  return has_spare_core() && ranks.threads_per_rank().value_or(INT_MAX) > machine.threads ? Overlap::if_worthwhile
                                                                                          : Overlap::never;
}

/// A user who names a number of threads gets that number.
std::optional<ThreadBudget> thread_budget(const LaunchSettings& launch, const Machine& machine) {
  if (machine.backend != "openmp" || machine.threads == 1 || threads_were_chosen()) return std::nullopt;
  return ThreadBudget(std::min(largest_team_of(launch), machine.threads), machine.threads, idle_cores_at_start(),
                      measure_load());
}

}  // namespace

int largest_team_of(const LaunchSettings& launch) {
  int largest = launch.team_size.value.value_or(1);
  for (const auto& [name, kernel] : launch.kernels) largest = std::max(largest, kernel.team_size.value.value_or(1));
  return largest;
}

io::BatchSize batch_size(const LaunchSettings& launch, const Machine& machine) {
  // Most team kernels give a host's thread a whole event.
  return {.events = launch.batch_events.value,
          .rows = automatic_batch_rows(machine),
          .event_multiple = static_cast<std::size_t>(machine.is_host ? machine.threads : 1),
          .block_rows = machine.has_own_memory ? 0 : host_block_rows};
}

PipelineOptions pipeline_options(const LaunchSettings& launch, const Machine& machine, const Ranks& ranks) {
  return {.batch_size = batch_size(launch, machine),
          .overlap = overlap_on(machine, ranks),
          .thread_budget = machine.has_own_memory ? std::nullopt : thread_budget(launch, machine)};
}

void use_workers(PipelineOptions& options, const LaunchSettings& launch, const Machine& machine, const Chain& chain) {
  if (machine.backend != "openmp" || machine.has_own_memory || machine.threads > most_workers) return;
  if (largest_team_of(launch) > 1 || chain.needs_one_worker() || has_profiler()) return;
  Machine worker = machine;
  worker.threads = 1;
  options.batch_size = batch_size(launch, worker);
  options.workers = machine.threads;
}

}  // namespace kreco::apps
