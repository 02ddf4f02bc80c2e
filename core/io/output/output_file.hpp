#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace kreco::io {

/// A new file that reports every failure to write, under the name that the user knows.
class OutputFile {
 public:
  OutputFile(const std::filesystem::path& path, std::filesystem::path shown_as);

  void write(std::string_view bytes);
  void close();

 private:
  std::filesystem::path shown_as_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace kreco::io
