#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/columns.hpp"
#include "kreco/core/io/formats.hpp"
#include "kreco/core/io/hdf5/lzf.hpp"
#include "kreco/core/io/hdf5/root_text.hpp"
#include "kreco/core/io/hdf5/table.hpp"
#include "kreco/core/io/ids/id_widths.hpp"
#include "kreco/core/io/names.hpp"
#include "kreco/core/io/numbers.hpp"
#include "kreco/core/io/output/crash_guard.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io {
namespace {

using hdf5::Handle;

class Hdf5TableReader : public TableReader {
 public:
  Hdf5TableReader(std::unique_ptr<hdf5::StoredTable> stored, std::string location,
                  const std::vector<std::string>& names, const Schema& schema, std::vector<std::size_t>& absent)
      : stored_(std::move(stored)), location_(std::move(location)) {
    const ColumnIndex columns(location_, names);
    for (std::size_t index = 0; index < schema.fields.size(); ++index) {
      const std::vector<std::size_t> places = columns.locate(schema.fields[index]);
      if (places.empty()) absent.push_back(index);
      // An array may be stored entry by entry, as in CSV.
      const int width = places.size() == 1 ? schema.fields[index].width : 1;
      for (int entry = 0; const std::size_t place : places) {
        const hdf5::StoredColumn column = stored_->inspect(columns.name(place));
        if (column.field.width != width) columns.refuse_width(column.field.name, column.field.width, width);
        add(column, index, entry++);
      }
    }
    rows_ = sources_.empty() ? rows_of_any(names) : sources_[0].column.rows;
  }

  std::size_t read(Table& table, std::size_t most) override {
    return extend(table, most, [](const Field& /*any*/) { return true; });
  }

  [[nodiscard]] bool is_columnar() const override { return stored_->is_columnar(); }
  std::size_t read_events(Table& table, std::size_t most) override { return extend(table, most, numbers_events); }
  void read_rest(Table& table) override {
    fill(table, 0, [](const Field& field) { return !numbers_events(field); });
  }

  [[nodiscard]] bool can_seek() const override { return true; }
  [[nodiscard]] TablePosition position() const override { return {next_row_}; }
  void seek(const TablePosition& position) override { next_row_ = std::min<std::size_t>(position.row, rows_); }

 private:
  /// A stored column, and where in the table it goes.
  struct Source {
    hdf5::StoredColumn column;
    std::size_t field;
    int first_entry;
    bool is_identifier;
    std::vector<std::byte> values{};  ///< as read, unless they go straight to the table
  };

  using FieldChoice = bool (*)(const Field&);

  std::size_t extend(Table& table, std::size_t most, FieldChoice is_chosen) {
    const std::size_t first = table.rows();
    const std::size_t count = std::min(most, rows_ - next_row_);
    if (count == 0) return 0;
    table.resize(first + count);
    next_row_ += count;
    fill(table, first, is_chosen);
    return count;
  }

  /// Reads some columns of the table's rows from `first` on, which are those just before next_row_.
  void fill(Table& table, std::size_t first, FieldChoice is_chosen) {
    const std::size_t count = table.rows() - first;
    if (count == 0) return;
    const Suspect suspect(location_);
    hdf5::start();
    first_filled_ = next_row_ - count;
    std::vector<std::byte*> destinations(sources_.size());
    for (std::size_t index = 0; index < sources_.size(); ++index) {
      Source& source = sources_[index];
      const Field& wanted = table.schema().fields[source.field];
      if (!is_chosen(wanted)) continue;
      const Field& held = source.column.field;
      const bool is_as_wanted = wanted.type == held.type && wanted.width == held.width && !source.column.is_extended;
      source.values.resize(is_as_wanted ? 0 : count * source.column.row_bytes());
      destinations[index] = is_as_wanted ? table.bytes(source.field, first) : source.values.data();
    }
    stored_->read(first_filled_, count, destinations);
    for (std::size_t index = 0; index < sources_.size(); ++index) {
      if (destinations[index] == nullptr) continue;
      const Source& source = sources_[index];
      const Field& wanted = table.schema().fields[source.field];
      if (is_real(source.column.field.type) && (source.is_identifier || !is_real(wanted.type))) {
        refuse_lost_digits(source.column, destinations[index], count);
      }
      if (!source.values.empty()) convert(source, count, wanted, table.bytes(source.field, first));
    }
  }

  void add(const hdf5::StoredColumn& column, std::size_t field, int first_entry) {
    if (!sources_.empty() && column.rows != sources_[0].column.rows) {
      throw InputError(fmt::format("{}, column {}: it has {} rows, but column {} has {}", location_, column.field.name,
                                   column.rows, sources_[0].column.field.name, sources_[0].column.rows));
    }
    stored_->select(column);
    sources_.push_back({column, field, first_entry, is_identifier(column.field.name)});
  }

  /// For a schema none of whose columns is there.
  [[nodiscard]] std::size_t rows_of_any(const std::vector<std::string>& names) const {
    for (const std::string& name : names) {
      try {
        return stored_->inspect(name).rows;
      } catch (const InputError&) {
        if (&name == &names.back()) throw;
      }
    }
    return 0;
  }

  /// For a column of floats that stand for whole numbers.
  void refuse_lost_digits(const hdf5::StoredColumn& column, const std::byte* bytes, std::size_t count) const {
    column.with_value_type([&]<class T>(T) {
      if constexpr (std::is_floating_point_v<T>) {
        const std::span values(reinterpret_cast<const T*>(bytes), count * column.field.width);
        const auto limit = static_cast<T>(column.exact_limit);
        const auto large =
            std::ranges::find_if(values, [&](T value) { return std::abs(value) >= limit && std::isfinite(value); });
        if (large == values.end()) return;
        throw error_at(column.field, large - values.begin(),
                       fmt::format("{:.0f} may have lost digits, since the column's floats hold whole numbers only "
                                   "below {:.0f}. Write the column again from its origin, as integers",
                                   *large, column.exact_limit));
      }
    });
  }

  // The library's own conversion would clamp a value that does not fit.
  void convert(const Source& source, std::size_t count, const Field& wanted, std::byte* destination) const {
    const std::size_t size = count * source.column.field.width;
    const std::size_t stride = wanted.width / source.column.field.width;
    source.column.with_value_type([&]<class From>(From) {
      with_type(wanted.type, [&]<class To>(To) {
        const auto* const from = reinterpret_cast<const From*>(source.values.data());
        auto* const to = reinterpret_cast<To*>(destination) + source.first_entry;
        for (std::size_t k = 0; k < size; ++k) {
          const std::optional<To> value = convert_number<To>(from[k]);
          if (!value) refuse_value(source.column.field, k, fmt::to_string(from[k]), " is not " + describe_number<To>());
          to[k * stride] = *value;
        }
      });
    });
  }

  [[noreturn]] void refuse_value(const Field& field, std::size_t k, const std::string& value,
                                 const std::string& complaint) const {
    refuse_number(error_at(field, k, value + complaint), value);
  }

  [[nodiscard]] RowError error_at(const Field& field, std::size_t k, const std::string& complaint) const {
    return {location_, first_filled_ + k / field.width, field.entry_name(static_cast<int>(k % field.width)), complaint};
  }

  std::unique_ptr<hdf5::StoredTable> stored_;
  std::string location_;
  std::vector<Source> sources_;
  std::size_t rows_ = 0;
  std::size_t next_row_ = 0;
  std::size_t first_filled_ = 0;  ///< in the file, for messages
};

Handle open_scalar_attribute(hid_t file, const char* name) {
  Handle attribute(H5Aopen(file, name, H5P_DEFAULT));
  return H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) == 1 ? std::move(attribute) : Handle();
}

/// Call right after the file has failed to open.
[[noreturn]] void refuse_unopened(const Path& path) {
  if (!hdf5::failed_to_lock()) throw InputError(path.string() + ": cannot be read as HDF5: " + hdf5::last_error());
  throw InputError(
      fmt::format("{}: the file is locked ({}). Close it in the program that has it open for writing, such as a "
                  "notebook. If the file system has no locks, set HDF5_USE_FILE_LOCKING=FALSE",
                  path.string(), hdf5::last_error()));
}

class Hdf5DatasetReader : public DatasetReader {
 public:
  Hdf5DatasetReader(Path path, const OpenOptions& options) : path_(std::move(path)), dropped_(options.dropped) {
    const Suspect suspect(path_);
    hdf5::start();
    hdf5::add_lzf();
    const Handle access = hdf5::file_access();
    file_ = Handle(H5Fopen(path_.c_str(), H5F_ACC_RDONLY, access));
    if (!file_.valid()) refuse_unopened(path_);
    tables_ = hdf5::members(file_);
    // Under a key such as "df", a frame would otherwise be reported as a missing table.
    const auto is_frame = [&](const std::string& name) { return hdf5::is_pandas_frame(file_, name); };
    if (!tables_.empty() && std::ranges::all_of(tables_, is_frame)) hdf5::refuse_pandas_frame(path_);
    int version = 0;
    has_metadata_ = H5Aread(open_scalar_attribute(file_, "format_version"), H5T_NATIVE_INT, &version) >= 0;
    if (has_metadata_) check_format_version(path_, version);
  }

  [[nodiscard]] bool has(const std::string& table) const override {
    const Suspect suspect(path_);
    return H5Lexists(file_, stored_name(table).c_str(), H5P_DEFAULT) > 0;
  }
  [[nodiscard]] std::string location(const std::string& table) const override { return path_.string() + ":/" + table; }

  /// Read only on request, since a run has no use for it.
  [[nodiscard]] std::optional<Metadata> metadata() const override {
    if (!has_metadata_) return std::nullopt;
    const Suspect suspect(path_);
    const auto text = [&](const char* name) {
      const std::optional<std::string> value = hdf5::root_text(file_, name);
      if (!value) throw InputError(fmt::format("{}: it is corrupt: attribute {} cannot be read", path_.string(), name));
      return *value;
    };
    return Metadata{text("program_version"), text("backend"), text("configuration")};
  }

  [[nodiscard]] std::vector<std::string> tables() const override {
    std::vector<std::string> names = tables_;
    std::ranges::sort(names);
    return names;
  }

  [[nodiscard]] Schema describe(const Schema& usual) const override {
    const Suspect suspect(path_);
    const auto stored = open_stored(usual.name);
    Schema schema{usual.name, {}};
    const std::vector<std::string> names = columns(usual.name);
    for (const std::string& name : names) {
      Field& field = schema.fields.emplace_back(stored->inspect(name).field);
      if (in_any_case(lower_case(name), names) == name) field.name = lower_case(name);
    }
    return schema;
  }

  [[nodiscard]] int width_of(const std::string& table, const std::string& column) const override {
    if (!has(table)) return 0;
    const Suspect suspect(path_);
    const ColumnIndex index(location(table), columns(table));
    if (const auto place = index.find(column)) return open_stored(table)->inspect(index.name(*place)).field.width;
    return static_cast<int>(index.entries(column).size());
  }

  [[nodiscard]] std::vector<std::string> columns(const std::string& table) const override {
    if (const auto known = columns_.find(table); known != columns_.end()) return known->second;
    const Suspect suspect(path_);
    std::vector<std::string> names = open_stored(table)->columns();
    std::erase_if(names, [&](const std::string& name) { return std::ranges::count(dropped_, lower_case(name)) > 0; });
    return columns_[table] = names;
  }

  [[nodiscard]] std::vector<Labels> labels(const std::string& table, const std::vector<std::string>& names,
                                           std::size_t most) const override {
    const Suspect suspect(path_);
    std::vector<Labels> labels(names.size());
    for (std::size_t k = 0; k < names.size(); ++k) {
      open_stored(table)->visit_values(names[k], most,
                                       [&](std::string_view bytes) { labels[k].push_back(label_of(bytes)); });
    }
    return labels;
  }

 private:
  [[nodiscard]] std::string stored_name(const std::string& table) const {
    return in_any_case(table, tables_).value_or(table);
  }

  [[nodiscard]] std::unique_ptr<hdf5::StoredTable> open_stored(const std::string& table) const {
    return hdf5::open_stored_table(file_, stored_name(table), location(table));
  }

  [[nodiscard]] std::unique_ptr<TableReader> open_table(const Schema& schema,
                                                        std::vector<std::size_t>& absent) const override {
    const Suspect suspect(path_);
    return std::make_unique<Hdf5TableReader>(open_stored(schema.name), location(schema.name), columns(schema.name),
                                             schema, absent);
  }

  Path path_;
  std::vector<std::string> dropped_;
  Handle file_;
  std::vector<std::string> tables_;
  mutable std::map<std::string, std::vector<std::string>> columns_;  ///< by table, since planning asks again and again
  bool has_metadata_ = false;
};

}  // namespace

std::unique_ptr<DatasetReader> open_hdf5(const Path& file, const OpenOptions& options) {
  return std::make_unique<Hdf5DatasetReader>(file, options);
}

}  // namespace kreco::io
