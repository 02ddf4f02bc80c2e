#include "kreco/core/io/output/temporary.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <utility>

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kreco/core/io/output/checksum.hpp"
#include "kreco/core/io/output/interrupt.hpp"

namespace kreco::io {

namespace fs = std::filesystem;

namespace {

/// A program has only a few at a time, and any more would just outlast a crash.
std::array<std::atomic<const char*>, 16> live_temporaries{};

void replace_live_temporary(const char* old_path, const char* new_path) {
  for (std::atomic<const char*>& place : live_temporaries) {
    if (const char* expected = old_path; place.compare_exchange_strong(expected, new_path)) return;
  }
}

/// False if a folder is not empty afterwards.
bool remove_without_heap(int parent, const char* name) {  // NOLINT(misc-no-recursion): folders nest
  const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (folder >= 0) {
    alignas(dirent64) std::array<char, 2048> entries;
    for (ssize_t bytes = 0; (bytes = syscall(SYS_getdents64, folder, entries.data(), entries.size())) > 0;) {
      for (ssize_t start = 0; start < bytes;) {
        const auto* const entry = reinterpret_cast<const dirent64*>(&entries[start]);
        const std::string_view child = entry->d_name;
        if (child != "." && child != "..") remove_without_heap(folder, entry->d_name);
        start += entry->d_reclen;
      }
    }
    close(folder);
  }
  return unlinkat(parent, name, folder >= 0 ? AT_REMOVEDIR : 0) == 0 || errno != ENOTEMPTY;
}

}  // namespace

std::string hidden_name(const std::string& purpose, const fs::path& parent, const fs::path& output) {
  // A checksum stands for the output's name, which may itself be as long as a name can be.
  return ".kreco-" + purpose + "-" + checksum_of_text(output.lexically_relative(parent).string());
}

Temporary::Temporary(fs::path path) : path_(std::move(path)) { replace_live_temporary(nullptr, path_.c_str()); }

Temporary::~Temporary() {
  const Uninterrupted step;
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  replace_live_temporary(path_.c_str(), nullptr);
}

void Temporary::remove_all_before_exit() {
  for (const char* path : live_temporaries) {
    // Another thread may still be adding files.
    for (int tries = 0; path != nullptr && tries < 10 && !remove_without_heap(AT_FDCWD, path); ++tries) {
    }
  }
}

std::unique_ptr<Temporary> make_work_folder(const fs::path& parent, const fs::path& output) {
  std::string name = parent / (hidden_name("partial", parent, output) + "-XXXXXX");
  const Uninterrupted step;
  return mkdtemp(name.data()) == nullptr ? nullptr : std::make_unique<Temporary>(name);
}

void remove_abandoned_work_folders(const fs::path& output) {
  for (const fs::path& parent : {output.parent_path(), output}) {
    const std::string prefix = hidden_name("partial", parent, output);
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
      if (entry.path().filename().string().starts_with(prefix)) fs::remove_all(entry, ignored);
    }
  }
}

}  // namespace kreco::io
