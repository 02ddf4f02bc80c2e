#pragma once

#include <algorithm>
#include <set>

#include "kreco/core/io/dataset.hpp"

namespace kreco::io {

/// Several datasets as one. A table comes from the first that has it, and the metadata from the very first.
class DatasetStack : public DatasetReader {
 public:
  /// Empty paths are left out. There must be one that is not.
  explicit DatasetStack(std::initializer_list<Path> paths) {
    for (const Path& path : paths) {
      if (!path.empty()) datasets_.push_back(open_dataset(path));
    }
  }

  [[nodiscard]] bool has(const std::string& table) const override { return holder(table).has(table); }
  [[nodiscard]] std::vector<std::string> tables() const override {
    std::set<std::string> names;
    for (const auto& dataset : datasets_) std::ranges::copy(dataset->tables(), std::inserter(names, names.end()));
    return {names.begin(), names.end()};
  }
  [[nodiscard]] std::string location(const std::string& table) const override { return holder(table).location(table); }
  [[nodiscard]] Schema describe(const Schema& usual) const override { return holder(usual.name).describe(usual); }
  [[nodiscard]] int width_of(const std::string& table, const std::string& column) const override {
    return holder(table).width_of(table, column);
  }
  [[nodiscard]] std::vector<std::string> columns(const std::string& table) const override {
    return holder(table).columns(table);
  }
  [[nodiscard]] std::vector<Labels> labels(const std::string& table, const std::vector<std::string>& columns,
                                           std::size_t most) const override {
    return holder(table).labels(table, columns, most);
  }
  [[nodiscard]] std::optional<Metadata> metadata() const override { return datasets_.front()->metadata(); }

 private:
  [[nodiscard]] const DatasetReader& holder(const std::string& table) const {
    const auto found = std::ranges::find_if(datasets_, [&](const auto& dataset) { return dataset->has(table); });
    return found == datasets_.end() ? *datasets_.front() : **found;
  }

  [[nodiscard]] std::unique_ptr<TableReader> open_table(const Schema& schema,
                                                        std::vector<std::size_t>& /*absent*/) const override {
    return holder(schema.name).open(schema);
  }

  std::vector<std::unique_ptr<DatasetReader>> datasets_;
};

}  // namespace kreco::io
