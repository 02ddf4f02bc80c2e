#pragma once

// The HDF5 library trusts what a file says of its own structure, so damage there can crash it.
// That cannot be recovered from, but a program can still say why it ends, and leave nothing behind.

#include <string>

namespace kreco::io {

/// From now on a crash removes all partial output. If there is a Suspect, the program then names it and exits with
/// `status`. Any other crash takes its usual course.
void catch_crashes(const std::string& program, int status);

/// The name that catch_crashes() was given.
const std::string& program_name();

/// While it lives, a crash on this thread is blamed on a file.
class Suspect {
 public:
  explicit Suspect(std::string location);
  ~Suspect();
  Suspect(const Suspect&) = delete;
  Suspect& operator=(const Suspect&) = delete;

 private:
  std::string location_;
  const std::string* outer_;
};

}  // namespace kreco::io
