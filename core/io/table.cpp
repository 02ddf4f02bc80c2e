#include "kreco/core/io/table.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "kreco/core/memory_advice.hpp"

namespace kreco::io {
namespace {

constexpr std::size_t page = 4096;

/// Where a column begins within its first page. Large allocations all begin at one place in a page, and a kernel that
/// reads a dozen of those in step overflows the ways of the first-level cache.
std::byte* staggered(std::byte* memory, std::size_t field) {
  constexpr std::size_t step = 5 * 64;
  return memory + (field * step - reinterpret_cast<std::uintptr_t>(memory)) % page;
}

}  // namespace

std::size_t Field::row_bytes() const {
  return width * with_type(type, [](auto value) { return sizeof value; });
}

std::string Field::entry_name(int entry) const { return width == 1 ? name : name + "_" + std::to_string(entry); }

const Field* Schema::find(std::string_view column) const {
  const auto field = std::ranges::find(fields, column, &Field::name);
  return field == fields.end() ? nullptr : &*field;
}

std::size_t Schema::rows_per_step() const {
  std::size_t bytes = 1;
  for (const Field& field : fields) bytes += field.row_bytes();
  return (std::size_t{1} << 20) / bytes + 1;
}

Table::Table(Schema schema, std::pmr::memory_resource& memory)
    : schema_(std::move(schema)), memory_(&memory), columns_(schema_.fields.size()) {}

/// Gives a column room of its own for so many rows, with the present ones in it.
void Table::own_column(std::size_t field, std::size_t rows) {
  Storage& column = columns_[field];
  column.borrowed = nullptr;
  const std::byte* const lent = std::exchange(column.loan, {}).first;
  const std::size_t row_bytes = schema_.fields[field].row_bytes();
  if (rows > column.capacity) {
    const std::size_t capacity = std::max(rows + rows / 8, column.capacity + column.capacity / 2);
    const std::size_t size = capacity * row_bytes + page;
    Storage grown{{static_cast<std::byte*>(memory_->allocate(size)), {memory_, size}}, nullptr, capacity};
    prefer_huge_pages(grown.bytes.get(), size);
    grown.first = staggered(grown.bytes.get(), field);
    if (lent == nullptr) std::copy_n(column.first, rows_ * row_bytes, grown.first);
    column = std::move(grown);
  }
  if (lent != nullptr) std::copy_n(lent, std::min(rows, rows_) * row_bytes, column.first);
}

void Table::resize(std::size_t rows) {
  for (std::size_t field = 0; field < columns_.size(); ++field) {
    const bool stays_lent = columns_[field].loan.first != nullptr && rows > 0 && rows <= rows_;
    if (!stays_lent) own_column(field, rows);
  }
  rows_ = rows;
}

void Table::extend_column(std::size_t field, std::size_t count, const Loan& loan) {
  Storage& column = columns_[field];
  if (loan.first != nullptr && rows_ == 0) {
    column.borrowed = nullptr;
    column.loan = loan;
  } else if (column.loan.first == nullptr || loan.first != start(field, rows_)) {
    own_column(field, rows_ + count);
    if (loan.first != nullptr) std::copy_n(loan.first, count * schema_.fields[field].row_bytes(), start(field, rows_));
  }
}

void Table::extend(std::size_t count, std::span<const Loan> loans) {
  if (count == 0) return;
  for (std::size_t field = 0; field < columns_.size(); ++field) extend_column(field, count, loans[field]);
  rows_ += count;
}

void Table::append(const Table& other, std::size_t first, std::size_t count) {
  if (count == 0) return;
  resize(rows_ + count);
  for (std::size_t field = 0; field < columns_.size(); ++field) {
    std::copy(other.bytes(field, first), other.bytes(field, first + count), bytes(field, rows_ - count));
  }
}

void Table::append_keeping_loans(const Table& other, std::size_t first, std::size_t count) {
  if (count == 0) return;
  for (std::size_t field = 0; field < columns_.size(); ++field) {
    const Loan& loan = other.loan(field);
    const std::byte* const rows = other.bytes(field, first);
    extend_column(field, count, loan.first != nullptr ? Loan{rows, loan.is_on_device} : Loan());
    if (loan.first == nullptr) std::copy(rows, other.bytes(field, first + count), bytes(field, rows_));
  }
  rows_ += count;
}

void Table::refer_to(const Table& other, std::size_t first, std::size_t count) {
  resize(0);
  if (count == 0) return;
  for (std::size_t field = 0; field < columns_.size(); ++field) {
    columns_[field].loan = {other.bytes(field, first), other.loan(field).is_on_device};
  }
  rows_ = count;
}

void Table::borrow(std::string_view name, const Table& lender) {
  const std::size_t own = find(name);
  const std::size_t lent = lender.find(name);
  check_type(own, rows_ == lender.rows_ && schema_.fields[own].row_bytes() == lender.schema_.fields[lent].row_bytes());
  columns_[own].borrowed = lender.start(lent, 0);
  columns_[own].loan = {nullptr, lender.loan(lent).is_on_device};
}

std::size_t Table::find(std::string_view name) const {
  const Field* const field = schema_.find(name);
  if (field == nullptr) throw std::logic_error(schema_.name + " has no column " + std::string(name));
  return field - schema_.fields.data();
}

void Table::check_type(std::size_t field, bool matches) const {
  if (!matches) throw std::logic_error(schema_.name + "." + schema_.fields[field].name + " has another type or size");
}

std::byte* Table::start(std::size_t field, std::size_t row) const {
  const Storage& column = columns_[field];
  std::byte* const own = column.loan.first != nullptr ? const_cast<std::byte*>(column.loan.first) : column.first;
  return (column.borrowed != nullptr ? column.borrowed : own) + row * schema_.fields[field].row_bytes();
}

}  // namespace kreco::io
