#pragma once

// How calls into the C++ share the process with Python: the GIL, Ctrl-C, fork() and the exit.

#include <nanobind/nanobind.h>

namespace kreco::python {

/// For its lifetime the GIL is released, and no other thread is in the C++. Kokkos and HDF5 serve one caller at a time.
/// Ctrl-C is raised at the next stop_if_interrupted().
class Turn {
 public:
  enum Waiting : bool { uninterrupted, until_signal };

  explicit Turn(Waiting waiting = until_signal);
  ~Turn();
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  PyThreadState* thread_;
};

template <class Body>
auto in_turn(const Body& body) {
  const Turn turn;
  return body();
}

/// Installs the hooks, and makes the C++'s exceptions those of `kreco.errors`.
void join_process();

}  // namespace kreco::python
