#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kreco/core/config/config.hpp"
#include "kreco/core/io/events/event_reader.hpp"
#include "kreco/core/launch_settings.hpp"

namespace kreco {

/// An algorithm as the driver sees it: tables in, tables out. The driver calls these in the order given.
class Stage {
 public:
  virtual ~Stage() = default;

  /// Reads and checks the algorithm's section.
  virtual void configure(io::Config& config) = 0;

  /// For a stage whose tables depend on the columns that the input has.
  virtual void inspect(const io::DatasetReader& /*input*/) {}

  /// A table with no `event` column is batched by rows.
  [[nodiscard]] virtual io::Schema input() const = 0;
  /// A second input table, which has some of the first one's events.
  [[nodiscard]] virtual std::optional<io::Schema> companion() const { return std::nullopt; }
  [[nodiscard]] virtual std::vector<io::Schema> outputs() const = 0;
  /// Tables of its conditions or its other modes, whose types a copy from CSV must keep.
  [[nodiscard]] virtual std::vector<io::Schema> other_tables() const { return {}; }

  /// Loads the conditions, if it has any, and gets ready to run.
  virtual void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) = 0;

  /// Replaces the rows of `results`, a table for each output. It may take columns from the batch.
  virtual void process(io::EventBatch& batch, std::vector<io::Table>& results) = 0;

  /// Fills `results`, which are empty, with what is known only after the last batch.
  virtual void finish(std::vector<io::Table>& /*results*/) {}

  /// True if finish() makes a result from all batches, so that ranks cannot share them.
  [[nodiscard]] virtual bool needs_all_rows() const { return false; }

  /// What an item is called, where that depends on the configuration.
  [[nodiscard]] virtual std::optional<std::string> item_name() const { return std::nullopt; }

  /// What the report counts: the rows of the input, unless an item takes several.
  [[nodiscard]] virtual std::size_t items(std::size_t input_rows, const std::vector<io::Table>& /*results*/) const {
    return input_rows;
  }

  [[nodiscard]] virtual std::vector<KernelReport> kernels() const = 0;

  /// What the user should know about the input, a line each.
  [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }
};

}  // namespace kreco
