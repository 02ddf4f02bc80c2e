#include "kreco/apps/job/inputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/core/io/dataset_view.hpp"
#include "kreco/core/io/events/batch_reader.hpp"
#include "kreco/core/io/same_bits.hpp"
#include "kreco/core/pipeline/region.hpp"

namespace kreco::apps {
namespace {

std::string columns_of(const io::Schema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.fields.size());
  for (const io::Field& field : schema.fields) {
    names.push_back(field.width == 1 ? field.name : fmt::format("{}[{}]", field.name, field.width));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

/// Notes the tables that are read from a dataset, and those that are looked for in vain.
class NotingView : public io::DatasetView {
 public:
  NotingView(const io::DatasetReader& source, ConditionsUse& use)
      : DatasetView(source, [&](const io::Schema& schema) { return source.open(use.read.emplace_back(schema)); }),
        use_(use) {}

  [[nodiscard]] bool has(const std::string& table) const override {
    const bool is_there = DatasetView::has(table);
    if (!is_there) use_.absent.insert(table);
    return is_there;
  }

 private:
  ConditionsUse& use_;
};

void require_like_columns(const Chain& first, const Chain& other, const io::DatasetReader& input) {
  for (std::size_t place = 0; place < first.tables().size(); ++place) {
    const io::Schema& expected = first.tables()[place].schema;
    const io::Schema& found = other.tables().at(place).schema;
    if (first.tables()[place].maker || columns_of(found) == columns_of(expected)) continue;
    throw InputError(fmt::format("{}: its columns are {}, but the first input's are {}", input.location(expected.name),
                                 columns_of(found), columns_of(expected)));
  }
}

}  // namespace

void plan_chain(Chain& chain, const io::DatasetReader& input, const io::DatasetReader& conditions) {
  chain.plan(input, conditions);
  for (std::size_t branch = 0; branch < chain.branches(); ++branch) {
    const std::vector<io::Schema> tables = chain.inputs(branch);
    const io::BatchReader checks_columns(input, tables, {});
    if (!chain.has_events(branch)) continue;
    for (const io::Schema& table : tables) io::require_single_event(input, table);
  }
}

ConditionsUse prepare_chain(Chain& chain, const io::DatasetReader& input, const io::DatasetReader& conditions,
                            const LaunchSettings& launch) {
  ConditionsUse use;
  const NotingView noted(conditions, use);
  plan_chain(chain, input, noted);
  chain.prepare(noted, launch);
  return use;
}

ConditionsUse prepare_chain(Chain& chain, const Job& job) {
  const ProfilingRegion region("prepare");
  const auto input = open_input(job.inputs[0], chain);
  const auto own_conditions = job.conditions.empty() ? nullptr : io::open_dataset(job.conditions);
  return prepare_chain(chain, *input, own_conditions ? *own_conditions : *input, job.launch);
}

std::vector<std::string> warnings_of_unused_conditions(const Job& job, const Chain& chain, const ConditionsUse& use) {
  std::vector<std::string> warnings;
  if (job.conditions.empty() || use.absent.empty()) return warnings;
  if (use.read.empty()) {
    warnings.push_back(fmt::format("no conditions are used, as {} has none of the tables {}", job.conditions.string(),
                                   fmt::join(use.absent, ", ")));
  }
  const auto input = open_input(job, 0, chain);
  for (const std::string& table : use.absent) {
    if (!input->has(table)) continue;
    warnings.push_back(fmt::format("{} is not used, as all conditions come from {}. To use it, put it there",
                                   input->location(table), job.conditions.string()));
  }
  return warnings;
}

void require_like_inputs(const Algorithm& algorithm, const io::Config& config, const Job& job, const Chain& chain,
                         const ConditionsUse& conditions) {
  if (job.inputs.size() == 1) return;
  const auto source = job.conditions.empty() ? open_input(job.inputs[0], chain) : io::open_dataset(job.conditions);
  std::vector<io::Table> in_force;
  if (job.conditions.empty()) {
    for (const io::Schema& schema : conditions.read) in_force.push_back(source->read_all(schema));
  }
  for (std::size_t number = 1; number < job.inputs.size(); ++number) {
    const auto input = open_input(job.inputs[number], chain);
    Chain other = make_chain(algorithm, config);
    other.set_id_widths(chain.id_codes().widths());
    plan_chain(other, *input, *source);
    require_like_columns(chain, other, *input);
    for (const std::string& table : conditions.absent) {
      if (!job.conditions.empty() || !input->has(table)) continue;
      throw InputError(input->location(table) +
                       ": the first input has no such conditions. Choose some with --conditions");
    }
    for (const io::Table& table : in_force) {
      if (!input->has(table.schema().name) || same_bits(table, input->read_all(table.schema()))) continue;
      throw InputError(input->location(table.schema().name) +
                       ": these conditions differ from the first input's. Choose some with --conditions");
    }
  }
}

}  // namespace kreco::apps
