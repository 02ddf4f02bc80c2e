#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace kreco::io {

enum class Type : std::uint8_t { uint8, uint16, int32, uint32, int64, uint64, float32, float64 };

/// Calls body(T{}) with the C++ type that `type` stands for.
template <class Body>
decltype(auto) with_type(Type type, const Body& body) {
  // NOLINTBEGIN(bugprone-branch-clone): the branches differ in type
  // clang-format off
  switch (type) {
    case Type::uint8: return body(std::uint8_t{});
    case Type::uint16: return body(std::uint16_t{});
    case Type::int32: return body(std::int32_t{});
    case Type::uint32: return body(std::uint32_t{});
    case Type::int64: return body(std::int64_t{});
    case Type::uint64: return body(std::uint64_t{});
    case Type::float32: return body(float{});
    default: return body(double{});
  }
  // clang-format on
  // NOLINTEND(bugprone-branch-clone)
}

inline bool is_real(Type type) { return type == Type::float32 || type == Type::float64; }

struct Field {
  std::string name;
  Type type;
  int width = 1;                     ///< entries in a row: above 1 for an array column
  std::optional<double> fallback{};  ///< makes the column optional

  [[nodiscard]] std::size_t row_bytes() const;
  /// `adc_3` for entry 3 of an array; the plain name otherwise.
  [[nodiscard]] std::string entry_name(int entry) const;
};

/// A table's name, and the columns that are wanted from it or written to it.
struct Schema {
  std::string name;
  std::vector<Field> fields;
  std::vector<std::string> unique{};  ///< columns whose values, taken together, occur once in an event

  /// Null if there is no such column.
  [[nodiscard]] const Field* find(std::string_view column) const;

  /// How many rows to stream at a time, for about a megabyte.
  [[nodiscard]] std::size_t rows_per_step() const;
};

/// The column that the tables of events begin with.
inline Field event_field() { return {"event", Type::uint64}; }
/// Where a table has this column too, an event is a pair of both numbers.
inline Field run_field() { return {"run", Type::uint64}; }
inline bool numbers_events(const Field& field) { return field.name == "run" || field.name == "event"; }

/// Rows of a column in the memory of a caller, who keeps them unchanged for as long as a table refers to them.
struct Loan {
  const std::byte* first = nullptr;  ///< null for none
  bool is_on_device = false;
};

/// Rows in memory, column by column. An array column keeps each row's entries together.
class Table {
 public:
  explicit Table(Schema schema, std::pmr::memory_resource& memory = *std::pmr::new_delete_resource());

  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }

  /// New rows hold arbitrary values. Memory is never given back, so a table can be reused at no cost.
  void resize(std::size_t rows);

  /// Adds rows, with a loan or none for each column. Lent rows are not copied if they follow the column's others in
  /// memory, and must then not be written to. Columns without a loan get arbitrary values.
  void extend(std::size_t count, std::span<const Loan> loans);
  [[nodiscard]] const Loan& loan(std::size_t field) const { return columns_[field].loan; }

  // These take rows of a table that has the same schema.

  /// Appends a copy of them.
  void append(const Table& other, std::size_t first, std::size_t count);
  /// Likewise, but rows that are lent to the other table are lent on.
  void append_keeping_loans(const Table& other, std::size_t first, std::size_t count);
  /// Drops its own rows and has these as a loan.
  void refer_to(const Table& other, std::size_t first, std::size_t count);

  /// Until the next resize(), a column is that of the same name in a table of as many rows. Nothing is copied.
  void borrow(std::string_view name, const Table& lender);

  /// A column's place in the schema.
  [[nodiscard]] std::size_t find(std::string_view name) const;

  [[nodiscard]] std::byte* bytes(std::size_t field, std::size_t row = 0) { return start(field, row); }
  [[nodiscard]] const std::byte* bytes(std::size_t field, std::size_t row = 0) const { return start(field, row); }

  template <class T>
  [[nodiscard]] std::span<T> column(std::string_view name) {
    return values<T>(name);
  }
  template <class T>
  [[nodiscard]] std::span<const T> column(std::string_view name) const {
    return values<T>(name);
  }

 private:
  struct Release {
    std::pmr::memory_resource* memory;
    std::size_t size;

    void operator()(std::byte* bytes) const { memory->deallocate(bytes, size); }
  };

  struct Storage {
    std::unique_ptr<std::byte, Release> bytes;  // a vector would zero what it adds
    std::byte* first = nullptr;                 ///< within them
    std::size_t capacity = 0;                   ///< in rows
    std::byte* borrowed = nullptr;
    Loan loan{};
  };

  template <class T>
  [[nodiscard]] std::span<T> values(std::string_view name) const {
    const std::size_t field = find(name);
    check_type(field, with_type(schema_.fields[field].type, []<class Own>(Own) { return std::is_same_v<Own, T>; }));
    return {reinterpret_cast<T*>(start(field, 0)), rows_ * schema_.fields[field].width};
  }
  void own_column(std::size_t field, std::size_t rows);
  void extend_column(std::size_t field, std::size_t count, const Loan& loan);
  void check_type(std::size_t field, bool matches) const;
  [[nodiscard]] std::byte* start(std::size_t field, std::size_t row) const;

  Schema schema_;
  std::pmr::memory_resource* memory_;
  std::vector<Storage> columns_;
  std::size_t rows_ = 0;
};

}  // namespace kreco::io
