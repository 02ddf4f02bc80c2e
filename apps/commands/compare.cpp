// Two datasets, row by row. Integers and ids must be equal; other numbers may differ within a tolerance.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "kreco/apps/cli/progress.hpp"
#include "kreco/apps/commands/commands.hpp"
#include "kreco/core/io/names.hpp"
#include "kreco/core/io/numbers.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::apps {
namespace {

using io::Type;

struct Tolerance {
  double absolute;
  double relative;

  [[nodiscard]] bool is_valid() const { return absolute >= 0 && relative >= 0; }
  [[nodiscard]] bool allows(double expected, double actual) const {
    if (!std::isfinite(expected) || !std::isfinite(actual)) {
      return std::isnan(expected) ? std::isnan(actual) : expected == actual;
    }
    return std::abs(actual - expected) <= absolute + relative * std::abs(expected);
  }
};

class Tolerances {
 public:
  explicit Tolerances(const CompareOptions& options) : general_{options.absolute, options.relative} {
    if (!general_.is_valid()) throw InputError("--absolute and --relative must be at least 0");
    for (const std::string& text : options.column_tolerances) {
      const std::size_t equals = text.find('=');
      const std::string numbers = equals == std::string::npos ? "" : text.substr(equals + 1);
      const std::size_t comma = numbers.find(',');
      const Tolerance tolerance{
          io::parse_number<double>(numbers.substr(0, comma)).value_or(-1),
          comma == std::string::npos ? 0 : io::parse_number<double>(numbers.substr(comma + 1)).value_or(-1)};
      if (!tolerance.is_valid()) {
        throw InputError("--tolerance " + io::quote(text) +
                         ": write COLUMN=ABSOLUTE[,RELATIVE], with no negative number");
      }
      by_name_[text.substr(0, equals)] = tolerance;
    }
  }

  [[nodiscard]] std::optional<Tolerance> own(const std::string& table, const std::string& column) const {
    for (const std::string& name : {fmt::format("{}.{}", table, column), column}) {
      if (by_name_.contains(name)) return by_name_.at(name);
    }
    return std::nullopt;
  }

  [[nodiscard]] Tolerance general() const { return general_; }

  void refuse_unknown(const std::vector<io::Schema>& tables) const {
    std::vector<std::string> names;
    for (const io::Schema& table : tables) {
      for (const io::Field& field : table.fields) {
        names.insert(names.end(), {field.name, table.name + "." + field.name});
      }
    }
    for (const auto& [name, tolerance] : by_name_) {
      if (std::ranges::count(names, name) > 0) continue;
      throw InputError(fmt::format("--tolerance: there is no column {}. The nearest is {}", io::quote(name),
                                   io::nearest(name, names).value_or("none")));
    }
  }

 private:
  Tolerance general_;
  std::map<std::string, Tolerance> by_name_;
};

bool is_single_csv(const io::Path& path) { return !io::is_hdf5(path) && std::filesystem::is_regular_file(path); }

struct Mismatches {
  std::size_t count = 0;
  double largest = 0;
  std::string first;
};

class Comparison {
 public:
  explicit Comparison(const CompareOptions& options)
      : tolerances_(options),
        expected_(io::open_dataset(options.expected)),
        // Two single files are the same table, whatever their names.
        actual_(io::open_dataset(options.actual,
                                 {.single_table = is_single_csv(options.expected) ? expected_->tables()[0] : ""})),
        expected_is_typed_(io::is_hdf5(options.expected)),
        actual_is_typed_(io::is_hdf5(options.actual)) {}

  bool run() {
    std::set<std::string> names;
    for (const std::string& name : expected_->tables()) names.insert(name);
    for (const std::string& name : actual_->tables()) {
      if (!expected_->has(name)) names.insert(name);
    }
    if (names.empty()) throw InputError("neither dataset has a table");
    for (const std::string& name : expected_->tables())
      usual_[name] = {name, usual_schema(io::lower_case(name)).fields};
    std::vector<io::Schema> expected_tables;
    expected_tables.reserve(usual_.size());
    for (const auto& [name, usual] : usual_) expected_tables.push_back(expected_->describe(usual));
    tolerances_.refuse_unknown(expected_tables);

    for (const std::string& name : names) {
      if (!expected_->has(name) || !actual_->has(name)) {
        differ((expected_->has(name) ? actual_ : expected_)->location(name) + " is missing");
      } else {
        compare_table(*std::ranges::find(expected_tables, name, &io::Schema::name), actual_->describe(usual_.at(name)));
      }
    }
    if (differences_ == 0) {
      fmt::print("The datasets agree: {}, {}\n", count_of(names.size(), "table"), count_of(rows_, "row"));
    } else {
      fmt::print("The datasets differ in {}\n", count_of(differences_, "way"));
    }
    return differences_ == 0;
  }

 private:
  void differ(const std::string& how) {
    fmt::print("{}\n", how);
    ++differences_;
  }

  /// Keeps the columns that both have, in one order, and in types that can be compared.
  void align(io::Schema& expected, io::Schema& actual) {
    const auto keep_common = [&](io::Schema& own, const io::Schema& other, const io::DatasetReader& other_dataset) {
      std::erase_if(own.fields, [&](const io::Field& field) {
        const io::Field* const twin = other.find(field.name);
        if (twin != nullptr && twin->width == field.width) return false;
        differ(fmt::format("{} has no column {}{}", other_dataset.location(own.name), field.name,
                           field.width > 1 ? fmt::format(" of {} entries", field.width) : ""));
        return true;
      });
      std::ranges::sort(own.fields, {}, &io::Field::name);
    };
    keep_common(expected, actual, *actual_);
    keep_common(actual, expected, *expected_);
    const io::Schema& usual = usual_.at(expected.name);
    for (std::size_t index = 0; index < expected.fields.size(); ++index) {
      Type& one = expected.fields[index].type;
      Type& other = actual.fields[index].type;
      // Any short number in CSV fits a float, so only an app's schema or HDF5 shows that a column is single precision.
      const bool is_known = usual.find(expected.fields[index].name) != nullptr;
      const bool is_single = (one == Type::float32 && (is_known || expected_is_typed_)) ||
                             (other == Type::float32 && (is_known || actual_is_typed_));
      if (is_single && !io::is_identifier(expected.fields[index].name)) {
        one = other = Type::float32;
      } else if (io::is_real(one) || io::is_real(other)) {
        one = other = Type::float64;
      }
    }
  }

  void compare_table(io::Schema expected_schema, io::Schema actual_schema) {
    align(expected_schema, actual_schema);
    const auto expected_reader = expected_->open(expected_schema);
    const auto actual_reader = actual_->open(actual_schema);
    io::Table expected(expected_schema);
    io::Table actual(actual_schema);
    std::vector<Mismatches> mismatches(expected_schema.fields.size());
    std::size_t expected_rows = 0;
    std::size_t actual_rows = 0;
    do {
      const std::size_t first_row = expected_rows;
      expected.resize(0);
      actual.resize(0);
      expected_rows += expected_reader->read(expected, expected_schema.rows_per_step());
      actual_rows += actual_reader->read(actual, expected_schema.rows_per_step());
      for (std::size_t index = 0; index < mismatches.size(); ++index) {
        compare_column(expected, actual, index, first_row, mismatches[index]);
      }
    } while (expected.rows() + actual.rows() > 0);

    rows_ += expected_rows;
    const std::string& table = expected_schema.name;
    if (expected_rows != actual_rows) {
      differ(fmt::format("{}: {} against {}", table, count_of(expected_rows, "row"), actual_rows));
    }
    for (std::size_t index = 0; index < mismatches.size(); ++index) {
      const Mismatches& found = mismatches[index];
      if (found.count == 0) continue;
      differ(fmt::format("{}.{}: {} off by up to {:.3g}; the first is {}", table, expected_schema.fields[index].name,
                         count_of(found.count, "value"), found.largest, found.first));
    }
  }

  void compare_column(const io::Table& expected, const io::Table& actual, std::size_t index, std::size_t first_row,
                      Mismatches& found) const {
    const io::Field& field = expected.schema().fields[index];
    const std::optional<Tolerance> own = tolerances_.own(expected.schema().name, field.name);
    const Tolerance tolerance = own.value_or(io::is_identifier(field.name) ? Tolerance{0, 0} : tolerances_.general());
    const bool exact = !own && !io::is_real(field.type);
    const std::vector<Value> wanted = values_of(expected, index);
    const std::vector<Value> got = values_of(actual, index);
    for (std::size_t k = 0; k < std::min(wanted.size(), got.size()); ++k) {
      if (exact ? wanted[k] == got[k] : tolerance.allows(wanted[k].real, got[k].real)) continue;
      found.largest = std::max(found.largest, std::abs(wanted[k].real - got[k].real));
      if (found.count++ > 0) continue;
      found.first =
          fmt::format("{} in row {}: {} against {}", field.entry_name(static_cast<int>(k % field.width)),
                      first_row + k / field.width + 1, text_of(expected, index, k), text_of(actual, index, k));
    }
  }

  /// Any number. The low bits tell apart large integers that round to one double.
  struct Value {
    double real;
    std::uint64_t low_bits;

    bool operator==(const Value&) const = default;
  };

  static std::vector<Value> values_of(const io::Table& table, std::size_t index) {
    const io::Field& field = table.schema().fields[index];
    std::vector<Value> values;
    io::with_type(field.type, [&]<class T>(T) {
      for (const T value : table.column<T>(field.name)) {
        values.push_back({static_cast<double>(value), std::is_integral_v<T> ? static_cast<std::uint64_t>(value) : 0});
      }
    });
    return values;
  }

  static std::string text_of(const io::Table& table, std::size_t index, std::size_t entry) {
    const io::Field& field = table.schema().fields[index];
    return io::with_type(field.type, [&]<class T>(T) { return fmt::to_string(table.column<T>(field.name)[entry]); });
  }

  Tolerances tolerances_;
  std::unique_ptr<io::DatasetReader> expected_;
  std::unique_ptr<io::DatasetReader> actual_;
  bool expected_is_typed_;
  bool actual_is_typed_;
  std::size_t rows_ = 0;
  std::map<std::string, io::Schema> usual_;  ///< by table
  std::size_t differences_ = 0;
};

}  // namespace

bool compare(const CompareOptions& options) { return Comparison(options).run(); }

}  // namespace kreco::apps
