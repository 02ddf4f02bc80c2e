#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/apps/cli/progress.hpp"
#include "kreco/apps/commands/commands.hpp"
#include "kreco/apps/mpi/ranks.hpp"
#include "kreco/apps/tuning/changes.hpp"

namespace kreco::apps {
namespace {

/// A device tells a kernel's limit only at its launch, so this launches it.
std::string team_sizes(const Sample& sample, const std::string& kernel, const Machine& machine) {
  int most = machine.largest_team;
  while (most > 1 && !is_valid({kernel, &KernelSettings::team_size, most}, sample)) most /= 2;
  return most == 1 ? "1" : fmt::format("1 to {}", most);
}

std::string scratch_levels(const Sample& sample, const std::string& kernel) {
  return is_valid({kernel, &KernelSettings::scratch_level, 0}, sample) ? "0 or 1" : "1";
}

std::vector<std::string> kernel_names(const Chain& chain) {
  std::vector<std::string> names;
  for (const Chain::Link& link : chain.links()) {
    for (const std::string& kernel : algorithm_named(link.app).kernels)
      names.push_back(chain.qualified(link.app, kernel));
  }
  return names;
}

void list_kernels(const Algorithm& algorithm, const Sample& sample) {
  const Machine machine = describe_machine();
  Trial trial(sample, sample.job().launch);
  trial.pass();
  const std::vector<KernelReport> kernels = trial.kernels();
  fmt::print("The team kernels of kreco-{} on {} ({}, {})\n\n", algorithm.name, machine.device, machine.backend,
             count_of(machine.threads, "thread"));
  constexpr const char* columns = "{:<{}}{:<22}{:<15}{}\n";
  const int name_width = algorithm.is_chain() ? 24 : 12;
  fmt::print(columns, "kernel", name_width, "team_size", "vector_length", "scratch_level");
  for (const std::string& name : kernel_names(trial.chain())) {
    const auto kernel = std::ranges::find(kernels, name, &KernelReport::name);
    if (kernel == kernels.end()) {
      fmt::print("{:<{}}not launched in this configuration\n", name, name_width);
    } else {
      fmt::print(
          columns, name, name_width, fmt::format("{} (now {})", team_sizes(sample, name, machine), kernel->team_size),
          kernel->vector_length, fmt::format("{} (now {})", scratch_levels(sample, name), kernel->scratch_level));
    }
  }
  const io::BatchSize& batch = sample.batches();
  fmt::print("\n{}batch_events is 1 or more (now {}).\n", machine.is_host ? "" : "A team's size is a power of two. ",
             batch.events ? fmt::to_string(*batch.events) : "the events in about " + count_of(batch.rows, "row"));
  fmt::print("The keys are launch.kernels.<kernel>.<setting> and launch.batch_events. Each may be auto.\n");
}

}  // namespace

void info() {
  const Machine machine = describe_machine();
  const auto line = [](const std::string& name, const auto& value) { fmt::print("{:<19}{}\n", name, value); };
  line("kreco", version());
  line("Kokkos", machine.kokkos_version);
  line("back end", machine.backend);
  line("device", machine.device);
  line("threads", machine.threads);
  line("vector width", machine.vector_width);
  line("largest team", machine.largest_team);
  line("level 0 scratch", fmt::format("{} bytes a team", fmt::group_digits(machine.level_0_scratch)));
  line("level 1 scratch", fmt::format("{} bytes a team", fmt::group_digits(machine.level_1_scratch)));
  line("formats", io::hdf5_is_built() ? "CSV, HDF5" : "CSV");
  line("MPI", mpi_is_built() ? "yes" : "no");
  for (const Algorithm& algorithm : suite()) {
    if (!algorithm.is_chain()) line(algorithm.name + " kernels", fmt::format("{}", fmt::join(algorithm.kernels, ", ")));
  }
}

void info(const Algorithm& algorithm, const SampleSource& source) {
  const io::Config config = source.added_to(source.config.load());
  try {
    list_kernels(algorithm, Sample(algorithm, config, {.rows = 1}));
  } catch (const ParameterError& error) {
    throw config.locate(error);
  }
}

}  // namespace kreco::apps
