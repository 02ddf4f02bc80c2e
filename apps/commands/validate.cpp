#include <fmt/format.h>

#include "kreco/apps/cli/report.hpp"
#include "kreco/apps/commands/commands.hpp"

namespace kreco::apps {

void validate(const Algorithm& algorithm, const ValidateOptions& options) {
  io::refuse_overwrite(options.report, options.truth, "truth");
  io::refuse_overwrite(options.report, options.result, "result");
  const auto truth = io::open_dataset(options.truth);
  const auto result = io::open_dataset(options.result);
  const simulation::Validation validation = algorithm.validate(*truth, *result);
  JsonObject figures;
  for (const auto& [name, value] : validation.figures) figures.number(name, value);
  ReportFile(options.report).write(figures);
  fmt::print("Against the truth: {}", validation.text);
}

}  // namespace kreco::apps
