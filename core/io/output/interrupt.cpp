#include "kreco/core/io/output/interrupt.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <initializer_list>
#include <mutex>
#include <thread>

#include <semaphore.h>
#include <unistd.h>

#include "kreco/core/io/output/crash_guard.hpp"
#include "kreco/core/io/output/temporary.hpp"

namespace kreco {
namespace {

std::atomic<bool> interrupted{false};
std::atomic<int> child_to_interrupt{0};
void (*interrupt_check)() = nullptr;
sem_t watchdog_bell;
std::recursive_mutex uninterrupted_step;

/// Guarded by `uninterrupted_step`. It is never destroyed, since the watchdog may wake while the program exits.
std::string& interrupt_message() {
  static auto* const message = new std::string("interrupted; nothing was written");
  return *message;
}

std::string current_interrupt_message() {
  const Uninterrupted step;
  return interrupt_message();
}

void note_interrupt(int /*signal*/) {
  interrupted = true;
  sem_post(&watchdog_bell);
}

void run_watchdog() {
  while (sem_wait(&watchdog_bell) != 0) {
  }
  if (const int child = child_to_interrupt; child != 0) kill(child, SIGTERM);
  // The program gets some time to stop by itself, and again after each step that held the watchdog back.
  constexpr std::chrono::milliseconds patience{400};
  do {
    std::this_thread::sleep_for(patience);
  } while (child_to_interrupt != 0 || !uninterrupted_step.try_lock());

  io::Temporary::remove_all_before_exit();
  const std::string clear_progress = isatty(STDERR_FILENO) != 0 ? "\r\x1b[K" : "";
  const std::string line = clear_progress + io::program_name() + ": " + interrupt_message() + "\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

Interrupted::Interrupted() : std::runtime_error(current_interrupt_message()) {}

void catch_interrupts() {
  static std::once_flag started;
  std::call_once(started, [] {
    sem_init(&watchdog_bell, 0, 0);
    std::thread(run_watchdog).detach();
  });
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that the caller ignores, as nohup does, stays ignored.
    if (std::signal(signal, note_interrupt) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  // A file size limit then fails the write, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

void stop_if_interrupted() {
  if (interrupted) throw Interrupted();
  if (interrupt_check != nullptr) interrupt_check();
}

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

void set_interrupt_message(const std::string& message) {
  const Uninterrupted step;
  interrupt_message() = message;
}

void set_child_to_interrupt(int process) { child_to_interrupt = process; }

Uninterrupted::Uninterrupted() { uninterrupted_step.lock(); }

Uninterrupted::~Uninterrupted() { uninterrupted_step.unlock(); }

}  // namespace kreco
