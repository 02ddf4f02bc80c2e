#include "kreco/core/io/output/output_lock.hpp"

#include <cerrno>
#include <system_error>

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/output/interrupt.hpp"

namespace kreco::io {

namespace fs = std::filesystem;

namespace {

fs::path lock_file_of(const fs::path& output) {
  // A folder may be writable where its parent is not, as a home folder is.
  const bool goes_inside = fs::is_directory(output) && access(output.parent_path().c_str(), W_OK) != 0;
  const fs::path parent = goes_inside ? output : output.parent_path();
  return parent / hidden_name("lock", parent, output);
}

Descriptor open_lock_file(const fs::path& file) {
  // NFS locks only a file that is open for writing, but another user's file may only be readable.
  Descriptor writable(file, O_RDWR | O_CREAT | O_NOFOLLOW);
  if (writable.valid() || errno != EACCES) return writable;
  return {file, O_RDONLY | O_NOFOLLOW};
}

bool is_still_named(const Descriptor& opened, const fs::path& name) {
  struct stat held{};
  struct stat named{};
  return fstat(opened, &held) == 0 && stat(name.c_str(), &named) == 0 && held.st_ino == named.st_ino;
}

}  // namespace

OutputLock::OutputLock(const fs::path& output) {
  const fs::path resolved = resolve(output);
  std::error_code error;
  fs::create_directories(resolved.parent_path(), error);
  if (error) refuse_place(output, error.message());
  const fs::path file = lock_file_of(resolved);
  if (access(file.parent_path().c_str(), W_OK) != 0) refuse_place(output, std::generic_category().message(errno));
  const bool was_there = fs::exists(file, error);

  bool is_locked = false;
  // A job that ends removes the file, and a lock on a removed file keeps nobody out.
  while (!file_) {
    const Uninterrupted step;
    locked_ = open_lock_file(file);
    if (!locked_.valid()) refuse_place(output, std::generic_category().message(errno));
    is_locked = flock(locked_, LOCK_EX | LOCK_NB) == 0;
    // Any other failure means that the file system has no locks.
    if (!is_locked && errno == EWOULDBLOCK) {
      throw InputError(output.string() + ": another job is writing this output. Wait for it, or choose another name");
    }
    if (is_still_named(locked_, file)) file_.emplace(file);
  }
  if (is_locked && was_there) remove_abandoned_work_folders(resolved);
}

}  // namespace kreco::io
