#include "kreco/apps/embedded/tools.hpp"

#include "kreco/apps/commands/derive.hpp"
#include "kreco/apps/commands/validate.hpp"
#include "kreco/apps/job/campaign.hpp"
#include "kreco/core/io/dataset_view.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/output/overwrite.hpp"

namespace kreco::embedded {

namespace {

Result finish(ResultWriter& output, const std::string& configuration) {
  output.result.metadata = {version(), "host", configuration};
  output.commit(output.result.metadata);
  return std::move(output.result);
}

/// Looks for Ctrl-C before each read, since validation and derivation have no batches.
class InterruptibleReader : public io::TableReader {
 public:
  explicit InterruptibleReader(std::unique_ptr<io::TableReader> reader) : reader_(std::move(reader)) {}

  std::size_t read(io::Table& table, std::size_t most) override {
    stop_if_interrupted();
    return reader_->read(table, most);
  }

 private:
  std::unique_ptr<io::TableReader> reader_;
};

std::unique_ptr<io::DatasetReader> open_interruptible(const Source& source) {
  const std::shared_ptr<const io::DatasetReader> dataset = open_source(source);
  if (!dataset) throw InputError("a dataset's path is empty");
  return std::make_unique<io::DatasetView>(*dataset, [dataset](const io::Schema& schema) {
    return std::make_unique<InterruptibleReader>(dataset->open(schema));
  });
}

}  // namespace

Result simulate(const std::string& app, const Configuration& source, const Target& target) {
  io::Config config = source.keys;
  const apps::Campaign campaign = apps::read_campaign(apps::algorithm_named(app), config);
  io::refuse_overwrite(target.path, source.file, "configuration");
  ResultWriter output(target, "kreco simulate " + app);
  for (const io::Table& table : campaign.simulator->conditions_tables()) output.append(table);
  for (int done = 0; done < campaign.events; ++done) {
    for (const io::Table& table : campaign.simulator->event_tables(done + 1)) output.append(table);
    stop_if_interrupted();
  }
  return finish(output, config.effective());
}

Result derive(const std::string& app, const Configuration& source, const Source& input, const Source& conditions,
              const Target& target) {
  io::Config config = source.keys;
  const simulation::Deriver deriver = apps::read_deriver(apps::algorithm_named(app), config);
  io::refuse_overwrite(target.path, source.file, "configuration");
  io::refuse_overwrite(target.path, path_of(input), "input");
  io::refuse_overwrite(target.path, path_of(conditions), "conditions");
  ResultWriter output(target, "kreco derive " + app);
  output.result.warnings = apps::derive_datasets(deriver, *open_interruptible(input),
                                                 *open_interruptible(conditions == Source() ? input : conditions),
                                                 [&]() -> io::DatasetWriter& { return output; })
                               .warnings;
  return finish(output, config.effective());
}

std::pair<Figures, Result> validate(const std::string& app, const Source& truth, const Source& result,
                                    const std::optional<Target>& matches) {
  if (matches) {
    io::refuse_overwrite(matches->path, path_of(truth), "truth");
    io::refuse_overwrite(matches->path, path_of(result), "result");
  }
  std::optional<ResultWriter> output;
  const simulation::Validation validation =
      apps::validate_datasets(apps::algorithm_named(app), *open_interruptible(truth), *open_interruptible(result),
                              path_of(result).empty() ? "the result" : path_of(result),
                              [&] { return matches ? &output.emplace(*matches, "kreco validate " + app) : nullptr; });
  return {validation.figures, output ? finish(*output, "") : Result()};
}

void append_all(const ArrayDataset& arrays, io::DatasetWriter& output) {
  for (const ArrayTable& table : arrays.arrays) {
    const io::Schema schema = arrays.describe({table.name, {}});
    const auto reader = arrays.open(schema);
    io::Table rows(schema);
    do {
      stop_if_interrupted();
      rows.resize(0);
      reader->read(rows, 4 * schema.rows_per_step());
      output.append(rows);
    } while (rows.rows() > 0);
  }
}

}  // namespace kreco::embedded
