#include "kreco/apps/tuning/changes.hpp"

#include <algorithm>
#include <cmath>

namespace kreco::apps {
namespace {

std::vector<int> nearest_first(std::vector<int> values, int present) {
  std::erase(values, present);
  std::ranges::stable_sort(values, {}, [&](int value) { return std::abs(std::log(1.0 * value / present)); });
  return values;
}

std::vector<int> other_batch_sizes(const Sample& sample) {
  const io::BatchSize& size = sample.batches();
  const std::size_t events = size.events ? *size.events : size.rows * sample.events() / sample.rows();
  const auto present = static_cast<int>(std::clamp<std::size_t>(events, 1, sample.events()));
  std::vector<int> sizes;
  for (int smaller = present / 2; smaller >= std::max(1, present / 8); smaller /= 2) sizes.push_back(smaller);
  for (std::size_t larger = 2 * present; larger <= sample.events(); larger *= 2) {
    sizes.push_back(static_cast<int>(larger));
  }
  return nearest_first(sizes, present);
}

std::vector<int> other_team_sizes(int present, const Machine& machine) {
  std::vector<int> sizes;
  if (machine.is_host) {
    // Any other size would leave threads idle.
    for (int size = 1; size <= machine.largest_team; ++size) {
      if (machine.threads % size == 0) sizes.push_back(size);
    }
  } else {
    constexpr int half_a_warp = 16;
    for (int size = half_a_warp; size <= machine.largest_team; size *= 2) sizes.push_back(size);
  }
  return nearest_first(sizes, present);
}

}  // namespace

std::string Change::key() const {
  if (kernel.empty()) return "batch_events";
  return "kernels." + kernel + (setting == &KernelSettings::team_size ? ".team_size" : ".scratch_level");
}

LaunchSettings Change::applied_to(LaunchSettings launch) const {
  (kernel.empty() ? launch.batch_events : launch.kernels[kernel].*setting) = {value, key()};
  return launch;
}

std::vector<Change> changes_to_try(const Sample& sample, const std::vector<KernelReport>& kernels,
                                   const Machine& machine) {
  std::vector<Change> changes;
  for (const int events : other_batch_sizes(sample)) changes.push_back({.value = events});
  for (const KernelReport& kernel : kernels) {
    for (const int size : other_team_sizes(kernel.team_size, machine)) {
      changes.push_back({kernel.name, &KernelSettings::team_size, size});
    }
    changes.push_back({kernel.name, &KernelSettings::scratch_level, 1 - kernel.scratch_level});
  }
  return changes;
}

bool is_valid(const Change& change, const Sample& sample) {
  try {
    Trial(sample, change.applied_to(sample.job().launch)).pass();
    return true;
  } catch (const ParameterError&) {
    return false;
  }
}

}  // namespace kreco::apps
