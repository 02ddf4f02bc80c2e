#include "kreco/apps/job/step_timer.hpp"

#include <algorithm>
#include <mutex>
#include <string_view>

#include <Kokkos_Core.hpp>

#include "kreco/core/pipeline/stopwatch.hpp"

namespace kreco::apps {
namespace {

namespace tools = Kokkos::Tools::Experimental;
using tools::EventSet;

constexpr std::string_view own_labels = "kreco::";

// Callbacks are plain functions, so their state is global.
EventSet users_tool;
std::mutex launches_mutex;
std::vector<StepTime> time_by_label;
thread_local std::string running_label;
thread_local Stopwatch running_time;

template <auto callback>
void begin_kernel(const char* label, std::uint32_t device, std::uint64_t* id) {
  if (users_tool.*callback != nullptr) (users_tool.*callback)(label, device, id);
  running_label = label;
  running_time = {};
}

template <auto callback>
void end_kernel(std::uint64_t id) {
  const double seconds = running_time.seconds();
  if (running_label.starts_with(own_labels)) {
    const std::scoped_lock lock(launches_mutex);
    const auto step = std::ranges::find(time_by_label, running_label, &StepTime::name);
    (step == time_by_label.end() ? time_by_label.emplace_back(StepTime{running_label}) : *step).seconds += seconds;
  }
  if (users_tool.*callback != nullptr) (users_tool.*callback)(id);
}

}  // namespace

StepTimer::StepTimer(const std::string& app) : prefix_(app + "::") {
  time_by_label.clear();
  users_tool = tools::get_callbacks();
  tools::set_begin_parallel_for_callback(begin_kernel<&EventSet::begin_parallel_for>);
  tools::set_end_parallel_for_callback(end_kernel<&EventSet::end_parallel_for>);
  tools::set_begin_parallel_reduce_callback(begin_kernel<&EventSet::begin_parallel_reduce>);
  tools::set_end_parallel_reduce_callback(end_kernel<&EventSet::end_parallel_reduce>);
  tools::set_begin_parallel_scan_callback(begin_kernel<&EventSet::begin_parallel_scan>);
  tools::set_end_parallel_scan_callback(end_kernel<&EventSet::end_parallel_scan>);
}

StepTimer::~StepTimer() { tools::set_callbacks(users_tool); }

std::vector<StepTime> StepTimer::steps() const {
  const std::scoped_lock lock(launches_mutex);
  std::vector<StepTime> steps = time_by_label;
  for (StepTime& step : steps) {
    step.name.erase(0, own_labels.size());
    if (step.name.starts_with(prefix_)) step.name.erase(0, prefix_.size());
  }
  return steps;
}

std::vector<StepTime> StepTimer::steps_of(const Totals& totals) const {
  std::vector<StepTime> all = steps();
  double rest = totals.compute_seconds;
  for (StepTime& step : all) {
    if (totals.seconds_of_all_workers > 0) step.seconds *= totals.compute_seconds / totals.seconds_of_all_workers;
    rest -= step.seconds;
  }
  all.push_back({"other", std::max(rest, 0.0)});
  return all;
}

}  // namespace kreco::apps
