#pragma once

// What a finished run has to tell, to people and in its report.

#include "kreco/apps/job/step_timer.hpp"
#include "kreco/apps/job/work.hpp"

namespace kreco::apps {

struct Account {
  std::string app;
  const Chain& chain;
  const Machine& machine;
  int ranks;
  WorkDone done;
  std::vector<StepTime> steps;  ///< none unless they were timed
  double seconds;
  std::vector<KernelReport> kernels;
};

/// As JSON. The record of the machine and the build takes a millisecond, which is long for a call from Python.
std::string report_of(const Account& account, bool with_record = false);

/// For the counts that call for one.
std::vector<std::string> warnings_of(const Account& account);
void print_summary(const Account& account, const io::Path& output);
void print_steps(const Account& account);

}  // namespace kreco::apps
