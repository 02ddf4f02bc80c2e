#include "kreco/core/io/output/staging.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/formats.hpp"

namespace kreco::io {

namespace fs = std::filesystem;

namespace {

/// With links followed, and no slash at the end.
fs::path resolve(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  if (error) throw InputError(path.string() + ": " + error.message());
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

/// Whether a file has the place and the name of one that belongs to a CSV dataset.
bool is_file_of(const fs::path& file, const fs::path& dataset) {
  return file.parent_path() == dataset && (has_csv_extension(file) || file.filename() == csv_metadata_file);
}

/// The hideouts that exist. A program has only a few at a time, and any more would just outlast a crash.
std::array<std::atomic<const char*>, 16> live_hideouts{};

void replace_live_hideout(const char* old_path, const char* new_path) {
  for (std::atomic<const char*>& place : live_hideouts) {
    if (const char* expected = old_path; place.compare_exchange_strong(expected, new_path)) return;
  }
}

void remove_without_heap(int parent, const char* name) {  // NOLINT(misc-no-recursion): folders nest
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
  unlinkat(parent, name, folder >= 0 ? AT_REMOVEDIR : 0);
}

}  // namespace

Staging::Staging(const fs::path& destination, Kind kind) : destination_(resolve(destination)) {
  const auto refuse = [&](const std::string& reason) {
    throw InputError(fmt::format("{}: cannot write there: {}", destination.string(), reason));
  };
  const bool exists = fs::exists(destination_);
  if (exists && kind == Kind::file && !fs::is_regular_file(destination_)) refuse("it is not a plain file");
  if (exists && kind == Kind::folder && !fs::is_directory(destination_)) {
    refuse("it is a file, and a CSV dataset is a folder (end the name in .h5 for HDF5)");
  }
  const fs::path parent = exists && kind == Kind::folder ? destination_ : destination_.parent_path();
  std::error_code error;
  fs::create_directories(parent, error);
  if (error) refuse(error.message());
  std::string name = parent / ".kreco-partial-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) refuse(std::generic_category().message(errno));
  hideout_ = name;
  path_ = hideout_ / "output";
  if (kind == Kind::folder) fs::create_directory(path_, error);  // a failure shows at the first write
  replace_live_hideout(nullptr, hideout_.c_str());
}

Staging::~Staging() {
  std::error_code ignored;
  fs::remove_all(hideout_, ignored);
  replace_live_hideout(hideout_.c_str(), nullptr);
}

void Staging::remove_all_in_a_crash() {
  for (const char* hideout : live_hideouts) {
    if (hideout != nullptr) remove_without_heap(AT_FDCWD, hideout);
  }
}

void Staging::publish() {
  if (!fs::is_directory(path_) || !fs::is_directory(destination_)) {
    fs::rename(path_, destination_);
    return;
  }
  std::vector<fs::path> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    names.push_back(entry.path().filename());
    if (fs::is_directory(destination_ / names.back())) {
      throw InputError((destination_ / names.back()).string() + ": cannot write there: it is a folder");
    }
  }
  for (const fs::path& name : names) fs::rename(path_ / name, destination_ / name);
}

OutputFile::OutputFile(const fs::path& path, fs::path shown_as)
    : shown_as_(std::move(shown_as)), file_(std::fopen(path.c_str(), "wb"), std::fclose) {
  if (!file_) fail();
}

void OutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
}

void OutputFile::close() {
  if (std::fclose(file_.release()) != 0) fail();
}

void OutputFile::fail() const {
  throw std::system_error(errno, std::generic_category(), shown_as_.string() + ": cannot write");
}

void refuse_overwrite(const fs::path& output, const fs::path& source, std::string_view role) {
  if (output.empty() || source.empty()) return;
  const fs::path target = resolve(output);
  const auto collides = [&](const fs::path& path) {
    const fs::path origin = resolve(path);
    std::error_code absent;
    return target == origin || fs::equivalent(target, origin, absent) || is_file_of(target, origin) ||
           is_file_of(origin, target);
  };
  // A folder's tables may be links to files elsewhere.
  std::error_code no_folder;
  const fs::directory_iterator files(source, no_folder);
  const auto is_linked_table = [&](const fs::directory_entry& file) {
    return file.is_symlink() && has_csv_extension(file.path()) && collides(file.path());
  };
  if (collides(source) || std::any_of(begin(files), end(files), is_linked_table)) {
    throw InputError(
        fmt::format("{}: writing there would overwrite the {}. Choose another name", output.string(), role));
  }
}

}  // namespace kreco::io
