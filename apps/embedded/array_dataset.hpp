#pragma once

// A caller's arrays, read as a file would be. A contiguous column of the wanted type is lent, not copied.

#include <memory>
#include <string>
#include <vector>

#include "kreco/core/io/dataset.hpp"

namespace kreco::embedded {

struct ArrayColumn {
  io::Field field;
  const std::byte* first = nullptr;
  std::ptrdiff_t row_stride = 0;  ///< in bytes
  std::ptrdiff_t entry_stride = 0;
  bool is_on_device = false;  ///< and then contiguous
  /// It cannot be read. Any values that it has are codes, which are equal where its texts are.
  bool is_text = false;
  mutable std::vector<std::byte> host_copy{};  ///< of one on a device, once the host has needed it
};

struct ArrayTable {
  std::string name;
  std::size_t rows = 0;
  std::vector<ArrayColumn> columns{};
  std::string location{};             ///< if it was loaded from a file
  std::string fault{};                ///< why it could not be loaded, which is told to whoever wants it
  mutable std::size_t rows_read = 0;  ///< by the latest reader
};

class ArrayDataset : public io::DatasetReader {
 public:
  std::vector<ArrayTable> arrays;
  std::string source;  ///< for messages: the dataset that it was loaded from, if any
  std::optional<io::Metadata> given_metadata;
  std::vector<io::Path> files_beside;
  /// Only the pipeline can take rows on a device. Every other reader gets a copy.
  bool lends_device_memory = false;

  /// Null if there is none.
  [[nodiscard]] const ArrayTable* find(const std::string& table) const;
  /// The names, types and widths of all columns, which is all that a chain's plan depends on.
  [[nodiscard]] std::string layout() const;

  [[nodiscard]] bool has(const std::string& table) const override { return find(table) != nullptr; }
  [[nodiscard]] std::vector<std::string> tables() const override;
  [[nodiscard]] std::vector<io::Path> other_files() const override { return files_beside; }
  [[nodiscard]] std::string location(const std::string& table) const override;
  [[nodiscard]] io::Schema describe(const io::Schema& usual) const override;
  [[nodiscard]] int width_of(const std::string& table, const std::string& column) const override;
  [[nodiscard]] std::optional<io::Metadata> metadata() const override { return given_metadata; }
  [[nodiscard]] std::vector<std::string> columns(const std::string& table) const override;
  [[nodiscard]] std::vector<io::Labels> labels(const std::string& table, const std::vector<std::string>& columns,
                                               std::size_t most) const override;

 private:
  [[nodiscard]] const ArrayTable& at(const std::string& table) const;
  [[nodiscard]] std::unique_ptr<io::TableReader> open_table(const io::Schema& schema,
                                                            std::vector<std::size_t>& absent) const override;
};

}  // namespace kreco::embedded
