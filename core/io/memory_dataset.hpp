#pragma once

#include <map>

#include "kreco/core/io/output/dataset_writer.hpp"

namespace kreco::io {

/// Tables in memory, to be written and read as a file would be.
class MemoryDataset : public DatasetReader, public DatasetWriter {
 public:
  /// `name` is for messages.
  explicit MemoryDataset(std::string name) : name_(std::move(name)) {}

  void append(const Table& rows) override;
  void commit(const Metadata& /*metadata*/) override {}

  [[nodiscard]] const Table& table(const std::string& name) const { return tables_.at(name); }
  [[nodiscard]] std::size_t bytes() const;
  /// For datasets whose tables have the same columns.
  [[nodiscard]] bool has_same_bits(const MemoryDataset& other) const;

  [[nodiscard]] bool has(const std::string& table) const override { return tables_.contains(table); }
  [[nodiscard]] std::vector<std::string> tables() const override;
  [[nodiscard]] std::string location(const std::string& table) const override { return name_ + ", table " + table; }
  [[nodiscard]] Schema describe(const Schema& usual) const override { return table(usual.name).schema(); }
  [[nodiscard]] int width_of(const std::string& table, const std::string& column) const override;
  [[nodiscard]] std::optional<Metadata> metadata() const override { return std::nullopt; }

 private:
  [[nodiscard]] std::unique_ptr<TableReader> open_table(const Schema& schema,
                                                        std::vector<std::size_t>& absent) const override;

  std::string name_;
  std::map<std::string, Table> tables_;
};

}  // namespace kreco::io
