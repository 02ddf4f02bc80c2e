#pragma once

// The parts of the C library that both the HDF5 reader and the writer use.

#include <string>
#include <utility>

#include <hdf5.h>

#include "kreco/core/io/table.hpp"

namespace kreco::io::hdf5 {

/// Owns an identifier of any kind. A negative one, from a call that failed, is empty.
class Handle {
 public:
  explicit Handle(hid_t id = -1) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (valid()) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  [[nodiscard]] bool valid() const { return id_ >= 0; }
  hid_t release() { return std::exchange(id_, -1); }

 private:
  hid_t id_;
};

/// Call on each thread before it uses the library: failures are then reported by us alone.
void start();

/// The library's own words for its last failure. Any other call, even a Handle's end, forgets them.
std::string last_error();

/// Whether the last failure was to lock a file. It leaves last_error() as it is.
bool failed_to_lock();

/// The properties to open or create a file with.
Handle file_access();

hid_t native_type(Type type);

/// Some rows of a column, in the file and in memory.
class Slab {
 public:
  Slab(hid_t column, int width);
  void select(std::size_t first, std::size_t count);

  Handle in_file;
  Handle in_memory;

 private:
  int rank_;
  hsize_t width_;
};

}  // namespace kreco::io::hdf5
