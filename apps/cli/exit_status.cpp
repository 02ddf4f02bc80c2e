#include "kreco/apps/cli/exit_status.hpp"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

#include "kreco/apps/mpi/ranks.hpp"
#include "kreco/core/errors.hpp"
#include "kreco/core/io/output/crash_guard.hpp"

namespace kreco::apps {
namespace {

/// Makes printing to a closed descriptor or pipe an ordinary write error.
void guard_standard_streams() {
  // The next file to be opened would take a closed descriptor's number, and what is printed would go into that file.
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", descriptor == STDERR_FILENO ? O_WRONLY : O_RDONLY);
  }
  // Unlike SIG_IGN, a handler is not inherited by the programs that a study starts.
  std::signal(SIGPIPE, [](int /*signal*/) {});
}

void require_printed() {
  const std::string complaint = "cannot write to standard output";
  if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), complaint);
  if (std::ferror(stdout) != 0) throw std::runtime_error(complaint);
}

}  // namespace

int with_exit_status(const std::string& program, const std::function<int(ErrorReport&)>& body) {
  ErrorReport report;
  const auto fail = [&](const std::exception& error, int status) {
    std::fprintf(stderr, "%s: %s\n", program.c_str(), error.what());
    try {
      report.write(error);
    } catch (const std::exception& unwritten) {
      std::fprintf(stderr, "%s: --error-report: %s\n", program.c_str(), unwritten.what());
    }
    return status;
  };
  guard_standard_streams();
  io::catch_crashes(program, bad_input);
  try {
    const int status = body(report);
    require_printed();
    return status;
  } catch (const FailedElsewhere& error) {
    return error.is_bad_input ? bad_input : failure;
  } catch (const InputError& error) {
    return fail(error, bad_input);
  } catch (const std::bad_alloc&) {
    return fail(std::runtime_error("out of memory; a smaller launch.batch_events needs less"), failure);
  } catch (const std::exception& error) {
    return fail(error, failure);
  }
}

}  // namespace kreco::apps
