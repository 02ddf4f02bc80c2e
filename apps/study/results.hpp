#pragma once

// What a study has measured, and its JSON and CSV files.

#include "kreco/apps/cli/json_text.hpp"
#include "kreco/apps/study/study.hpp"

namespace kreco::apps {

/// What ran the jobs, as their reports name it.
struct Platform {
  std::string version;
  std::string backend;
  std::string device;

  bool operator==(const Platform&) const = default;
};

/// The runs at one value of a scan.
struct Point {
  std::string value;
  std::string refusal{};  ///< why it cannot run here, if so
  double events = 0;
  double items = 0;
  double threads = 0;
  double ranks = 0;
  std::vector<double> compute_seconds{};
  std::vector<double> total_seconds{};
  Json latest_run{};  ///< its threads, binding, date and load
};

struct Series {
  Scan scan;
  std::vector<Point> points;
};

class Results {
 public:
  /// With no runs yet. They will be saved as `stem` with .json and .csv.
  Results(const Study& study, const io::Path& stem);

  /// Throws an InputError if the CSV file's name is taken by a table that no study wrote, such as a dataset's.
  void refuse_foreign_table() const;
  /// Takes over the saved runs, if there are any. Refuses those of another study.
  void resume();
  void save() const;
  /// Adds the run that wrote this report to one of the points.
  void add(Point& point, const io::Path& report);

  [[nodiscard]] const io::Path& json_file() const { return json_file_; }
  [[nodiscard]] const io::Path& csv_file() const { return csv_file_; }

  std::vector<Series> series;

 private:
  const Study& study_;
  io::Path json_file_;
  io::Path csv_file_;
  Platform platform_;
  Json machine_;  ///< as the latest run recorded it
  Json build_;
};

}  // namespace kreco::apps
