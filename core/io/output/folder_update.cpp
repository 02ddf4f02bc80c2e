#include "kreco/core/io/output/folder_update.hpp"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <utility>
#include <vector>

#include <sys/stat.h>
#include <unistd.h>

#include "kreco/core/io/output/file_system.hpp"
#include "kreco/core/io/output/temporary.hpp"

namespace kreco::io {

namespace fs = std::filesystem;

namespace {

using FileNames = std::set<std::string>;

/// All zeros if there is no such file. A link is not followed.
struct stat status_of(const fs::path& path) {
  struct stat status{};
  lstat(path.c_str(), &status);
  return status;
}

/// While it lives, the folder's name shows the folder as it will be, if that can be arranged.
class StandIn {
 public:
  StandIn(const FolderUpdate& update, const FileNames& arriving, const FileNames& leaving)
      : folder_(update.folder), work_folder_(make_work_folder(folder_.parent_path(), folder_)) {
    if (!work_folder_) return;
    hidden_ = work_folder_->path() / "folder";
    FileNames left_out = leaving;
    left_out.insert(update.new_files.parent_path().filename());
    if (!link_tree(folder_, "", left_out)) return;
    for (const std::string& name : arriving) {
      if (!link_file(update.new_files / name, name)) return;
    }
    flush_to_disk(hidden_, update.shown_as);
    is_in_place_ = exchange();
  }

  ~StandIn() {
    if (is_in_place_ && exchange()) rescue_newcomers();
  }

  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;

  [[nodiscard]] const fs::path& real_folder() const { return is_in_place_ ? hidden_ : folder_; }

 private:
  [[nodiscard]] bool exchange() const {
    return renameat2(AT_FDCWD, hidden_.c_str(), AT_FDCWD, folder_.c_str(), RENAME_EXCHANGE) == 0;
  }

  bool note_entry(const fs::path& name) {
    constexpr std::size_t most_entries = 10'000;  // linking them takes about a tenth of a second
    entries_.emplace(name, status_of(hidden_ / name).st_ino);
    return entries_.size() <= most_entries;
  }

  bool link_file(const fs::path& file, const fs::path& name) {
    return link(file.c_str(), (hidden_ / name).c_str()) == 0 && note_entry(name);
  }

  // NOLINTNEXTLINE(misc-no-recursion): folders nest
  bool link_tree(const fs::path& tree, const fs::path& name, const FileNames& left_out) {
    const fs::path copy = hidden_ / name;
    if (mkdir(copy.c_str(), S_IRWXU) != 0 || status_of(copy).st_dev != status_of(tree).st_dev) return false;
    copy_permissions(tree, copy);
    std::error_code error;
    for (fs::directory_iterator entry(tree, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      const fs::path& path = entry->path();
      if (left_out.contains(path.filename())) continue;
      const fs::path child = name / path.filename();
      if (!(S_ISDIR(status_of(path).st_mode) ? link_tree(path, child, {}) : link_file(path, child))) return false;
    }
    return !error && note_entry(name);
  }

  /// Another program may have saved a file into the stand-in.
  void rescue_newcomers() const {
    std::vector<fs::path> newcomers;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(hidden_, error); !error && entry != end(entry);
         entry.increment(error)) {
      const fs::path name = entry->path().lexically_relative(hidden_);
      if (!entries_.contains({name, status_of(*entry).st_ino})) newcomers.push_back(name);
    }
    for (const fs::path& name : newcomers) fs::rename(hidden_ / name, folder_ / name, error);
  }

  fs::path folder_;
  std::unique_ptr<Temporary> work_folder_;
  fs::path hidden_;                               ///< whichever of the two folders is out of sight
  std::set<std::pair<fs::path, ino_t>> entries_;  ///< what the stand-in was built with
  bool is_in_place_ = false;
};

/// A rename between two open folders, which works wherever they have been moved.
struct FileMove {
  int from;
  int to;
  std::string name;

  [[nodiscard]] bool make() const { return renameat(from, name.c_str(), to, name.c_str()) == 0; }
  void undo() const { renameat(to, name.c_str(), from, name.c_str()); }
};

void move_all_or_none(const std::vector<FileMove>& moves, const fs::path& shown_as) {
  for (std::size_t next = 0; next < moves.size(); ++next) {
    if (moves[next].make()) continue;
    const int error = errno;
    for (std::size_t made = next; made > 0; --made) moves[made - 1].undo();
    errno = error;
    fail_to_write(shown_as / moves[next].name);
  }
}

}  // namespace

void update_folder(const FolderUpdate& update) {
  FileNames arriving;
  FileNames leaving = update.stale;
  for (const fs::directory_entry& file : fs::directory_iterator(update.new_files)) {
    const fs::path name = file.path().filename();
    arriving.insert(name);
    if (fs::exists(fs::symlink_status(update.folder / name))) leaving.insert(name);
  }
  const fs::path old_files = update.new_files.parent_path() / "replaced";
  if (mkdir(old_files.c_str(), S_IRWXU) != 0) fail_to_write(update.shown_as);
  const Descriptor folder(update.folder, O_PATH);
  const Descriptor source(update.new_files, O_PATH);
  const Descriptor bin(old_files, O_PATH);
  std::vector<FileMove> moves;
  moves.reserve(leaving.size() + arriving.size());
  for (const std::string& name : leaving) moves.push_back({folder, bin, name});
  for (const std::string& name : arriving) moves.push_back({source, folder, name});

  const StandIn stand_in(update, arriving, leaving);
  move_all_or_none(moves, update.shown_as);
  flush_to_disk(stand_in.real_folder(), update.shown_as);
}

}  // namespace kreco::io
