#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace kreco::io {

/// The 64-bit XXH3 of bytes that arrive in pieces. It shows edits and damage, and is no defence against forgery.
class Checksum {
 public:
  Checksum();
  ~Checksum();
  Checksum(Checksum&&) noexcept;
  Checksum& operator=(Checksum&&) noexcept;

  void add(std::string_view bytes);
  /// 16 hexadecimal digits.
  [[nodiscard]] std::string text() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::string checksum_of_text(std::string_view text);

/// Empty if the file cannot be read.
std::string checksum_of_file(const std::filesystem::path& file);

}  // namespace kreco::io
