#include "kreco/apps/job/inputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/apps/job/dataset_view.hpp"
#include "kreco/core/io/same_bits.hpp"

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
class NotingView : public DatasetView {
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

}  // namespace

ConditionsUse prepare_stage(Stage& stage, const Job& job) {
  const auto input = open_input(job.inputs[0], stage);
  stage.inspect(*input);
  const auto own_conditions = job.conditions.empty() ? nullptr : io::open_dataset(job.conditions);
  const io::DatasetReader& conditions = own_conditions ? *own_conditions : *input;
  ConditionsUse use;
  stage.prepare(NotingView(conditions, use), job.launch);
  return use;
}

void require_like_inputs(const Algorithm& algorithm, const io::Config& config, const Job& job, const Stage& stage,
                         const ConditionsUse& conditions) {
  if (job.inputs.size() == 1) return;
  std::vector<io::Table> in_force;
  if (job.conditions.empty()) {
    const auto first = open_input(job.inputs[0], stage);
    for (const io::Schema& schema : conditions.read) in_force.push_back(first->read_all(schema));
  }
  for (std::size_t number = 1; number < job.inputs.size(); ++number) {
    const auto input = open_input(job.inputs[number], stage);
    const std::unique_ptr<Stage> other = algorithm.make_stage();
    io::Config copy = config;
    other->configure(copy);
    other->inspect(*input);
    if (input->has(stage.input().name) && columns_of(other->input()) != columns_of(stage.input())) {
      throw InputError(fmt::format("{}: its columns are {}, but the first input's are {}",
                                   input->location(stage.input().name), columns_of(other->input()),
                                   columns_of(stage.input())));
    }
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
