#include "calls.hpp"

#include <chrono>
#include <cstring>
#include <memory>
#include <mutex>

#include <unistd.h>

#include "kreco/apps/embedded/runtime.hpp"
#include "kreco/core/errors.hpp"
#include "kreco/core/io/output/interrupt.hpp"

namespace kreco::python {
namespace {

namespace nb = nanobind;
using Clock = std::chrono::steady_clock;

/// Taking the GIL from a busy thread costs 5 ms, so signals are looked for only so often.
constexpr std::chrono::milliseconds signal_interval{50};

/// Recursive, since a signal's handler may call kreco. Nobody waits for it with the GIL in hand.
std::recursive_timed_mutex turn_mutex;
thread_local int turns_held = 0;
thread_local Clock::time_point signals_checked;

/// Only it handles signals. Another that took the GIL while the interpreter ends would be ended in mid-call.
bool is_main_thread() { return gettid() == getpid(); }

void raise_pending_signal() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

/// The pipeline's own thread for files calls this too, and has no turn.
void check_signals() {
  if (turns_held == 0 || Clock::now() - signals_checked < signal_interval) return;
  signals_checked = Clock::now();
  if (!is_main_thread()) return;
  const nb::gil_scoped_acquire gil;
  raise_pending_signal();
}

void wait_for_turn() {
  const nb::gil_scoped_release released;
  turn_mutex.lock();
}

/// The main thread keeps a last turn, so that no daemon thread is in a kernel when Kokkos stops. Exit handlers may wait
/// for threads that call kreco, so the turn is taken after them all: that is when atexit drops their arguments.
void take_last_turn_at_exit() {
  static bool is_exiting = false;  // a child of multiprocessing may drop them as it starts
  const nb::capsule last_turn(&is_exiting, [](void* /*flag*/) noexcept {
    if (is_exiting) wait_for_turn();
  });
  const nb::object note_exit = nb::cpp_function([](nb::handle /*last_turn*/) { is_exiting = true; });
  nb::module_::import_("atexit").attr("register")(note_exit, last_turn);
}

void raise_as(const char* type, const char* message) {
  // A message may quote bytes of a file.
  const auto text = nb::steal(PyUnicode_DecodeUTF8(message, static_cast<Py_ssize_t>(std::strlen(message)), "replace"));
  PyErr_SetObject(nb::module_::import_("kreco.errors").attr(type).ptr(), text.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise_as("InputError", error.what());
  } catch (const std::bad_alloc&) {
    raise_as("KrecoError", "out of memory; a smaller launch.batch_events needs less, and so does an output on disk");
  } catch (const std::exception& error) {
    raise_as("KrecoError", error.what());
  }
}

}  // namespace

Turn::Turn(Waiting waiting) : thread_(PyEval_SaveThread()) {
  while (!turn_mutex.try_lock_for(signal_interval)) {
    if (waiting == uninterrupted || !is_main_thread()) continue;
    PyEval_RestoreThread(thread_);
    raise_pending_signal();
    thread_ = PyEval_SaveThread();
  }
  ++turns_held;
  signals_checked = Clock::now();
}

Turn::~Turn() {
  --turns_held;
  // In this order, so that the interpreter cannot end while this thread waits for it.
  PyEval_RestoreThread(thread_);
  turn_mutex.unlock();
}

void join_process() {
  set_interrupt_check(check_signals);
  nb::register_exception_translator(translate);
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function([] {
        wait_for_turn();
        embedded::dismiss_threads();
      }),
      nb::arg("after_in_parent") = nb::cpp_function([] { turn_mutex.unlock(); }),
      // The child's thread has another id, and so could not unlock it.
      nb::arg("after_in_child") = nb::cpp_function([] { std::construct_at(&turn_mutex); }));
  take_last_turn_at_exit();
  Py_AtExit(embedded::stop_runtime);
}

}  // namespace kreco::python
