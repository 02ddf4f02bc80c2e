#include "kreco/core/io/output/crash_guard.hpp"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <thread>

#include <alloca.h>
#include <catch2/catch_test_macros.hpp>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kreco/core/io/dataset.hpp"
#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

/// Runs `crash` in a child that is halfway through an output, and returns how that ended.
int status_after(const Sandbox& sandbox, const std::function<void()>& crash) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit no_core_file{0, 0};
    setrlimit(RLIMIT_CORE, &no_core_file);
    std::signal(SIGABRT, SIG_DFL);  // in place of Catch2's handler
    if (std::freopen((sandbox / "errors").c_str(), "w", stderr) == nullptr) std::_Exit(1);
    io::catch_crashes("program", 2);
    const auto output = io::create_dataset(sandbox / "out", {"test"});
    output->append(io::Table({"t", {io::event_field()}}));
    crash();
    std::_Exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(sandbox.contents() == std::set<std::string>{sandbox / "errors"});
  return status;
}

TEST_CASE("A stack overflow on a reading thread is blamed on its file", "[dataset]") {
  const Sandbox sandbox;
  const auto read_in_a_circle = [] {
    const io::Suspect suspect("circle.h5");
    for (;;) *static_cast<volatile char*>(alloca(256)) = 0;
  };
  CHECK(status_after(sandbox, [&] { std::thread(read_in_a_circle).join(); }) == W_EXITCODE(2, 0));
  CHECK(sandbox.read("errors") == "program: circle.h5: it is corrupt, and the HDF5 library crashes on it\n");
}

TEST_CASE("Any other crash blames no file, and leaves no partial output either", "[dataset]") {
  const Sandbox sandbox;
  const int status = status_after(sandbox, [] {
    static_cast<void>(io::Suspect("sound.h5"));
    std::abort();
  });
  CHECK(WTERMSIG(status) == SIGABRT);
  CHECK(sandbox.read("errors").empty());
}

}  // namespace
}  // namespace kreco::testing
