#include "kreco/tests/support/sandbox.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <sys/wait.h>

namespace kreco::testing {

namespace fs = std::filesystem;

namespace {

/// A variable names the folder where the tests run on another machine than built them.
fs::path folder(const char* variable, const char* at_build) {
  const char* const given = std::getenv(variable);
  return given != nullptr ? given : at_build;
}

}  // namespace

Sandbox::Sandbox() {
  std::string name = fs::temp_directory_path() / "kreco-test-XXXXXX";
  REQUIRE(mkdtemp(name.data()) != nullptr);
  root_ = name;
  fs::create_directory(root_ / "work");
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

void Sandbox::write(const std::string& name, std::string_view text) const {
  fs::create_directories((*this / name).parent_path());
  std::ofstream(*this / name, std::ios::binary) << text;
}

std::string Sandbox::read(const std::string& name) const {
  INFO(name);
  REQUIRE(fs::exists(*this / name));
  std::ostringstream text;
  text << std::ifstream(*this / name, std::ios::binary).rdbuf();
  return text.str();
}

void Sandbox::edit(const std::string& name, const std::string& from, const std::string& to) const {
  std::string text = read(name);
  INFO(from);
  REQUIRE(text.find(from) != std::string::npos);
  write(name, text.replace(text.find(from), from.size(), to));
}

void Sandbox::bring(const std::string& source, const std::string& name) const {
  fs::copy(folder("KRECO_TEST_SOURCES", KRECO_SOURCE_DIR) / source, *this / name, fs::copy_options::recursive);
}

std::set<std::string> Sandbox::contents() const {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(*this / "")) names.insert(entry.path());
  return names;
}

Outcome Sandbox::run(const std::string& command) const {
  // Paths travel in the environment, where no character in them means anything to the shell.
  setenv("KRECO_SANDBOX", root_.c_str(), 1);
  setenv("KRECO_BIN", folder("KRECO_TEST_PROGRAMS", KRECO_BINARY_DIR).c_str(), 1);
  const std::string script =
      R"(cd "$KRECO_SANDBOX/work" && PATH="$KRECO_BIN:$PATH" && ()" + command + ") >../out 2>../error";
  const int status = std::system(script.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read("../out"), read("../error")};
}

std::string Sandbox::succeed(const std::string& command) const {
  const Outcome outcome = run(command);
  INFO(command << '\n' << outcome.out << outcome.error);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

void Sandbox::refuse(const std::string& command, const std::string& message) const {
  const std::set<std::string> before = contents();
  const Outcome outcome = run(command);
  INFO(command);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.error, Catch::Matchers::ContainsSubstring(message));
  CHECK(std::ranges::count(outcome.error, '\n') == 1);
  CHECK(contents() == before);
}

double figure(const std::string& json, const std::string& name) {
  const std::string label = '"' + name + "\": ";
  INFO(name << " in " << json);
  REQUIRE(json.find(label) != std::string::npos);
  return std::stod(json.substr(json.find(label) + label.size()));
}

}  // namespace kreco::testing
