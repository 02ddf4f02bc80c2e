#pragma once

#include <map>

#include "kreco/apps/study/results.hpp"
#include "kreco/core/io/output/staging.hpp"

namespace kreco::apps {

/// Runs a study's jobs as processes of their own, as a user would, since threads and ranks are fixed at the start.
class StudyRunner {
 public:
  /// Its files lie beside the results, where every rank can see them, and go with it.
  StudyRunner(const Study& study, Results& results);

  /// Adds one run to the point, or notes why there can be none.
  void measure(const Scan& scan, Point& point);

 private:
  [[nodiscard]] std::vector<std::string> input_flags(const Scan& scan, const std::string& value);
  [[nodiscard]] std::string file(const std::string& name) const { return scratch_.path() / name; }

  const Study& study_;
  Results& results_;
  io::Staging scratch_;
  std::string extension_;
  std::map<std::vector<std::string>, std::string> simulated_;  ///< datasets by the flags that made them
};

}  // namespace kreco::apps
