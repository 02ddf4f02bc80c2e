#include "kreco/apps/study/process.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/output/interrupt.hpp"

namespace kreco::apps {

ProcessEnd run_process(std::vector<std::string> words, std::vector<std::string> defaults,
                       const std::filesystem::path& error_file) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::vector<char*> environment;
  for (char** variable = environ; *variable != nullptr; ++variable) environment.push_back(*variable);
  for (std::string& variable : defaults) {
    if (std::getenv(variable.substr(0, variable.find('=')).c_str()) == nullptr) environment.push_back(variable.data());
  }
  environment.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, error_file.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &files, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw InputError(words[0] + ": cannot run this: " + std::generic_category().message(error));

  int status = 0;
  set_child_to_interrupt(child);
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), words[0]);
  }
  set_child_to_interrupt(0);
  std::ifstream stream(error_file);
  std::string errors(std::istreambuf_iterator<char>(stream), {});
  errors.erase(errors.find_last_not_of('\n') + 1);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), errors};
}

std::string sibling_program(const std::string& name) {
  if (const char* folder = std::getenv("KRECO_BIN"))
    return std::filesystem::absolute(folder / std::filesystem::path(name));
  std::error_code unknown;  // The bare name is then looked for on the PATH.
  return std::filesystem::read_symlink("/proc/self/exe", unknown).replace_filename(name);
}

}  // namespace kreco::apps
