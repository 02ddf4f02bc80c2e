#include "kreco/core/io/dataset.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/core/errors.hpp"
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
    for (const std::size_t index : absent_) {
      const Field& field = table.schema().fields[index];
      with_type(field.type, [&]<class T>(T) {
        std::ranges::fill(table.column<T>(field.name).subspan(first * field.width),
                          static_cast<T>(field.fallback.value_or(0)));
      });
    }
    return count;
  }

  [[nodiscard]] bool can_seek() const override { return reader_->can_seek(); }
  [[nodiscard]] TablePosition position() const override { return reader_->position(); }
  void seek(const TablePosition& position) override { reader_->seek(position); }

 private:
  std::unique_ptr<TableReader> reader_;
  std::vector<std::size_t> absent_;
};

std::string listing(std::vector<std::string> names) {
  constexpr std::size_t most = 12;
  const bool cut = names.size() > most;
  names.resize(std::min(names.size(), most));
  std::ranges::transform(names, names.begin(), quote);
  return names.empty() ? "none" : fmt::format("{}{}", fmt::join(names, ", "), cut ? ", ..." : "");
}

/// Such as `EventID`, `evt_no` or uproot's `entry`, but not `event_weight`.
bool may_number_events(const std::string& column) {
  constexpr std::array stems{"event", "ievent", "evnt", "evt", "ievt", "ev", "entry"};
  constexpr std::array endings{"", "s", "id", "idx", "index", "no", "nr", "num", "number"};
  std::string letters = lower_case(column);
  std::erase_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; });
  return std::ranges::any_of(stems, [&](std::string_view stem) {
    return letters.starts_with(stem) && std::ranges::count(endings, letters.substr(stem.size())) > 0;
  });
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

std::unique_ptr<TableReader> DatasetReader::open(const Schema& schema) const {
  if (!has(schema.name)) {
    throw InputError(fmt::format("{}: no such table. The dataset has {}", location(schema.name), listing(tables())));
  }
  std::vector<std::size_t> absent;
  auto reader = open_table(schema, absent);
  return std::make_unique<FallbackFiller>(std::move(reader), std::move(absent));
}

Table DatasetReader::read_all(const Schema& schema) const {
  const std::size_t step = schema.rows_per_step();
  Table table(schema);
  const auto reader = open(schema);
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

void check_absence(const std::string& location, const Field& field, const std::vector<std::string>& present) {
  if (field.fallback) return;
  if (field.name != event_field().name) refuse_missing_column(location, field.entry_name(0), present);
  const auto suspect = std::ranges::find_if(present, may_number_events);
  if (suspect == present.end()) return;
  throw InputError(
      fmt::format("{}: column event is missing. If {} numbers the events, name it event. If the table is "
                  "one event, give that column another name",
                  location, quote(*suspect)));
}

void refuse_missing_column(const std::string& location, const std::string& column,
                           const std::vector<std::string>& present) {
  const bool is_unsplit = present.size() == 1 && present[0].find_first_of(" |:") != std::string::npos;
  throw InputError(fmt::format("{}: column {} is missing. The table has {}{}", location, column, listing(present),
                               is_unsplit ? " as one column. Put commas, semicolons or tabs between cells" : ""));
}

}  // namespace kreco::io
