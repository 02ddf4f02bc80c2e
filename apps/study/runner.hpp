#pragma once

#include <map>
#include <optional>

#include "kreco/apps/study/process.hpp"
#include "kreco/apps/study/results.hpp"
#include "kreco/core/io/output/staging.hpp"

namespace kreco::apps {

/// Runs a study's jobs as processes of their own, as a user would, since threads and ranks are fixed at the start.
class StudyRunner {
 public:
  /// Its scratch files lie beside the results, where every rank can see them. The destructor removes them.
  StudyRunner(const Study& study, Results& results);

  /// Adds one run to the point, or notes why there can be none.
  void measure(const Scan& scan, Point& point);

 private:
  [[nodiscard]] std::vector<std::string> input_flags(const Scan& scan, const std::string& value);
  /// The words that precede a command to start so many ranks of it.
  [[nodiscard]] std::vector<std::string> launcher(const std::string& ranks) const;
  [[nodiscard]] ProcessEnd run_job(const Scan& scan, const std::string& value);
  /// After a failed job: why this machine cannot run it, if the cause is one of the machine's limits.
  [[nodiscard]] std::optional<std::string> exceeded_limit(const Scan& scan, const std::string& value) const;
  [[nodiscard]] bool can_launch(const std::string& ranks) const;
  [[nodiscard]] std::string file(const std::string& name) const { return scratch_.path() / name; }

  const Study& study_;
  Results& results_;
  io::Staging scratch_;
  std::string extension_;
  std::map<std::vector<std::string>, std::string> simulated_;  ///< datasets by the flags that made them
};

}  // namespace kreco::apps
