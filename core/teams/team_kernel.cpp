#include "kreco/core/teams/team_kernel.hpp"

#include "kreco/core/errors.hpp"

namespace kreco {
namespace {

struct EmptyKernel {
  KOKKOS_INLINE_FUNCTION void operator()(const Team& /*team*/) const {}
};

void require_in_range(const Setting& setting, int least, int most, const std::string& reason) {
  if (!setting.value || (*setting.value >= least && *setting.value <= most)) return;
  const std::string range =
      least == most ? std::to_string(least) : "from " + std::to_string(least) + " to " + std::to_string(most);
  throw ParameterError(setting.key, "must be auto or " + range + ", not " + std::to_string(*setting.value) + reason);
}

}  // namespace

int largest_team() { return Kokkos::TeamPolicy<Exec>(1, 1).team_size_max(EmptyKernel{}, Kokkos::ParallelForTag{}); }

std::size_t scratch_limit(int level) {
  return static_cast<std::size_t>(Kokkos::TeamPolicy<Exec>::scratch_size_max(level)) - Arena::alignment;
}

TeamKernel::TeamKernel(const std::string& app, const std::string& name, const LaunchSettings& launch,
                       int device_team_size)
    : label_("kreco::" + app + "::" + name),
      settings_(launch.for_kernel(name)),
      report_{name, settings_.team_size.value.value_or(takes_device_routes ? device_team_size : 1), 1,
              settings_.scratch_level.value.value_or(0)},
      overflow_(label_ + "::overflow") {
  limit_team_size(largest_team());
  require_in_range(settings_.vector_length, 1, 1, ": kernel " + name + " spreads its work over a team's threads");
  require_in_range(settings_.scratch_level, 0, 1, "");
}

std::size_t TeamKernel::segment_scratch_limit(std::size_t fixed_bytes, std::size_t typical_bytes) const {
  // Level 1 is reserved for every team that can run at once, so one huge segment must not set its size.
  constexpr std::size_t level_1_budget = (std::size_t{1} << 20) - Arena::alignment;
  const std::size_t level_0_budget = scratch_limit(0) - std::min(fixed_bytes, scratch_limit(0));
  const std::optional<int> level = settings_.scratch_level.value;
  if (!takes_device_routes) return level == 0 ? level_0_budget : level_1_budget;

  // Thousands of teams run at once on a GPU, so they reserve for a typical segment and not for the largest.
  constexpr std::size_t least_bytes = 2048;
  const std::size_t ample_bytes = std::max(4 * typical_bytes, least_bytes);
  if (level) return level == 0 ? level_0_budget : std::min(ample_bytes, level_1_budget);
  // There level 1 is no faster than the workspace, and level 0 that goes unused is lost to the cache.
  // Kokkos 5.2 offers a team nearly all of a multiprocessor's shared memory, which would leave no room for another.
  // So `auto` keeps to the 40 KiB of Kokkos 5.0 on NVIDIA's cards, which also fit AMD's 64.
  constexpr std::size_t most_bytes = std::size_t{40} * 1024;
  const std::size_t budget = std::min(level_0_budget, std::max(most_bytes, fixed_bytes + least_bytes) - fixed_bytes);
  return std::min(typical_bytes <= budget ? ample_bytes : least_bytes, budget);
}

int TeamKernel::choose_level(std::size_t bytes) {
  const int lowest = bytes <= scratch_limit(0) ? 0 : 1;
  require_in_range(settings_.scratch_level, lowest, 1,
                   lowest == 0
                       ? ""
                       : ": a team of " + std::to_string(report_.team_size) + " needs " + std::to_string(bytes) +
                             " bytes, and level 0 holds " + std::to_string(scratch_limit(0)));
  const int level = settings_.scratch_level.value.value_or(lowest);
  report_.scratch_level = std::max(report_.scratch_level, level);
  return level;
}

void TeamKernel::limit_team_size(int most) {
  while (most > 1 && !is_team_shape(most)) --most;
  require_in_range(settings_.team_size, 1, most,
                   runs_on_host ? ": a team cannot exceed the threads (--kokkos-num-threads) or 64"
                                : ": the limit of kernel " + report_.name + " on this device");
  if (!is_team_shape(report_.team_size)) {
    throw ParameterError(settings_.team_size.key, "must be auto or a power of two from 1 to " + std::to_string(most) +
                                                      " on a GPU, not " + std::to_string(report_.team_size));
  }
  report_.team_size = std::min(report_.team_size, most);
}

}  // namespace kreco
