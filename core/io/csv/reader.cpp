// From the cells of CSV files to typed columns.

#include <algorithm>
#include <cstring>
#include <set>

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/columns.hpp"
#include "kreco/core/io/csv/cell.hpp"
#include "kreco/core/io/csv/schema.hpp"
#include "kreco/core/io/formats.hpp"
#include "kreco/core/io/names.hpp"

namespace kreco::io {
namespace {

namespace fs = std::filesystem;

/// Reads a plain number at the start of the text. Returns where it stops, or null if it is anything else.
template <class T>
const char* parse_plain(const char* text, const char* end, std::byte* destination) {
  T value{};
  const auto [stop, error] = std::from_chars(text, end, value);
  std::memcpy(destination, &value, sizeof value);
  return error == std::errc{} ? stop : nullptr;
}

const char* skip_plain(const char* text, const char* end, char separator) {
  const char* const stop = std::find(text, end, separator);
  return std::find(text, stop, '"') == stop ? stop : nullptr;
}

CellKind kind_of(const Field& field) {
  if (is_real(field.type)) return CellKind::real;
  return is_identifier(field.name) ? CellKind::identifier : CellKind::integer;
}

class CsvTableReader : public TableReader {
 public:
  CsvTableReader(const Path& path, const Schema& schema, const std::vector<std::string>& dropped,
                 std::vector<std::size_t>& absent)
      : file_(path), targets_(file_.header().size()) {
    const ColumnIndex columns(path.string(), file_.header_without(dropped));
    for (std::size_t index = 0; index < schema.fields.size(); ++index) {
      const Field& field = schema.fields[index];
      const std::vector<std::size_t> places = columns.locate(field);
      if (places.empty()) {
        absent.push_back(index);
      } else if (std::ssize(places) != field.width) {
        columns.refuse_width(field.name, 1, field.width);
      }
      for (std::size_t entry = 0; entry < places.size(); ++entry) {
        targets_[places[entry]] = {
            true, field.type, kind_of(field), index, entry * field.row_bytes() / field.width, field.row_bytes()};
      }
    }
  }

  std::size_t read(Table& table, std::size_t most) override {
    const std::size_t first = table.rows();
    table.resize(first + most);
    for (Target& target : targets_) {
      if (target.wanted) target.first = table.bytes(target.field, first) + target.offset;
    }
    // Among decimal commas, a number with a point needs a closer look.
    const bool may_be_plain = file_.decimal_mark() != csv::DecimalMark::comma;
    std::size_t count = 0;
    for (; count < most; ++count) {
      const auto text = file_.next_row();
      if (!text) break;
      if (!may_be_plain || !read_plain_row(*text, count)) read_any_row(*text, count);
    }
    table.resize(first + count);
    return count;
  }

  [[nodiscard]] bool can_seek() const override { return true; }
  [[nodiscard]] TablePosition position() const override { return file_.position(); }
  void seek(const TablePosition& position) override { file_.seek(position); }

 private:
  /// Where a column of the file goes.
  struct Target {
    bool wanted = false;
    Type type = Type::float64;
    CellKind kind = CellKind::real;
    std::size_t field = 0;
    std::size_t offset = 0;
    std::size_t stride = 0;
    std::byte* first = nullptr;
  };

  /// The quick route, for a row of bare numbers. False if the row is anything else.
  [[nodiscard]] bool read_plain_row(std::string_view text, std::size_t row) const {
    const char* next = text.data();
    const char* const end = next + text.size();
    const char separator = file_.separator();
    for (const Target& target : targets_) {
      if (&target != targets_.data()) {
        if (next == end || *next != separator) return false;
        ++next;
      }
      next = !target.wanted ? skip_plain(next, end, separator) : with_type(target.type, [&]<class T>(T) {
        return parse_plain<T>(next, end, target.first + row * target.stride);
      });
      if (next == nullptr) return false;
    }
    return next == end;
  }

  void read_any_row(std::string_view text, std::size_t row) const {
    const std::vector<std::string> cells = file_.cells(text);
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const Target& target = targets_[column];
      if (!target.wanted) continue;
      with_type(target.type, [&]<class T>(T) {
        const T value = parse_cell<T>(file_, column, cells[column], target.kind);
        std::memcpy(target.first + row * target.stride, &value, sizeof value);
      });
    }
  }

  CsvFile file_;
  std::vector<Target> targets_;
};

/// What a folder and a single file have in common: the location of a table that they have is its file.
class CsvTables : public DatasetReader {
 public:
  explicit CsvTables(std::vector<std::string> dropped) : dropped_(std::move(dropped)) {}

  [[nodiscard]] Schema describe(const Schema& usual) const override {
    return infer_schema(location(usual.name), usual, dropped_);
  }

  [[nodiscard]] int width_of(const std::string& table, const std::string& column) const override {
    if (!has(table)) return 0;
    const ColumnIndex index(location(table), CsvFile(location(table)).header_without(dropped_));
    return index.find(column) ? 1 : static_cast<int>(index.entries(column).size());
  }

  [[nodiscard]] std::vector<std::string> columns(const std::string& table) const override {
    std::vector<std::string> names = CsvFile(location(table)).spellings();
    std::erase_if(names, [&](const std::string& name) { return std::ranges::count(dropped_, lower_case(name)) > 0; });
    return names;
  }

  [[nodiscard]] std::vector<Labels> labels(const std::string& table, const std::vector<std::string>& names,
                                           std::size_t most) const override {
    CsvFile file(location(table));
    std::vector<std::size_t> places;
    places.reserve(names.size());
    for (const std::string& name : names) {
      places.push_back(std::ranges::find(file.spellings(), name) - file.spellings().begin());
    }
    std::vector<Labels> labels(names.size());
    for (std::size_t row = 0; row < most && !names.empty(); ++row) {
      const auto text = file.next_row();
      if (!text) break;
      const std::vector<std::string> cells = file.cells(*text);
      for (std::size_t k = 0; k < names.size(); ++k) labels[k].push_back(label_of(cells.at(places[k])));
    }
    return labels;
  }

 private:
  [[nodiscard]] std::unique_ptr<TableReader> open_table(const Schema& schema,
                                                        std::vector<std::size_t>& absent) const override {
    return std::make_unique<CsvTableReader>(location(schema.name), schema, dropped_, absent);
  }

  std::vector<std::string> dropped_;
};

class SingleCsv : public CsvTables {
 public:
  SingleCsv(Path file, const OpenOptions& options)
      : CsvTables(options.dropped),
        file_(std::move(file)),
        table_(options.single_table.empty() ? file_.stem().string() : options.single_table) {}

  [[nodiscard]] bool has(const std::string& table) const override { return lower_case(table) == lower_case(table_); }
  [[nodiscard]] std::vector<std::string> tables() const override { return {table_}; }
  [[nodiscard]] std::optional<Metadata> metadata() const override { return std::nullopt; }

  [[nodiscard]] std::string location(const std::string& table) const override {
    return has(table) ? file_.string()
                      : fmt::format("{}.csv ({} is a single table, {})", table, file_.string(), table_);
  }

 private:
  Path file_;
  std::string table_;
};

std::string configuration_text(const YAML::Node& node) {
  if (!node.IsDefined()) return "";
  return node.IsScalar() ? node.Scalar() : YAML::Dump(node);
}

class CsvFolder : public CsvTables {
 public:
  CsvFolder(Path folder, const OpenOptions& options) : CsvTables(options.dropped), folder_(std::move(folder)) {
    read_metadata();
  }

  [[nodiscard]] bool has(const std::string& table) const override { return fs::is_regular_file(location(table)); }
  [[nodiscard]] std::string location(const std::string& table) const override {
    const std::string name = table + ".csv";
    return folder_ / (fs::is_regular_file(folder_ / name) ? name : in_any_case(name, files()).value_or(name));
  }
  [[nodiscard]] std::optional<Metadata> metadata() const override { return metadata_; }

  [[nodiscard]] std::vector<std::string> tables() const override {
    std::set<std::string> names;
    for (const std::string& file : files()) names.insert(Path(file).stem());
    return {names.begin(), names.end()};
  }

  [[nodiscard]] std::vector<Path> other_files() const override {
    std::vector<Path> others;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
      if (!entry.is_directory() && !(has_csv_extension(entry.path()) && entry.is_regular_file()))
        others.push_back(entry.path());
    }
    return others;
  }

 private:
  [[nodiscard]] std::vector<std::string> files() const {
    std::error_code error;
    const fs::directory_iterator entries(folder_, error);
    if (error) throw InputError(folder_.string() + ": " + error.message());
    std::set<std::string> names;
    for (const fs::directory_entry& entry : entries) {
      const std::string name = entry.path().filename();
      if (has_csv_extension(name) && entry.is_regular_file() && !name.starts_with('.')) names.insert(name);
    }
    return {names.begin(), names.end()};
  }

  void read_metadata() {
    const Path path = folder_ / csv_metadata_file;
    std::error_code error;
    if (!fs::is_regular_file(path, error)) {
      if (error == std::errc::permission_denied) throw InputError(folder_.string() + ": " + error.message());
      return;
    }
    try {
      const YAML::Node root = YAML::LoadFile(path);
      if (!root.IsMap() || !root["format_version"]) return;  // the user's own notes
      check_format_version(folder_, root["format_version"].as<int>());
      metadata_ = {root["program_version"].as<std::string>(""), root["backend"].as<std::string>(""),
                   configuration_text(root["configuration"])};
    } catch (const YAML::Exception& fault) {
      throw InputError(fmt::format("{}, line {}: {}", path.string(), fault.mark.line + 1, fault.msg));
    }
  }

  Path folder_;
  std::optional<Metadata> metadata_;
};

}  // namespace

std::unique_ptr<DatasetReader> open_csv(const Path& path, const OpenOptions& options) {
  if (fs::is_directory(path)) return std::make_unique<CsvFolder>(path, options);
  // A table is read more than once, from its start.
  if (!fs::is_regular_file(path))
    throw InputError(path.string() + ": a pipe or device cannot be read. Save it as a file");
  return std::make_unique<SingleCsv>(path, options);
}

}  // namespace kreco::io
