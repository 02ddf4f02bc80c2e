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
    copiers_.push_back([member](std::span<Record> records, const std::byte* from, std::byte* to) {
      for (std::size_t offset = 0; Record & record : records) {
        auto& cell = std::invoke(member, record);
        from != nullptr ? std::memcpy(&cell, from + offset, sizeof cell) : std::memcpy(to + offset, &cell, sizeof cell);
        offset += sizeof cell;
      }
    });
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

  void append_records(const Table& table, std::size_t first, std::size_t count, std::vector<Record>& records) const {
    constexpr std::size_t cached_rows = 512;  // the records stay in the first-level cache from column to column
    for (const std::size_t end = first + count; first < end; first += cached_rows) {
      const std::size_t rows = std::min(cached_rows, end - first);
      records.resize(records.size() + rows);
      for (std::size_t field = 0; field < copiers_.size(); ++field) {
        copiers_[field](std::span(records).last(rows), table.bytes(field, first), nullptr);
      }
    }
  }

  [[nodiscard]] std::vector<Record> to_records(const Table& table, std::size_t first, std::size_t count) const {
    std::vector<Record> records;
    records.reserve(count);
    append_records(table, first, count, records);
    return records;
  }

  [[nodiscard]] std::vector<Record> to_records(const Table& table) const { return to_records(table, 0, table.rows()); }

  [[nodiscard]] Table to_table(std::vector<Record> records) const {
    Table table(schema_);
    table.resize(records.size());
    for (std::size_t field = 0; field < copiers_.size(); ++field) copiers_[field](records, nullptr, table.bytes(field));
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
  /// Each copies a member of all records, from a column or else to one.
  std::vector<std::function<void(std::span<Record>, const std::byte* from, std::byte* to)>> copiers_;
};

}  // namespace kreco::io
