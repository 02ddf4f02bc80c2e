#pragma once

// Ctrl-C, SIGTERM and SIGHUP. The program stops at its next stop_if_interrupted(). If that takes too long, as inside a
// large kernel, a watchdog thread removes the partial output and exits, with the same message and status.

#include <stdexcept>
#include <string>

namespace kreco {

class Interrupted : public std::runtime_error {
 public:
  Interrupted();
};

/// From now on the signals are handled as told above.
void catch_interrupts();

/// Throws Interrupted if a signal has come.
void stop_if_interrupted();

/// For a process whose signals another runtime handles, such as Python: stop_if_interrupted() then calls `check`, which
/// may throw.
void set_interrupt_check(void (*check)());

/// What an interrupt says from now on. At first it is "interrupted; nothing was written".
void set_interrupt_message(const std::string& message);

/// The watchdog passes an interrupt on to this child process, and waits until it is set to 0 again.
void set_child_to_interrupt(int process);

/// While it lives, the watchdog waits. For a short step that must not be left half done.
class Uninterrupted {
 public:
  Uninterrupted();
  ~Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
};

}  // namespace kreco
