#pragma once

#include <filesystem>
#include <memory>
#include <string>

namespace kreco::io {

/// Owns a file or folder, and removes it. A crash or an interrupt removes it too.
class Temporary {
 public:
  explicit Temporary(std::filesystem::path path);
  ~Temporary();
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Does what the destructors of all would do, by calls that are safe in a signal handler.
  static void remove_all_before_exit();

 private:
  std::filesystem::path path_;
};

/// The name of a file in `parent` that serves `output`, which lies in `parent` or is that folder itself.
std::string hidden_name(const std::string& purpose, const std::filesystem::path& parent,
                        const std::filesystem::path& output);

/// Makes a hidden folder in `parent`, for work on the resolved path `output`. Only its owner can enter it. Returns
/// null, with errno set, if that fails.
std::unique_ptr<Temporary> make_work_folder(const std::filesystem::path& parent, const std::filesystem::path& output);

/// Removes the work folders that a killed job has left in or beside `output`. The caller holds the output's lock.
void remove_abandoned_work_folders(const std::filesystem::path& output);

}  // namespace kreco::io
