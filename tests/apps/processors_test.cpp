#include "kreco/apps/mpi/processors.hpp"

#include <catch2/catch_test_macros.hpp>
#include <sched.h>
#include <unistd.h>

namespace kreco::apps {
namespace {

int processors_in_mask(pid_t process) {
  cpu_set_t mask;
  REQUIRE(sched_getaffinity(process, sizeof mask, &mask) == 0);
  return CPU_COUNT(&mask);
}

// Hidden, since only the test "Bound threads" runs it, under OMP_PROC_BIND.
TEST_CASE("A process knows the processors that it was started on", "[.binding]") {
  const int given = processors_in_mask(getppid());
  CHECK(std::ssize(allowed_processors()) == given);
  unbind();
  CHECK(processors_in_mask(0) == given);
}

}  // namespace
}  // namespace kreco::apps
