#pragma once

#include <stdexcept>

namespace kreco {

class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted; nothing was written") {}
};

/// From now on Ctrl-C and SIGTERM only leave a note, so that partial output can be removed. A second one ends the
/// program.
void catch_interrupts();

/// Throws Interrupted if there is such a note.
void stop_if_interrupted();

}  // namespace kreco
