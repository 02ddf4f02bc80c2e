#pragma once

// OpenMP's threads spin while they wait for each other, so one that must take turns with another program holds up all
// the rest, at every kernel. It is far quicker to leave that core out.

namespace kreco {

/// What the system tells of the load at one moment.
struct Load {
  double seconds = 0;
  double seconds_queued = 0;  ///< that our threads have so far spent waiting for a core, added up
  int idle_cores = 0;         ///< of the whole machine
};

Load measure_load();

/// Chooses the threads for each batch: fewer when ours have to queue for a core, and more again when cores are idle.
class ThreadBudget {
 public:
  /// It starts with a thread for each of `idle_cores`, beside the caller's.
  ThreadBudget(int least, int most, int idle_cores, const Load& now);

  /// Whether enough time has passed for a new measurement to tell something.
  [[nodiscard]] bool is_due(double seconds) const;
  void update(const Load& now);
  [[nodiscard]] int threads() const { return threads_; }

 private:
  int least_;
  int most_;
  int threads_;
  Load last_;
  double last_cut_ = 0;  ///< in seconds
  double pause_ = 0;     ///< after a cut, before more threads are tried
};

/// The clock of Load::seconds.
double load_clock();

}  // namespace kreco
