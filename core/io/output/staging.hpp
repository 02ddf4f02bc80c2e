#pragma once

// Output is written under a hidden name beside its destination, and renamed when it is whole.

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace kreco::io {

/// A file or folder in the making. Unless it is published, it is removed.
class Staging {
 public:
  enum class Kind : bool { file, folder };

  /// Throws an InputError if the destination cannot be written.
  Staging(const std::filesystem::path& destination, Kind kind);
  ~Staging();
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  /// Where to write: a file that does not exist yet, or an empty folder.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// A folder that exists already keeps those of its files that are not replaced.
  void publish();

  /// Does what the destructors of all would do, by calls that are safe in a signal handler.
  static void remove_all_in_a_crash();

 private:
  std::filesystem::path destination_;
  std::filesystem::path hideout_;
  std::filesystem::path path_;
};

/// A new file that reports every failure to write, under the name that the user knows.
class OutputFile {
 public:
  OutputFile(const std::filesystem::path& path, std::filesystem::path shown_as);

  void write(std::string_view bytes);
  void close();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path shown_as_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

/// Throws an InputError if writing `output` would destroy `source` or a table of it. Either may be empty.
void refuse_overwrite(const std::filesystem::path& output, const std::filesystem::path& source, std::string_view role);

}  // namespace kreco::io
