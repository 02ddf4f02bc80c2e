#pragma once

// The JSON that --report writes.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kreco/core/io/staging.hpp"

namespace kreco::apps {

/// Its names and strings are the program's own words, which need no escaping.
class JsonObject {
 public:
  JsonObject& number(const std::string& name, double value);
  JsonObject& word(const std::string& name, const std::string& value);
  JsonObject& object(const std::string& name, const JsonObject& value);

  [[nodiscard]] std::string text() const;

 private:
  std::vector<std::string> members_;
};

/// Claims its place at once, so that a bad path is refused before the work is done. An empty path writes nothing.
class ReportFile {
 public:
  explicit ReportFile(std::filesystem::path path);

  void write(const JsonObject& report);

 private:
  std::filesystem::path path_;
  std::optional<io::Staging> staging_;
};

}  // namespace kreco::apps
