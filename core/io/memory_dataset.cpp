#include "kreco/core/io/memory_dataset.hpp"

#include <algorithm>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/same_bits.hpp"

namespace kreco::io {
namespace {

class MemoryReader : public TableReader {
 public:
  explicit MemoryReader(const Table& source) : source_(source) {}

  std::size_t read(Table& table, std::size_t most) override {
    const std::size_t count = std::min(most, source_.rows() - next_);
    const std::size_t end = table.rows();
    table.resize(end + count);
    for (const Field& wanted : table.schema().fields) {
      const Field* const stored = source_.schema().find(wanted.name);
      if (stored == nullptr) continue;
      with_type(stored->type, [&]<class From>(From) {
        const auto values = source_.column<From>(wanted.name).subspan(next_ * wanted.width, count * wanted.width);
        with_type(wanted.type, [&]<class To>(To) {
          std::copy(values.begin(), values.end(), table.column<To>(wanted.name).subspan(end * wanted.width).begin());
        });
      });
    }
    next_ += count;
    return count;
  }

 private:
  const Table& source_;
  std::size_t next_ = 0;
};

}  // namespace

void MemoryDataset::append(const Table& rows) {
  tables_.try_emplace(rows.schema().name, rows.schema()).first->second.append(rows, 0, rows.rows());
}

std::size_t MemoryDataset::bytes() const {
  std::size_t total = 0;
  for (const auto& [name, table] : tables_) {
    for (const Field& field : table.schema().fields) total += table.rows() * field.row_bytes();
  }
  return total;
}

bool MemoryDataset::has_same_bits(const MemoryDataset& other) const {
  return std::ranges::equal(tables_, other.tables_, [](const auto& own, const auto& others) {
    return own.first == others.first && same_bits(own.second, others.second);
  });
}

std::vector<std::string> MemoryDataset::tables() const {
  std::vector<std::string> names;
  names.reserve(tables_.size());
  for (const auto& [name, table] : tables_) names.push_back(name);
  return names;
}

int MemoryDataset::width_of(const std::string& table, const std::string& column) const {
  const Field* const field = has(table) ? tables_.at(table).schema().find(column) : nullptr;
  return field == nullptr ? 0 : field->width;
}

std::unique_ptr<TableReader> MemoryDataset::open_table(const Schema& schema, std::vector<std::size_t>& absent) const {
  for (std::size_t index = 0; index < schema.fields.size(); ++index) {
    const Field& field = schema.fields[index];
    const int width = width_of(schema.name, field.name);
    if (width == 0 && field.fallback) {
      absent.push_back(index);
    } else if (width != field.width) {
      throw InputError(location(schema.name) + ": column " + field.name + " is missing or has another width");
    }
  }
  return std::make_unique<MemoryReader>(table(schema.name));
}

}  // namespace kreco::io
