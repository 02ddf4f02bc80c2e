#include "kreco/core/io/output/file_system.hpp"

#include <cerrno>
#include <system_error>
#include <tuple>
#include <vector>

#include <fmt/format.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "kreco/core/errors.hpp"

namespace kreco::io {

namespace fs = std::filesystem;

namespace {

bool copy_access_list(const fs::path& original, const fs::path& copy) {
  constexpr const char* name = "system.posix_acl_access";
  std::vector<char> list(XATTR_SIZE_MAX);
  const ssize_t bytes = getxattr(original.c_str(), name, list.data(), list.size());
  if (bytes > 0) return setxattr(copy.c_str(), name, list.data(), bytes, 0) == 0;
  removexattr(copy.c_str(), name);  // the copy may have inherited one from its folder
  return true;
}

}  // namespace

Descriptor::~Descriptor() {
  if (valid()) close(number_);
}

fs::path resolve(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  if (error) throw InputError(path.string() + ": " + error.message());
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

void refuse_place(const fs::path& path, const std::string& reason) {
  throw InputError(fmt::format("{}: cannot write there: {}", path.string(), reason));
}

void fail_to_write(const fs::path& path) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), path.string() + ": cannot write");
}

void flush_to_disk(const fs::path& path, const fs::path& shown_as) {
  const Descriptor opened(path, O_RDONLY);
  // Neither a folder that may not be listed, nor a file system without a disk, can be flushed.
  if (opened.valid() ? fsync(opened) == 0 || errno == EINVAL : errno == EACCES) return;
  fail_to_write(shown_as);
}

void WriteBack::grew_by(std::size_t bytes) {
  constexpr std::size_t piece_bytes = std::size_t{4} << 20;
  pending_bytes_ += bytes;
  if (pending_bytes_ < piece_bytes) return;
  pending_bytes_ = 0;
  sync_file_range(file_, 0, 0, SYNC_FILE_RANGE_WRITE);  // does not wait; a failure shows in flush_to_disk
}

void Reservation::grew_by(std::size_t bytes) {
  constexpr std::size_t piece_bytes = std::size_t{8} << 20;
  unreserved_bytes_ += bytes;
  if (unreserved_bytes_ < piece_bytes) return;
  unreserved_bytes_ = 0;
  fallocate(file_, FALLOC_FL_KEEP_SIZE, lseek(file_, 0, SEEK_END), 2 * piece_bytes);
}

void Reservation::release() {
  std::ignore = ftruncate(file_, lseek(file_, 0, SEEK_END));
  file_ = Descriptor();
}

void copy_permissions(const fs::path& original, const fs::path& copy) {
  struct stat status{};
  if (stat(original.c_str(), &status) != 0) return;
  // Only root may keep another user as the owner.
  const bool has_group = chown(copy.c_str(), status.st_uid, status.st_gid) == 0 ||
                         chown(copy.c_str(), static_cast<uid_t>(-1), status.st_gid) == 0;
  const bool has_list = copy_access_list(original, copy);
  mode_t mode = status.st_mode & ALLPERMS;
  // The group's rights would go to other people, so they are cut to those that everyone has.
  if (!has_group || !has_list) mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
  chmod(copy.c_str(), mode);  // fails only on a file system without permissions
}

std::string change_stamp(const fs::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 && lstat(file.c_str(), &status) != 0) return "";
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

}  // namespace kreco::io
