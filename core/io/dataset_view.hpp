#pragma once

#include <functional>
#include <utility>

#include "kreco/core/io/dataset.hpp"

namespace kreco::io {

/// Another dataset, whose tables are opened by a function of the caller's.
class DatasetView : public DatasetReader {
 public:
  using Opener = std::function<std::unique_ptr<TableReader>(const Schema&)>;

  DatasetView(const DatasetReader& source, Opener opener) : source_(source), opener_(std::move(opener)) {}

  [[nodiscard]] bool has(const std::string& table) const override { return source_.has(table); }
  [[nodiscard]] std::vector<std::string> tables() const override { return source_.tables(); }
  [[nodiscard]] std::vector<Path> other_files() const override { return source_.other_files(); }
  [[nodiscard]] std::string location(const std::string& table) const override { return source_.location(table); }
  [[nodiscard]] Schema describe(const Schema& usual) const override { return source_.describe(usual); }
  [[nodiscard]] int width_of(const std::string& table, const std::string& column) const override {
    return source_.width_of(table, column);
  }
  [[nodiscard]] std::vector<std::string> columns(const std::string& table) const override {
    return source_.columns(table);
  }
  [[nodiscard]] std::vector<Labels> labels(const std::string& table, const std::vector<std::string>& columns,
                                           std::size_t most) const override {
    return source_.labels(table, columns, most);
  }
  [[nodiscard]] std::optional<Metadata> metadata() const override { return source_.metadata(); }

 private:
  [[nodiscard]] std::unique_ptr<TableReader> open_table(const Schema& schema,
                                                        std::vector<std::size_t>& /*absent*/) const override {
    return opener_(schema);
  }

  const DatasetReader& source_;
  Opener opener_;
};

}  // namespace kreco::io
