#include "kreco/apps/embedded/array_dataset.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <strings.h>

#include "kreco/apps/embedded/runtime.hpp"
#include "kreco/core/io/columns.hpp"
#include "kreco/core/io/formats.hpp"
#include "kreco/core/io/ids/id_widths.hpp"
#include "kreco/core/io/names.hpp"
#include "kreco/core/io/numbers.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::embedded {
namespace {

const std::byte* values_on_host(const ArrayColumn& column, std::size_t rows) {
  if (!column.is_on_device) return column.first;
  if (column.host_copy.empty()) {
    column.host_copy.resize(rows * column.row_stride);
    copy_from_device(column.host_copy.data(), column.first, column.host_copy.size());
  }
  return column.host_copy.data();
}

void require_loaded(const ArrayTable& table) {
  if (!table.fault.empty()) throw InputError(table.fault);
}

const ArrayColumn& numeric(const ArrayTable& table, std::size_t place, const std::string& location) {
  const ArrayColumn& column = table.columns[place];
  if (column.is_text) throw io::NoNumbersError(location + ", column " + column.field.name, column.field.name);
  return column;
}

/// Converts one entry of so many rows. Returns how many it has done, which is fewer at a value that does not fit.
template <class To, class From>
std::size_t convert_entry(const std::byte* from, std::ptrdiff_t from_stride, To* to, int to_stride, std::size_t rows,
                          bool is_identifier) {
  for (std::size_t row = 0; row < rows; ++row, from += from_stride, to += to_stride) {
    const From given = *reinterpret_cast<const From*>(from);
    if constexpr (std::is_floating_point_v<From>) {
      if (is_identifier && std::abs(given) >= static_cast<From>(io::exact_limit<From>) && std::isfinite(given)) {
        return row;
      }
    }
    const std::optional<To> value = io::convert_number<To>(given);
    if (!value) return row;
    *to = *value;
  }
  return rows;
}

class ArrayReader : public io::TableReader {
 public:
  ArrayReader(const ArrayDataset& dataset, const ArrayTable& table, const io::Schema& schema,
              std::vector<std::size_t>& absent)
      : table_(table), location_(dataset.location(table.name)), loans_(schema.fields.size()) {
    const auto columns = [&] { return io::ColumnIndex(location_, dataset.columns(table.name)); };
    // The host checks ids, and looks at the points of polynomials, which have no events.
    const bool may_stay_on_device = dataset.lends_device_memory && schema.find("event") != nullptr;
    sources_.reserve(schema.fields.size());
    for (std::size_t field = 0; field < schema.fields.size(); ++field) {
      const io::Field& wanted = schema.fields[field];
      // The index is slow to build for a small call, and mostly a column has the very name.
      const auto exact = std::ranges::find_if(table.columns, [&](const ArrayColumn& any) {
        return any.field.name == wanted.name && any.field.width == wanted.width;
      });
      const std::vector<std::size_t> places = exact != table.columns.end()
                                                  ? std::vector<std::size_t>(1, exact - table.columns.begin())
                                                  : columns().locate(wanted);
      if (places.empty()) absent.push_back(field);
      const int width = places.size() == 1 ? wanted.width : 1;
      for (int entry = 0; const std::size_t place : places) {
        const ArrayColumn& column = numeric(table, place, location_);
        if (column.field.width != width) columns().refuse_width(column.field.name, column.field.width, width);
        const bool is_lent = is_as_wanted(column, wanted);
        const bool is_on_device =
            column.is_on_device && is_lent && may_stay_on_device && (io::is_real(wanted.type) || wanted.width > 1);
        const std::byte* const first = is_on_device ? column.first : values_on_host(column, table.rows);
        sources_.push_back({column, {first, is_on_device}, field, entry++, is_lent});
      }
    }
  }

  std::size_t read(io::Table& table, std::size_t most) override {
    const std::size_t first = table.rows();
    const std::size_t count = std::min(most, table_.rows - next_row_);
    if (count == 0) return 0;
    for (const Source& source : sources_) {
      if (source.is_lent) loans_[source.field] = {next_value(source), source.values.is_on_device};
    }
    table.extend(count, loans_);
    for (const Source& source : sources_) {
      if (source.is_lent) continue;
      convert(source, count, table.schema().fields[source.field], table.bytes(source.field, first));
    }
    table_.rows_read = next_row_ += count;
    return count;
  }

  [[nodiscard]] bool can_seek() const override { return true; }
  [[nodiscard]] io::TablePosition position() const override { return {next_row_}; }
  void seek(const io::TablePosition& position) override {
    next_row_ = std::min<std::size_t>(position.row, table_.rows);
  }

 private:
  /// An array, and where in the table it goes.
  struct Source {
    const ArrayColumn& column;
    io::Loan values;
    std::size_t field;
    int first_entry;
    bool is_lent;
  };

  static bool is_as_wanted(const ArrayColumn& column, const io::Field& wanted) {
    const auto row_bytes = static_cast<std::ptrdiff_t>(wanted.row_bytes());
    return column.field.type == wanted.type && column.field.width == wanted.width && column.row_stride == row_bytes &&
           (wanted.width == 1 || column.entry_stride * wanted.width == row_bytes);
  }

  [[nodiscard]] const std::byte* next_value(const Source& source) const {
    return source.values.first + static_cast<std::ptrdiff_t>(next_row_) * source.column.row_stride;
  }

  void convert(const Source& source, std::size_t count, const io::Field& wanted, std::byte* destination) const {
    const ArrayColumn& column = source.column;
    const bool is_identifier = io::is_real(column.field.type) && io::is_identifier(column.field.name);
    for (int entry = 0; entry < column.field.width; ++entry) {
      const std::byte* const from = next_value(source) + entry * column.entry_stride;
      const std::size_t done = io::with_type(column.field.type, [&]<class From>(From) {
        return io::with_type(wanted.type, [&]<class To>(To) {
          To* const to = reinterpret_cast<To*>(destination) + source.first_entry + entry;
          return convert_entry<To, From>(from, column.row_stride, to, wanted.width, count, is_identifier);
        });
      });
      if (done == count) continue;
      refuse_value(column.field, entry, next_row_ + done, from + static_cast<std::ptrdiff_t>(done) * column.row_stride,
                   wanted.type);
    }
  }

  [[noreturn]] void refuse_value(const io::Field& field, int entry, std::size_t row, const std::byte* bytes,
                                 io::Type wanted) const {
    const auto error = [&](const std::string& text) { return RowError(location_, row, field.entry_name(entry), text); };
    const std::string value = io::with_type(field.type, [&]<class From>(From) {
      const From given = *reinterpret_cast<const From*>(bytes);
      if constexpr (std::is_floating_point_v<From>) {
        const bool counts = !io::is_real(wanted) || io::is_identifier(field.name);
        if (counts && std::isfinite(given) && std::abs(given) >= static_cast<From>(io::exact_limit<From>)) {
          throw error(
              fmt::format("{:.0f} may have lost digits, since the column's floats hold whole numbers only below "
                          "{:.0f}. Make the column again from its origin, as integers",
                          given, io::exact_limit<From>));
        }
      }
      return fmt::to_string(given);
    });
    const std::string range = io::with_type(wanted, []<class To>(To) { return io::describe_number<To>(); });
    io::refuse_number(error(value + " is not " + range), value);
  }

  const ArrayTable& table_;
  std::string location_;
  std::vector<Source> sources_;
  std::vector<io::Loan> loans_;
  std::size_t next_row_ = 0;
};

}  // namespace

const ArrayTable* ArrayDataset::find(const std::string& table) const {
  auto found = std::ranges::find(arrays, table, &ArrayTable::name);
  if (found == arrays.end()) {
    found = std::ranges::find_if(
        arrays, [&](const ArrayTable& any) { return strcasecmp(any.name.c_str(), table.c_str()) == 0; });
  }
  return found == arrays.end() ? nullptr : &*found;
}

const ArrayTable& ArrayDataset::at(const std::string& table) const {
  const ArrayTable* const found = find(table);
  if (found == nullptr) throw InputError(location(table) + ": no such table. The dataset has " + io::listing(tables()));
  require_loaded(*found);
  return *found;
}

std::string ArrayDataset::layout() const {
  std::string text;
  for (const ArrayTable& table : arrays) {
    text.append(table.name).push_back('\0');
    for (const ArrayColumn& column : table.columns) {
      text.append(column.field.name).push_back('\0');
      text.push_back(column.is_text ? 't' : static_cast<char>('0' + static_cast<int>(column.field.type)));
      text.append(reinterpret_cast<const char*>(&column.field.width), sizeof column.field.width);
    }
    text.push_back('\0');
  }
  return text;
}

std::vector<std::string> ArrayDataset::tables() const {
  std::vector<std::string> names(arrays.size());
  std::ranges::transform(arrays, names.begin(), &ArrayTable::name);
  std::ranges::sort(names);
  return names;
}

std::string ArrayDataset::location(const std::string& table) const {
  const ArrayTable* const found = find(table);
  if (found != nullptr && !found->location.empty()) return found->location;
  return (source.empty() ? "table " : source + ", table ") + table;
}

io::Schema ArrayDataset::describe(const io::Schema& usual) const {
  io::Schema schema{usual.name, {}};
  for (const ArrayColumn& column : at(usual.name).columns) {
    if (!column.is_text) schema.fields.push_back(column.field);
  }
  return schema;
}

int ArrayDataset::width_of(const std::string& table, const std::string& column) const {
  const ArrayTable* const found = find(table);
  if (found == nullptr) return 0;
  require_loaded(*found);
  // Every call asks for several columns, so the index is built only if one may be there under another spelling.
  bool may_be_there = false;
  for (const ArrayColumn& any : found->columns) {
    if (any.field.name == column && !any.is_text) return any.field.width;
    may_be_there = may_be_there || strncasecmp(any.field.name.c_str(), column.c_str(), column.size()) == 0;
  }
  if (!may_be_there) return 0;
  const io::ColumnIndex index(location(table), columns(table));
  if (const auto place = index.find(column)) return numeric(*found, *place, location(table)).field.width;
  return static_cast<int>(index.entries(column).size());
}

std::vector<std::string> ArrayDataset::columns(const std::string& table) const {
  const std::vector<ArrayColumn>& all = at(table).columns;
  std::vector<std::string> names(all.size());
  std::ranges::transform(all, names.begin(), [](const ArrayColumn& column) { return column.field.name; });
  return names;
}

std::vector<io::Labels> ArrayDataset::labels(const std::string& table, const std::vector<std::string>& columns,
                                             std::size_t most) const {
  const ArrayTable& stored = at(table);
  std::vector<io::Labels> labels(columns.size());
  for (const ArrayColumn& column : stored.columns) {
    const auto asked = std::ranges::find(columns, column.field.name);
    if (asked == columns.end() || column.field.width > 1 || column.first == nullptr) continue;
    io::Labels& own = labels[asked - columns.begin()];
    const std::byte* value = values_on_host(column, stored.rows);
    for (; own.size() < std::min(most, stored.rows); value += column.row_stride) {
      own.push_back(io::label_of({reinterpret_cast<const char*>(value), column.field.row_bytes()}));
    }
  }
  return labels;
}

std::unique_ptr<io::TableReader> ArrayDataset::open_table(const io::Schema& schema,
                                                          std::vector<std::size_t>& absent) const {
  return std::make_unique<ArrayReader>(*this, at(schema.name), schema, absent);
}

}  // namespace kreco::embedded
