#include <fmt/format.h>

#include "kreco/apps/cli/json_text.hpp"
#include "kreco/apps/cli/report.hpp"
#include "kreco/apps/commands/commands.hpp"
#include "kreco/apps/commands/commit.hpp"
#include "kreco/core/io/dataset_stack.hpp"
#include "kreco/core/io/ids/coded_dataset.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/output/overwrite.hpp"
#include "kreco/core/machine.hpp"

namespace kreco::apps {
namespace {

/// Two apps may make a table of one name, and the result's configuration then tells which it was.
bool took_part(const Algorithm& app, const io::DatasetReader& result) {
  const auto metadata = result.metadata();
  return !metadata || metadata->configuration.find(app.name + ":") != std::string::npos;
}

/// Every app whose table the result has. One simulation may lack the truth for some, and the text then says so.
simulation::Validation validate_chain(const io::DatasetReader& truth, const io::DatasetReader& result,
                                      const io::Path& path) {
  simulation::Validation all;
  std::string refusal = path.string() + ": it has no table that an app makes";
  for (const Algorithm& app : suite()) {
    if (app.is_chain() || !result.has(app.validated_table)) continue;
    try {
      const simulation::Validation own = app.validate(truth, result);
      all.text += fmt::format("\n{}: {}", app.name, own.text);
      for (const auto& [name, value] : own.figures) all.figures.emplace_back(app.name + "." + name, value);
    } catch (const io::WideIdError&) {
      throw;
    } catch (const InputError& error) {
      if (!took_part(app, result)) continue;
      refusal = error.what();
      all.text += fmt::format("\n{}: not validated. {}\n", app.name, refusal);
    }
  }
  if (all.figures.empty()) throw InputError(refusal);
  return all;
}

void write_labelled(const Algorithm& algorithm, const ValidateOptions& options, const io::DatasetReader& truth,
                    const io::DatasetReader& result, const io::IdCodes& codes) {
  if (algorithm.label_with_truth == nullptr) throw InputError("--output is for kreco validate pixels only");
  io::refuse_overwrite(options.output, options.truth, "truth");
  io::refuse_overwrite(options.output, options.result, "result");
  io::refuse_overwrite(options.report, options.output, "output");
  catch_interrupts();
  const auto output = io::create_dataset(options.output, {"kreco validate " + algorithm.name, options.force});
  io::DecodingWriter decoding(*output, codes);
  algorithm.label_with_truth(truth, result, decoding);
  commit(*output, options.output, {version(), "host", ""});
}

}  // namespace

void validate(const Algorithm& algorithm, const ValidateOptions& options) {
  io::refuse_overwrite(options.report, options.truth, "truth");
  io::refuse_overwrite(options.report, options.result, "result");
  refuse_dataset(options.report);
  io::refuse_overwrite(options.report, options.later_result, "result");
  io::refuse_overwrite(options.report, options.conditions, "conditions");
  const io::DatasetStack stored_truth{options.truth, options.conditions};
  const io::DatasetStack stored_result{options.later_result, options.result};
  simulation::Validation validation;
  io::with_wide_ids([&](const io::IdWidths& widths) {
    io::IdCodes codes(widths);
    const io::CodedDataset truth(stored_truth, codes);
    const io::CodedDataset result(stored_result, codes);
    io::decode_errors(codes, [&] {
      if (!options.output.empty()) write_labelled(algorithm, options, truth, result, codes);
      validation =
          algorithm.is_chain() ? validate_chain(truth, result, options.result) : algorithm.validate(truth, result);
    });
    validation.text = codes.decoded(validation.text);
  });
  nlohmann::ordered_json figures = nlohmann::ordered_json::object();
  for (const auto& [name, value] : validation.figures) figures[name] = value;
  ReportFile(options.report).write_text(json_text(figures));
  fmt::print("Against the truth: {}", validation.text);
}

}  // namespace kreco::apps
