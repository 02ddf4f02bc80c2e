#include "kreco/apps/cli/progress.hpp"

#include <cstdio>

#include <fmt/format.h>
#include <unistd.h>

namespace kreco::apps {
namespace {

constexpr const char* clear_line = "\r\x1b[K";

}  // namespace

ProgressLine::~ProgressLine() {
  if (visible_) std::fputs(clear_line, stderr);
}

void ProgressLine::show(const std::string& text) {
  constexpr double interval = 0.1;
  if ((visible_ && since_shown_.seconds() < interval) || isatty(STDERR_FILENO) == 0) return;
  fmt::print(stderr, "{}{}", clear_line, text);
  since_shown_ = {};
  visible_ = true;
}

std::string count_of(std::size_t count, const std::string& noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string duration_text(double seconds) {
  if (seconds >= 99.95) return fmt::format("{:.0f} s", seconds);
  for (const char* unit : {"s", "ms", "us"}) {
    if (seconds >= 0.9995) return fmt::format("{:.3g} {}", seconds, unit);
    seconds *= 1000;
  }
  return fmt::format("{:.3g} ns", seconds);
}

}  // namespace kreco::apps
