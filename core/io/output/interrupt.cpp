#include "kreco/core/io/output/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace kreco {
namespace {

std::atomic<bool> interrupted{false};

void note_interrupt(int signal) {
  interrupted = true;
  std::signal(signal, SIG_DFL);
}

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that the caller ignores, as nohup does, stays ignored.
    if (std::signal(signal, note_interrupt) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  // A file size limit then fails the write, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

void stop_if_interrupted() {
  if (interrupted) throw Interrupted();
}

}  // namespace kreco
