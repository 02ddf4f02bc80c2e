#include "kreco/core/io/output/crash_guard.hpp"

#include <array>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <utility>
#include <vector>

#include <unistd.h>

#include "kreco/core/io/output/temporary.hpp"

namespace kreco::io {
namespace {

using SignalAction = struct sigaction;

std::string guarded_program;  ///< empty unless crashes are caught
int crash_status = 0;
std::array<SignalAction, NSIG> usual_actions;
thread_local const std::string* suspected_location = nullptr;

// The heap may be corrupt, so this allocates nothing.
void handle_crash(int signal, siginfo_t* origin, void* /*context*/) {
  Temporary::remove_all_before_exit();
  if (suspected_location == nullptr) {
    sigaction(signal, &usual_actions[signal], nullptr);
    // A faulty instruction raises its signal again by itself.
    if (origin->si_code <= 0) std::raise(signal);
    return;
  }
  const std::array<std::string_view, 4> line{guarded_program, ": ", *suspected_location,
                                             ": it is corrupt, and the HDF5 library crashes on it\n"};
  for (const std::string_view part : line) {
    if (write(STDERR_FILENO, part.data(), part.size()) < 0) break;
  }
  std::_Exit(crash_status);
}

/// A stack for the handler, since a file with circular references overflows the thread's own.
class SpareStack {
 public:
  SpareStack() {
    const stack_t spare{.ss_sp = bytes_.data(), .ss_flags = 0, .ss_size = bytes_.size()};
    sigaltstack(&spare, &previous_);
  }
  ~SpareStack() { sigaltstack(&previous_, nullptr); }
  SpareStack(const SpareStack&) = delete;
  SpareStack& operator=(const SpareStack&) = delete;

 private:
  std::vector<std::byte> bytes_ = std::vector<std::byte>(std::size_t{64} << 10);
  stack_t previous_{};
};

void give_thread_spare_stack() { thread_local const SpareStack stack; }

}  // namespace

void catch_crashes(const std::string& program, int status) {
  crash_status = status;
  if (!std::exchange(guarded_program, program).empty()) return;
  give_thread_spare_stack();
  SignalAction action{};
  action.sa_sigaction = handle_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    sigaction(signal, &action, &usual_actions[signal]);
  }
}

const std::string& program_name() { return guarded_program; }

Suspect::Suspect(std::string location)
    : location_(std::move(location)), outer_(std::exchange(suspected_location, &location_)) {
  if (!guarded_program.empty()) give_thread_spare_stack();
}

Suspect::~Suspect() { suspected_location = outer_; }

}  // namespace kreco::io
