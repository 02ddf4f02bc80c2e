#pragma once

// What the programs tell a person while they work, and when they finish.

#include <string>

#include "kreco/core/pipeline/stopwatch.hpp"

namespace kreco::apps {

/// One line on a terminal that rewrites itself, and is gone at the end. Anywhere else it shows nothing.
class ProgressLine {
 public:
  ProgressLine() = default;
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(const std::string& text);

 private:
  Stopwatch since_shown_;
  bool visible_ = false;
};

/// `1 event`, `12,000 events`.
std::string count_of(std::size_t count, const std::string& noun);

/// With three digits, in the unit that suits it.
std::string duration_text(double seconds);

}  // namespace kreco::apps
