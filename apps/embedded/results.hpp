#pragma once

// Where a call's tables go: into memory that the caller then owns, or to a file.

#include <memory>
#include <string>
#include <vector>

#include "kreco/apps/embedded/blocks.hpp"
#include "kreco/core/io/output/dataset_writer.hpp"

namespace kreco::embedded {

/// A table with one block for each column, which can be given away.
class ResultTable {
 public:
  explicit ResultTable(io::Schema schema) : schema_(std::move(schema)), blocks_(schema_.fields.size()) {}

  /// If it must grow, it makes room for `growth` times the rows that it then has.
  void append(const io::Table& table, double growth = 2, bool on_all_threads = false);

  [[nodiscard]] const io::Schema& schema() const { return schema_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// Never null, and not much larger than its rows need.
  [[nodiscard]] Block take(std::size_t field);

 private:
  io::Schema schema_;
  std::vector<Block> blocks_;
  std::size_t rows_ = 0;
  std::size_t capacity_ = 0;
};

struct Result {
  std::vector<ResultTable> tables;  ///< none if they went to a file
  io::Metadata metadata;            ///< unless the tables are an app's, whose record has it
  std::vector<std::string> warnings;
};

/// Where the caller wants a result.
struct Target {
  io::Path path;  ///< empty for memory
  bool force = false;
};

class ResultWriter : public io::DatasetWriter {
 public:
  /// `command` is the program that would make the same file, and may replace it.
  ResultWriter(const Target& target, const std::string& command);

  /// Spares the tables in memory most of their growing.
  void expect(double fraction_done) { growth_ = fraction_done < 1 ? 1.125 / fraction_done : 1; }
  void copy_on_all_threads(bool is_allowed) { on_all_threads_ = is_allowed; }

  void claim(const std::string& table) override;
  [[nodiscard]] bool belongs_to_another(const std::string& table) const override;
  void append(const io::Table& table) override;
  void commit(const io::Metadata& metadata) override;

  /// Whole after commit().
  Result result;

 private:
  io::Path path_;
  std::unique_ptr<io::DatasetWriter> file_;
  double growth_ = 2;
  bool on_all_threads_ = false;
};

}  // namespace kreco::embedded
