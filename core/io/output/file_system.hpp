#pragma once

// What safe output needs of the file system, beyond std::filesystem.

#include <cstddef>
#include <filesystem>
#include <string>
#include <utility>

#include <fcntl.h>

namespace kreco::io {

/// An open file or folder. If opening failed, it is not valid and errno says why.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const std::filesystem::path& path, int flags) : number_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  operator int() const { return number_; }
  [[nodiscard]] bool valid() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// Absolute, with links followed, and with no slash at the end.
std::filesystem::path resolve(const std::filesystem::path& path);

/// Throws an InputError: the user has to choose another place.
[[noreturn]] void refuse_place(const std::filesystem::path& path, const std::string& reason);

/// Throws a std::system_error for errno.
[[noreturn]] void fail_to_write(const std::filesystem::path& path);

/// Waits until a file's bytes, or a folder's list of names, are on the disk.
void flush_to_disk(const std::filesystem::path& path, const std::filesystem::path& shown_as);

/// Has the disk take a growing file piece by piece, so that flush_to_disk has little left to wait for.
class WriteBack {
 public:
  WriteBack() = default;
  explicit WriteBack(const std::filesystem::path& file) : file_(file, O_RDONLY) {}

  void grew_by(std::size_t bytes);

 private:
  Descriptor file_;
  std::size_t pending_bytes_ = 0;
};

/// Has the file system set aside blocks ahead of a growing file, which spares it bookkeeping for each block that is
/// written. The file is the same if that fails, and a full disk shows in the write.
class Reservation {
 public:
  Reservation() = default;
  explicit Reservation(const std::filesystem::path& file) : file_(file, O_WRONLY) {}

  void grew_by(std::size_t bytes);
  /// Gives back what lies beyond the file's end.
  void release();

 private:
  Descriptor file_;
  std::size_t unreserved_bytes_ = 0;  ///< written since the last reservation
};

/// Gives `copy` the mode, group and access list of `original`, if that exists. It never ends up open to more people.
void copy_permissions(const std::filesystem::path& original, const std::filesystem::path& copy);

/// A text that changes when the file is written to or replaced. It is empty if there is no such file.
std::string change_stamp(const std::filesystem::path& file);

}  // namespace kreco::io
