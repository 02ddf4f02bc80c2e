#include "kreco/core/pipeline/thread_budget.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "kreco/core/machine.hpp"

namespace kreco {

double load_clock() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Load measure_load() {
  Load load{load_clock(), 0, idle_cores()};
  std::error_code absent;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", absent)) {
    double running_ns = 0;
    double queued_ns = 0;
    std::ifstream(thread.path() / "schedstat") >> running_ns >> queued_ns;
    load.seconds_queued += 1e-9 * queued_ns;
  }
  return load;
}

ThreadBudget::ThreadBudget(int least, int most, int idle_cores, const Load& now)
    : least_(least), most_(most), threads_(std::clamp(1 + idle_cores, least, most)), last_(now) {}

bool ThreadBudget::is_due(double seconds) const {
  // A few of the scheduler's turns, and long enough that asking every thread costs under 1 %.
  return seconds - last_.seconds >= std::max(0.008, 0.001 * most_);
}

void ThreadBudget::update(const Load& now) {
  constexpr double tolerated_queue = 0.3;  // a thread that takes turns with one other program queues half of the time
  constexpr double shortest_pause = 0.02;
  constexpr double longest_pause = 2.5;
  const double queued_threads = (now.seconds_queued - last_.seconds_queued) / (now.seconds - last_.seconds);
  const double since_cut = now.seconds - last_cut_;
  last_ = now;
  if (queued_threads > tolerated_queue && threads_ > least_) {
    threads_ = std::max(least_, threads_ - static_cast<int>(std::ceil(queued_threads)));
    // The idle cores may be ones that we are not allowed on, so each try that fails makes the next wait longer.
    pause_ = since_cut > 2 * pause_ + 0.1 ? shortest_pause : std::min(2 * pause_, longest_pause);
    last_cut_ = now.seconds;
  } else if (since_cut >= pause_) {
    threads_ = std::min(most_, threads_ + now.idle_cores);
  }
}

}  // namespace kreco
