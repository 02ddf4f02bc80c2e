#pragma once

// An app or a chain that is set up once, and then runs on one input after another.

#include <variant>

#include "kreco/apps/embedded/array_dataset.hpp"
#include "kreco/apps/embedded/stored_table.hpp"
#include "kreco/apps/job/account.hpp"

namespace kreco::embedded {

/// A dataset on disk or in memory. An empty path stands for none.
using Source = std::variant<io::Path, std::shared_ptr<ArrayDataset>>;

/// A single CSV file is taken for `single_table`, if that is given. Null for none.
std::shared_ptr<const io::DatasetReader> open_source(const Source& source, const std::string& single_table = "");
/// Empty for memory.
io::Path path_of(const Source& source);

struct Configuration {
  io::Path file;  ///< from which it was loaded, if any
  io::Config keys;
};

struct RunOptions {
  Target target;
  bool lists_events = true;
  bool times_steps = false;
};

/// What a run has to tell. It keeps none of the app's memory alive.
struct RunRecord {
  std::shared_ptr<const io::Metadata> metadata;  ///< also keeps alive what the account refers to
  apps::Account account;
  std::vector<Stretches> input_events;  ///< a list for each branch, and for each table that is not read
};

class App {
 public:
  /// The paths are only recorded in the metadata. Without `conditions`, those of the configuration count.
  App(const std::string& name, const Configuration& source, std::optional<int> threads, const io::Path& input,
      const io::Path& conditions, const io::Path& output);
  ~App();
  App(const App&) = delete;
  App& operator=(const App&) = delete;

  /// Empty if the conditions are looked for in each input.
  [[nodiscard]] const io::Path& conditions_path() const;
  /// Takes the place of that path. It must not change.
  void set_conditions(std::shared_ptr<ArrayDataset> conditions);

  std::pair<Result, RunRecord> run(const Source& input, const RunOptions& options);

 private:
  struct Setup;
  struct Prepared;

  std::pair<Result, RunRecord> run_once(const Source& source, const io::IdWidths& widths, const RunOptions& options);
  void prepare(const Source& source, const io::IdWidths& widths);
  [[nodiscard]] bool is_prepared_for(const ArrayDataset& input) const;
  /// Whether it is sure that a new app would end with the widths of ids that are prepared.
  [[nodiscard]] bool needs_prepared_widths(const Source& source) const;
  Pipeline& pipeline_for(const ArrayTable* leader);
  void stream(Pipeline& pipeline, ResultWriter& output, const ArrayTable* leader, std::vector<Stretches>& events);

  std::shared_ptr<const Setup> setup_;
  apps::Job job_;
  std::shared_ptr<ArrayDataset> conditions_;
  std::unique_ptr<Prepared> prepared_;
  bool is_running_ = false;
};

}  // namespace kreco::embedded
