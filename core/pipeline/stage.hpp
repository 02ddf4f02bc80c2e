#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kreco/core/config/config.hpp"
#include "kreco/core/io/dataset.hpp"
#include "kreco/core/launch_settings.hpp"

namespace kreco {

class Batch;

/// Threads that each take whole batches. They take turns at the files, so more would mostly wait.
inline constexpr int most_workers = 8;

/// What a stage can draw on.
struct Sources {
  const io::DatasetReader& tables;  ///< the input's, and those of the stages before it. Their rows cannot be read here
  const io::DatasetReader& conditions;
};

struct Plan {
  std::vector<io::Schema> needs;  ///< the first has every event of the others. Without `event`, it is batched by rows
  std::vector<io::Schema> makes;
  std::string item;               ///< what the report counts, such as `track`
  std::string item_table;         ///< has a row for each, among those made or else needed. Empty for the first needed
  bool needs_all_rows = false;    ///< its result comes from finish(), so neither ranks nor a chain can divide the work
  bool needs_one_worker = false;  ///< run() must see the batches one by one, in order
};

/// When a count draws a warning.
enum class Warn : std::uint8_t { never, if_most, if_any };

/// The rows that a stage has set aside, could not fit or has doubts about, for one reason.
struct Count {
  std::string name;  ///< in the report's `counts`. A mere doubt has none, and only warns
  std::size_t rows;
  std::size_t out_of;
  Warn warn = Warn::never;
  std::string reason{};  ///< follows "3 of 4 ", and names the column or key behind it
};

struct Summary {
  std::vector<KernelReport> kernels;
  std::vector<Count> counts{};  ///< the same names in every run with the same plan
};

/// An algorithm as the driver sees it: tables in, tables out. It is made from its section of the configuration, and
/// then called in the order given here.
class Stage {
 public:
  virtual ~Stage() = default;

  /// The first table that it needs, which a lone CSV file is taken to be.
  [[nodiscard]] virtual std::string leading_table() const = 0;

  virtual Plan plan(const Sources& sources) = 0;

  /// Loads the conditions, if it has any, and gets ready to run.
  virtual void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) = 0;

  /// Wraps the batch's columns as Views, and has its library write into the tables that it makes. Several workers may
  /// be here at once, so what it changes is either PerWorker or atomic.
  virtual void run(const Batch& batch) = 0;

  /// The rows that are known only after the last batch.
  virtual std::vector<io::Table> finish() { return {}; }

  /// Of all batches so far.
  [[nodiscard]] virtual Summary summary() const = 0;
};

}  // namespace kreco
