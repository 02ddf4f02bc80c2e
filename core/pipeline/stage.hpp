#pragma once

#include <string>
#include <vector>

#include "kreco/core/io/config.hpp"
#include "kreco/core/io/event_reader.hpp"
#include "kreco/core/launch_settings.hpp"

namespace kreco {

/// An algorithm as the driver sees it: tables in, tables out. The driver calls these in the order given.
class Stage {
 public:
  virtual ~Stage() = default;

  [[nodiscard]] virtual io::Schema input() const = 0;
  [[nodiscard]] virtual std::vector<io::Schema> outputs() const = 0;

  /// Reads and checks the algorithm's section.
  virtual void configure(io::Config& config) = 0;

  /// Loads the conditions, if it has any, and gets ready to run.
  virtual void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) = 0;

  /// Replaces the rows of `results`, a table for each output. It may take columns from the batch.
  virtual void process(io::EventBatch& batch, std::vector<io::Table>& results) = 0;

  [[nodiscard]] virtual std::vector<KernelReport> kernels() const = 0;

  /// What the user should know about the input, a line each.
  [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }
};

}  // namespace kreco
