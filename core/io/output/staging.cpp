#include "kreco/core/io/output/staging.hpp"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "kreco/core/io/output/file_system.hpp"
#include "kreco/core/io/output/folder_update.hpp"
#include "kreco/core/io/output/interrupt.hpp"

namespace kreco::io {

namespace fs = std::filesystem;

Staging::Staging(const fs::path& destination, Kind kind) : shown_as_(destination), destination_(resolve(destination)) {
  const bool exists = fs::exists(destination_);
  if (exists && kind == Kind::file && !fs::is_regular_file(destination_)) {
    refuse_place(destination, "it is not a plain file");
  }
  if (exists && kind == Kind::folder && !fs::is_directory(destination_)) {
    refuse_place(destination, "it is a file, and a CSV dataset is a folder (end the name in .h5 for HDF5)");
  }
  // Inside an existing folder, new files are on its file system, and inherit its group and access list.
  const fs::path parent = exists && kind == Kind::folder ? destination_ : destination_.parent_path();
  std::error_code error;
  fs::create_directories(parent, error);
  if (error) refuse_place(destination, error.message());
  work_folder_ = make_work_folder(parent, destination_);
  if (!work_folder_) refuse_place(destination, std::generic_category().message(errno));
  path_ = work_folder_->path() / "output";
  if (kind == Kind::folder) fs::create_directory(path_, error);  // a failure shows at the first write
}

void Staging::finish_file(const fs::path& file, const fs::path& predecessor) const {
  copy_permissions(predecessor, file);
  flush_to_disk(file, shown_as_);
}

void Staging::publish(const std::set<std::string>& stale) {
  const bool is_folder = fs::is_directory(path_);
  if (is_folder) {
    for (const fs::directory_entry& file : fs::directory_iterator(path_)) {
      const fs::path name = file.path().filename();
      if (fs::is_directory(destination_ / name)) refuse_place(shown_as_ / name, "it is a folder");
      finish_file(file, destination_ / name);
    }
  } else {
    finish_file(path_, destination_);
  }

  const Uninterrupted step;
  if (is_folder && fs::is_directory(destination_)) {
    update_folder({destination_, shown_as_, path_, stale});
  } else {
    if (is_folder) flush_to_disk(path_, shown_as_);
    if (std::rename(path_.c_str(), destination_.c_str()) != 0) fail_to_write(shown_as_);
  }
  flush_to_disk(destination_.parent_path(), shown_as_);
  work_folder_.reset();
}

}  // namespace kreco::io
