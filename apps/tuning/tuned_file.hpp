#pragma once

// The first line of what `kreco tune` writes.

#include <filesystem>
#include <fstream>
#include <string>

#include "kreco/core/machine.hpp"

namespace kreco::apps {

inline constexpr const char* tuned_mark = "# Tuned by kreco ";
inline constexpr std::string_view tuned_app_mark = " for kreco-";

inline std::string tuned_heading(const std::string& app) {
  return (tuned_mark + std::string(version())).append(tuned_app_mark).append(app);
}

/// Empty if the tuner did not write the file.
inline std::string tuned_app(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  const std::size_t mark = line.find(tuned_app_mark);
  if (!line.starts_with(tuned_mark) || mark == std::string::npos) return "";
  const std::size_t start = mark + tuned_app_mark.size();
  return line.substr(start, line.find(' ', start) - start);
}

}  // namespace kreco::apps
