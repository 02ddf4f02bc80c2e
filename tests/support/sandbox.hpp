#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

namespace kreco::testing {

struct Outcome {
  int status;
  std::string out;
  std::string error;
};

/// A temporary folder in which a test writes files and runs the programs.
class Sandbox {
 public:
  Sandbox();
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return root_ / "work" / name; }

  void write(const std::string& name, std::string_view text) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  /// Replaces the first occurrence, which must exist.
  void edit(const std::string& name, const std::string& from, const std::string& to) const;
  /// Copies a folder of the source tree, such as tests/data/ecal_edge_cases.
  void bring(const std::string& source, const std::string& name) const;
  /// Every file and folder, hidden ones too.
  [[nodiscard]] std::set<std::string> contents() const;

  /// Runs a shell command here, with the programs on its path.
  [[nodiscard]] Outcome run(const std::string& command) const;
  /// The command must succeed. Returns what it printed.
  std::string succeed(const std::string& command) const;  // NOLINT(modernize-use-nodiscard)
  /// The command must end with status 2 and one line that holds `message`, and leave no new file.
  void refuse(const std::string& command, const std::string& message) const;

 private:
  std::filesystem::path root_;
};

/// The number that follows a name in a JSON report.
double figure(const std::string& json, const std::string& name);

}  // namespace kreco::testing
