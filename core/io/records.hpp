#pragma once

// For tables that are small or rarely touched: a struct for each row, mapped to columns in one place.

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "kreco/core/io/table.hpp"

namespace kreco::io {

template <class T>
Type type_of() {
  for (auto type = Type::uint8; type != Type::float64; type = static_cast<Type>(static_cast<int>(type) + 1)) {
    if (with_type(type, []<class Other>(Other) { return std::is_same_v<Other, T>; })) return type;
  }
  return Type::float64;
}

template <class Record>
class RecordLayout {
 public:
  explicit RecordLayout(std::string table) : schema_{std::move(table), {}} {}

  /// `member` picks a number, or a std::array of them, from a Record.
  template <class Member>
  RecordLayout& column(const std::string& name, Member member) {
    Record sample{};
    schema_.fields.push_back(field_for(name, std::invoke(member, sample)));
    addresses_.push_back([member](Record& record) -> void* { return &std::invoke(member, record); });
    return *this;
  }

  /// A column that takes the member's default value if it is absent.
  template <class T>
  RecordLayout& optional(const std::string& name, T Record::* member) {
    column(name, member);
    schema_.fields.back().fallback = static_cast<double>(Record{}.*member);
    return *this;
  }

  [[nodiscard]] const Schema& schema() const { return schema_; }

  [[nodiscard]] std::vector<Record> to_records(const Table& table, std::size_t first, std::size_t count) const {
    std::vector<Record> records(count);
    for (std::size_t field = 0; field < addresses_.size(); ++field) {
      const std::size_t size = schema_.fields[field].row_bytes();
      const std::byte* const values = table.bytes(field, first);
      for (std::size_t row = 0; row < count; ++row) {
        std::memcpy(addresses_[field](records[row]), values + row * size, size);
      }
    }
    return records;
  }

  [[nodiscard]] std::vector<Record> to_records(const Table& table) const { return to_records(table, 0, table.rows()); }

  [[nodiscard]] Table to_table(std::vector<Record> records) const {
    Table table(schema_);
    table.resize(records.size());
    for (std::size_t field = 0; field < addresses_.size(); ++field) {
      const std::size_t size = schema_.fields[field].row_bytes();
      std::byte* const values = table.bytes(field);
      for (std::size_t row = 0; row < records.size(); ++row) {
        std::memcpy(values + row * size, addresses_[field](records[row]), size);
      }
    }
    return table;
  }

 private:
  template <class T>
  static Field field_for(const std::string& name, const T& /*sample*/) {
    return {name, type_of<T>()};
  }
  template <class T, std::size_t N>
  static Field field_for(const std::string& name, const std::array<T, N>& /*sample*/) {
    return {name, type_of<T>(), static_cast<int>(N)};
  }

  Schema schema_;
  std::vector<std::function<void*(Record&)>> addresses_;
};

}  // namespace kreco::io
