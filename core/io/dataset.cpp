#include "kreco/core/io/dataset.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/columns.hpp"
#include "kreco/core/io/formats.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io {
namespace {

/// Gives absent optional columns their fallback values.
class FallbackFiller : public TableReader {
 public:
  FallbackFiller(std::unique_ptr<TableReader> reader, std::vector<std::size_t> absent)
      : reader_(std::move(reader)), absent_(std::move(absent)) {}

  std::size_t read(Table& table, std::size_t most) override {
    const std::size_t first = table.rows();
    const std::size_t count = reader_->read(table, most);
    for (const std::size_t index : absent_) fill(table, index, first);
    return count;
  }

  [[nodiscard]] bool is_columnar() const override { return reader_->is_columnar(); }

  std::size_t read_events(Table& table, std::size_t most) override {
    const std::size_t first = table.rows();
    const std::size_t count = reader_->read_events(table, most);
    for (const std::size_t index : absent_) {
      if (numbers_events(table.schema().fields[index])) fill(table, index, first);
    }
    return count;
  }

  void read_rest(Table& table) override {
    reader_->read_rest(table);
    for (const std::size_t index : absent_) fill(table, index, 0);
  }

  [[nodiscard]] bool can_seek() const override { return reader_->can_seek(); }
  [[nodiscard]] TablePosition position() const override { return reader_->position(); }
  void seek(const TablePosition& position) override { reader_->seek(position); }

 private:
  static void fill(Table& table, std::size_t index, std::size_t first) {
    const Field& field = table.schema().fields[index];
    with_type(field.type, [&]<class T>(T) {
      std::ranges::fill(table.column<T>(field.name).subspan(first * field.width),
                        static_cast<T>(field.fallback.value_or(0)));
    });
  }

  std::unique_ptr<TableReader> reader_;
  std::vector<std::size_t> absent_;
};

/// `schema` has one scalar column.
Labels read_labels(TableReader& reader, const Schema& schema, std::size_t most) {
  Table values(schema);
  const std::size_t step = schema.rows_per_step();
  const std::size_t size = schema.fields[0].row_bytes();
  Labels labels;
  for (; reader.read(values, std::min(step, most - labels.size())) > 0; values.resize(0)) {
    const auto* const bytes = reinterpret_cast<const char*>(values.bytes(0));
    for (std::size_t row = 0; row < values.rows(); ++row) labels.push_back(label_of({bytes + row * size, size}));
  }
  return labels;
}

#ifndef KRECO_HDF5
[[noreturn]] void refuse_hdf5(const Path& file) {
  throw InputError(file.string() + ": this build has no HDF5. Use a CSV folder, or build with -DKRECO_HDF5=ON");
}
#endif

}  // namespace

#ifdef KRECO_HDF5
bool hdf5_is_built() { return true; }
#else
bool hdf5_is_built() { return false; }
std::unique_ptr<DatasetReader> open_hdf5(const Path& file, const OpenOptions& /*options*/) { refuse_hdf5(file); }
#endif

TablePosition TableReader::position() const { throw std::logic_error("this table's reader has no position"); }

void TableReader::seek(const TablePosition& /*position*/) { throw std::logic_error("this table's reader cannot seek"); }

std::size_t TableReader::read_events(Table& /*table*/, std::size_t /*most*/) {
  throw std::logic_error("this table's reader is not columnar");
}

void TableReader::read_rest(Table& /*table*/) { throw std::logic_error("this table's reader is not columnar"); }

std::vector<std::string> DatasetReader::columns(const std::string& table) const {
  std::vector<std::string> names;
  for (const Field& field : describe({table, {}}).fields) names.push_back(field.name);
  return names;
}

std::vector<Labels> DatasetReader::labels(const std::string& table, const std::vector<std::string>& columns,
                                          std::size_t most) const {
  const Schema stored = describe({table, {}});
  std::vector<Labels> labels;
  for (const std::string& column : columns) {
    const Field* const field = stored.find(column);
    Labels& values = labels.emplace_back();
    if (field == nullptr || field->width > 1) continue;
    const Schema schema{table, {*field}};
    std::vector<std::size_t> absent;
    values = read_labels(*open_table(schema, absent), schema, most);
  }
  return labels;
}

std::unique_ptr<TableReader> DatasetReader::open(const Schema& schema) const {
  if (!has(schema.name)) {
    throw InputError(fmt::format("{}: no such table. The dataset has {}", location(schema.name), listing(tables())));
  }
  std::vector<std::size_t> absent;
  auto reader = open_table(schema, absent);
  for (const std::size_t index : absent) {
    const std::string& column = schema.fields[index].name;
    if (column == event_field().name) refuse_unnamed_events(*this, schema);
    refuse_near_column(*this, schema, column);
  }
  return std::make_unique<FallbackFiller>(std::move(reader), std::move(absent));
}

Table DatasetReader::read_all(const Schema& schema) const {
  Table table(schema);
  const auto reader = open(schema);
  // Others make room for all that they are asked for.
  const std::size_t step = reader->is_columnar() ? std::numeric_limits<std::size_t>::max() : schema.rows_per_step();
  while (reader->read(table, step) == step) {
  }
  return table;
}

bool is_hdf5(const Path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".h5" || extension == ".hdf5";
}

bool has_csv_extension(const Path& file) { return lower_case(file.extension().string()) == ".csv"; }

std::unique_ptr<DatasetReader> open_dataset(const Path& path) { return open_dataset(path, {}); }

std::unique_ptr<DatasetReader> open_dataset(const Path& path, const OpenOptions& options) {
  std::error_code error;
  if (!std::filesystem::exists(path, error)) {
    throw InputError(path.string() + ": " + (error ? error.message() : "no such file or folder"));
  }
  return is_hdf5(path) ? open_hdf5(path, options) : open_csv(path, options);
}

void check_format_version(const Path& dataset, int version) {
  if (version <= format_version) return;
  throw InputError(fmt::format("{}: its format version is {}, and this kreco reads up to {}. Use a newer kreco",
                               dataset.string(), version, format_version));
}

}  // namespace kreco::io
