#include "kreco/core/pipeline/chain.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/core/io/events/event_columns.hpp"
#include "kreco/core/io/ids/coded_dataset.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco {
namespace {

/// The latest table of that name.
const Chain::Table* latest(const std::vector<Chain::Table>& tables, const std::string& name) {
  const auto found = std::ranges::find_if(tables.rbegin(), tables.rend(),
                                          [&](const Chain::Table& table) { return table.schema.name == name; });
  return found == tables.rend() ? nullptr : &*found;
}

/// The input, with the tables that the stages so far make in place of its own.
class TablesSoFar : public io::DatasetView {
 public:
  TablesSoFar(const io::DatasetReader& input, const Chain& chain)
      : DatasetView(input, [&input](const io::Schema& schema) { return input.open(schema); }), chain_(chain) {}

  [[nodiscard]] bool has(const std::string& table) const override {
    return made(table) != nullptr || DatasetView::has(table);
  }
  [[nodiscard]] std::string location(const std::string& table) const override {
    const Chain::Table* const own = made(table);
    return own != nullptr ? chain_.location(*own) : DatasetView::location(table);
  }
  [[nodiscard]] int width_of(const std::string& table, const std::string& column) const override {
    const Chain::Table* const own = made(table);
    if (own == nullptr) return DatasetView::width_of(table, column);
    const io::Field* const field = own->schema.find(column);
    return field == nullptr ? 0 : field->width;
  }
  [[nodiscard]] std::vector<std::string> columns(const std::string& table) const override {
    const Chain::Table* const own = made(table);
    if (own == nullptr) return DatasetView::columns(table);
    std::vector<std::string> names;
    std::ranges::transform(own->schema.fields, std::back_inserter(names), &io::Field::name);
    return names;
  }

 private:
  [[nodiscard]] const Chain::Table* made(const std::string& name) const {
    const Chain::Table* const table = latest(chain_.tables(), name);
    return table != nullptr && table->maker ? table : nullptr;
  }

  const Chain& chain_;
};

}  // namespace

void Chain::plan(const io::DatasetReader& input, const io::DatasetReader& conditions) {
  if (check_sources_) check_sources_({input, conditions});
  for (std::size_t number = 0; number < links_.size(); ++number) {
    Link& link = links_[number];
    link.plan = link.stage->plan({TablesSoFar(input, *this), conditions});
    if (link.plan.needs_all_rows && names_apps_) {
      throw ParameterError(
          "chain.apps",
          fmt::format("has {0}, which in this mode needs all rows at once. Run kreco-{0} by itself", link.app));
    }
    for (const io::Schema& need : link.plan.needs) link.needs.push_back(bind(link, need));
    for (const io::Schema& made : link.plan.makes) {
      link.makes.push_back(tables_.size());
      tables_.push_back({made, number});
    }
    const std::string& items = link.plan.item_table;
    link.item_table = items.empty() ? link.needs[0] : latest(tables_, items) - tables_.data();
  }
  find_branches();
  add_run_columns(input);
  choose_kept();
  follow_wide_ids();
}

std::size_t Chain::bind(const Link& link, const io::Schema& need) {
  const Table* const known = latest(tables_, need.name);
  if (known == nullptr) {
    tables_.push_back({need});
    return tables_.size() - 1;
  }
  const std::size_t place = known - tables_.data();
  Table& table = tables_[place];
  for (const io::Field& field : need.fields) {
    const io::Field* const there = table.schema.find(field.name);
    if (there == nullptr && !table.maker) {
      table.schema.fields.push_back(field);
    } else if (there != nullptr ? there->width != field.width : !field.fallback) {
      throw InputError(fmt::format("{}: column {} is missing, and {} needs it. Change chain.apps", location(table),
                                   field.entry_name(0), link.app));
    }
  }
  return place;
}

/// A branch is named after its first link until all are known, and then they are numbered.
void Chain::find_branches() {
  const auto touches = [](const Link& link, std::size_t table) {
    return std::ranges::count(link.needs, table) + std::ranges::count(link.makes, table) > 0;
  };
  for (std::size_t number = 0; number < links_.size(); ++number) {
    Link& link = links_[number];
    link.branch = number;
    for (const Link& earlier : std::span(links_).first(number)) {
      if (std::ranges::none_of(link.needs, [&](std::size_t table) { return touches(earlier, table); })) continue;
      const std::size_t first = std::min(earlier.branch, link.branch);
      const std::size_t second = std::max(earlier.branch, link.branch);
      for (Link& member : std::span(links_).first(number + 1)) {
        if (member.branch == second) member.branch = first;
      }
    }
  }
  std::map<std::size_t, std::size_t> numbers;
  for (Link& link : links_) {
    link.branch = numbers.try_emplace(link.branch, numbers.size()).first->second;
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      if (touches(link, table)) tables_[table].branch = link.branch;
    }
  }
  branches_ = numbers.size();
}

void Chain::add_run_columns(const io::DatasetReader& input) {
  for (std::size_t branch = 0; branch < branches_; ++branch) {
    if (!has_events(branch)) continue;
    const std::string leader = inputs(branch)[0].name;
    for (Table& table : tables_) {
      if (table.branch != branch || table.schema.find("event") == nullptr) continue;
      table.schema = io::with_any_run(table.schema, input, leader);
    }
  }
}

void Chain::choose_kept() {
  std::vector<std::string> made;
  for (Table& table : tables_) {
    if (!table.maker || std::ranges::count(made, table.schema.name) > 0) continue;
    made.push_back(table.schema.name);
    table.is_kept = keep_.empty() || std::ranges::count(keep_, table.schema.name) > 0;
  }
  for (const std::string& name : keep_) {
    if (std::ranges::count(made, name) > 0) continue;
    throw ParameterError(
        "chain.keep", fmt::format("has {}, which no app makes. They make {}", io::quote(name), fmt::join(made, ", ")));
  }
}

/// A stage hands on each kind of id that it is given, and numbers any other itself.
void Chain::follow_wide_ids() {
  for (Table& table : tables_) {
    if (!table.maker) {
      table.ids = id_codes_.widths();
      continue;
    }
    for (const std::size_t need : links_[*table.maker].needs) {
      const Table& given = tables_[need];
      for (const io::Field& field : given.schema.fields) {
        if (const auto kind = given.ids.wide_kind(field.name)) table.ids[*kind] = given.ids[*kind];
      }
    }
  }
}

void Chain::prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) {
  const io::CodedDataset coded(conditions, id_codes_);
  for (const Link& link : links_) {
    const std::string prefix = qualified(link.app, "");
    LaunchSettings own{launch.batch_events, launch.team_size};
    for (const auto& [name, kernel] : launch.kernels) {
      if (name.starts_with(prefix)) own.kernels[name.substr(prefix.size())] = kernel;
    }
    io::decode_errors(id_codes_, [&] { link.stage->prepare(coded, own); });
  }
}

std::string Chain::qualified(const std::string& app, const std::string& name) const {
  return names_apps_ ? app + "." + name : name;
}

std::string Chain::location(const Table& table) const {
  return "table " + table.schema.name + (table.maker ? ", as " + links_[*table.maker].app + " makes it" : "");
}

std::vector<io::Schema> Chain::inputs(std::size_t branch) const {
  std::vector<io::Schema> schemas;
  for (const Table& table : tables_) {
    if (!table.maker && table.branch == branch) schemas.push_back(table.ids.widened(table.schema));
  }
  return schemas;
}

bool Chain::has_events(std::size_t branch) const { return inputs(branch)[0].find("event") != nullptr; }

std::vector<io::Schema> Chain::outputs() const {
  std::vector<io::Schema> schemas;
  for (const Table& table : tables_) {
    if (table.is_kept) schemas.push_back(table.ids.widened(table.schema));
  }
  return schemas;
}

std::vector<KernelReport> Chain::kernels() const {
  std::vector<KernelReport> all;
  for (const Link& link : links_) {
    for (KernelReport kernel : link.stage->summary().kernels) {
      kernel.name = qualified(link.app, kernel.name);
      all.push_back(std::move(kernel));
    }
  }
  return all;
}

}  // namespace kreco
