#include "kreco/apps/commands/validate.hpp"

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

class MatchWriter : public io::DecodingWriter {
 public:
  using DecodingWriter::DecodingWriter;

  void append(const io::Table& table) override {
    DecodingWriter::append(table);
    ++appends;
  }

  std::size_t appends = 0;
};

/// Two apps may make a table of one name, and the result's configuration then tells which it was.
bool took_part(const Algorithm& app, const io::DatasetReader& result) {
  const auto metadata = result.metadata();
  return !metadata || metadata->configuration.find(app.name + ":") != std::string::npos;
}

/// Every app whose table the result has. One simulation may lack the truth for some, and the text then says so.
simulation::Validation validate_chain(const io::DatasetReader& truth, const io::DatasetReader& result,
                                      const std::string& result_name, MatchWriter* matches) {
  simulation::Validation all;
  std::string refusal = result_name + ": it has no table that an app makes";
  for (const Algorithm& app : suite()) {
    if (app.is_chain() || !result.has(app.validated_table)) continue;
    const std::size_t earlier_appends = matches != nullptr ? matches->appends : 0;
    try {
      const simulation::Validation own = app.validate(truth, result, matches);
      all.text += fmt::format("\n{}: {}", app.name, own.text);
      for (const auto& [name, value] : own.figures) all.figures.emplace_back(app.name + "." + name, value);
    } catch (const io::WideIdError&) {
      throw;
    } catch (const InputError& error) {
      // Half a table of matches would pass for a whole one.
      if (matches != nullptr && matches->appends > earlier_appends) throw;
      if (!took_part(app, result)) continue;
      refusal = error.what();
      all.text += fmt::format("\n{}: not validated. {}\n", app.name, refusal);
    }
  }
  if (all.figures.empty()) throw InputError(refusal);
  return all;
}

simulation::Validation validate_app(const Algorithm& app, const io::DatasetReader& truth,
                                    const io::DatasetReader& result, MatchWriter* matches) {
  if (matches != nullptr && app.label_with_truth != nullptr) app.label_with_truth(truth, result, *matches);
  return app.validate(truth, result, matches);
}

}  // namespace

simulation::Validation validate_datasets(const Algorithm& algorithm, const io::DatasetReader& truth,
                                         const io::DatasetReader& result, const std::string& result_name,
                                         const std::function<io::DatasetWriter*()>& start_matches) {
  simulation::Validation validation;
  io::with_wide_ids([&](const io::IdWidths& widths) {
    io::IdCodes codes(widths);
    const io::CodedDataset coded_truth(truth, codes);
    const io::CodedDataset coded_result(result, codes);
    io::DatasetWriter* const output = start_matches();
    const auto matches = output != nullptr ? std::make_unique<MatchWriter>(*output, codes) : nullptr;
    io::decode_errors(codes, [&] {
      validation = algorithm.is_chain() ? validate_chain(coded_truth, coded_result, result_name, matches.get())
                                        : validate_app(algorithm, coded_truth, coded_result, matches.get());
    });
    validation.text = codes.decoded(validation.text);
  });
  return validation;
}

void validate(const Algorithm& algorithm, const ValidateOptions& options) {
  for (const io::Path& target : {options.report, options.output}) {
    io::refuse_overwrite(target, options.truth, "truth");
    io::refuse_overwrite(target, options.result, "result");
    io::refuse_overwrite(target, options.later_result, "result");
    io::refuse_overwrite(target, options.conditions, "conditions");
  }
  io::refuse_overwrite(options.report, options.output, "output");
  refuse_dataset(options.report);
  const io::DatasetStack truth{options.truth, options.conditions};
  const io::DatasetStack result{options.later_result, options.result};
  std::unique_ptr<io::DatasetWriter> output;
  const simulation::Validation validation = validate_datasets(algorithm, truth, result, options.result, [&] {
    output.reset();  // It holds the lock.
    if (options.output.empty()) return output.get();
    catch_interrupts();
    output = io::create_dataset(options.output, {"kreco validate " + algorithm.name, options.force});
    return output.get();
  });
  Json figures = Json::object();
  std::vector<std::string> names;
  for (const auto& [name, value] : validation.figures) figures[names.emplace_back(name)] = value;
  refuse_other_than_report(options.report, names, options.force);
  if (output) commit(*output, options.output, {version(), "host", ""});
  ReportFile(options.report).write_text(json_text(figures));
  fmt::print("Against the truth:{}{}", algorithm.is_chain() ? "" : " ", validation.text);
}

}  // namespace kreco::apps
