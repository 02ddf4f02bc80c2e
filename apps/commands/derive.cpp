#include "kreco/apps/commands/derive.hpp"

#include <fmt/format.h>

#include "kreco/apps/commands/commands.hpp"
#include "kreco/apps/commands/commit.hpp"
#include "kreco/apps/commands/unread_flags.hpp"
#include "kreco/core/io/ids/coded_dataset.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/output/overwrite.hpp"
#include "kreco/core/machine.hpp"

namespace kreco::apps {

simulation::Deriver read_deriver(const Algorithm& algorithm, io::Config& config) {
  if (algorithm.make_deriver == nullptr) throw InputError(algorithm.name + " has no conditions that can be derived");
  try {
    simulation::Deriver deriver = algorithm.make_deriver(config);
    // The file may be the app's own, whose paths and launch settings mean nothing here.
    std::vector<std::string> foreign = sections_of_others(algorithm.name);
    foreign.insert(foreign.end(), {"input", "conditions", "output", "events", "launch", "simulation", "study"});
    config.refuse_unknown_keys(foreign);
    return deriver;
  } catch (const ParameterError& error) {
    throw config.locate(error);
  }
}

simulation::Derived derive_datasets(const simulation::Deriver& deriver, const io::DatasetReader& input,
                                    const io::DatasetReader& conditions,
                                    const std::function<io::DatasetWriter&()>& start_output) {
  simulation::Derived derived;
  io::IdCodes codes;
  io::with_wide_ids([&](const io::IdWidths& widths) {
    codes = io::IdCodes(widths);
    io::decode_errors(codes,
                      [&] { derived = deriver(io::CodedDataset(input, codes), io::CodedDataset(conditions, codes)); });
  });
  io::DatasetWriter& output = start_output();
  for (const std::string& table : derived.copied)
    output.append(conditions.read_all(conditions.describe(usual_schema(table))));
  for (const io::Table& table : derived.tables) io::DecodingWriter(output, codes).append(table);
  derived.text = codes.decoded(derived.text);
  for (std::string& warning : derived.warnings) warning = codes.decoded(warning);
  return derived;
}

void derive(const Algorithm& algorithm, const DeriveOptions& options) {
  io::Config config = options.config.load();
  const simulation::Deriver deriver = read_deriver(algorithm, config);
  warn_of_unread_flags(config);
  io::refuse_overwrite(options.output, options.config.file, "configuration");
  io::refuse_overwrite(options.output, options.input, "input");
  io::refuse_overwrite(options.output, options.conditions, "conditions");
  const auto input = io::open_dataset(options.input);
  const auto conditions = io::open_dataset(options.conditions.empty() ? options.input : options.conditions);
  std::unique_ptr<io::DatasetWriter> output;
  const simulation::Derived derived = derive_datasets(deriver, *input, *conditions, [&]() -> io::DatasetWriter& {
    catch_interrupts();
    output = io::create_dataset(options.output, {"kreco derive " + algorithm.name, options.force});
    return *output;
  });
  commit(*output, options.output, {version(), "host", config.effective()});
  for (const std::string& warning : derived.warnings) fmt::print(stderr, "kreco: warning: {}\n", warning);
  fmt::print("Derived {} into {}\n", derived.text, options.output.string());
}

}  // namespace kreco::apps
