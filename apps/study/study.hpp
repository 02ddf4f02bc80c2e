#pragma once

// A study is an app's configuration with a section `study:`, which says what to vary.

#include "kreco/apps/suite.hpp"

namespace kreco::apps {

/// One setting and the values that it takes.
struct Scan {
  std::string name;
  std::string vary;  ///< threads, ranks, events, or a key of the configuration
  std::vector<std::string> values{};
  bool weak = false;  ///< whether the events grow with the threads or ranks
  int threads = 1;    ///< unless they are varied

  [[nodiscard]] bool is_parallel() const { return vary == "threads" || vary == "ranks"; }
  [[nodiscard]] std::string scaling() const {
    if (!is_parallel()) return "";
    return weak ? "weak" : "strong";
  }
};

struct Study {
  std::string app;
  std::string configuration;  ///< YAML, with absolute paths
  bool has_input = false;     ///< if not, it is simulated
  int events = 100;
  int repeats = 5;
  float seconds = 0;                                  ///< a point gets more runs until they have taken this long
  std::vector<std::string> launcher{"mpirun", "-n"};  ///< the number of ranks follows
  std::vector<io::Path> sources{};                    ///< the datasets that it names
  std::vector<Scan> scans{};
};

Study read_study(io::Config config);

}  // namespace kreco::apps
