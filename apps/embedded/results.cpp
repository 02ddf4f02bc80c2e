#include "kreco/apps/embedded/results.hpp"

#include <algorithm>

#include "kreco/apps/commands/commit.hpp"
#include "kreco/apps/embedded/runtime.hpp"

namespace kreco::embedded {

void ResultTable::append(const io::Table& table, double growth, bool on_all_threads) {
  const std::size_t rows = rows_ + table.rows();
  if (rows > capacity_) {
    const auto capacity = static_cast<std::size_t>(growth * static_cast<double>(rows));
    for (std::size_t field = 0; field < blocks_.size(); ++field) {
      resize_block(blocks_[field], capacity * schema_.fields[field].row_bytes());
    }
    capacity_ = capacity;
  }
  constexpr std::size_t rows_worth_threads = 8192;
  std::vector<Copy> shared;
  for (std::size_t field = 0; field < blocks_.size() && table.rows() > 0; ++field) {
    const std::size_t row_bytes = schema_.fields[field].row_bytes();
    const Copy copy{blocks_[field].get() + rows_ * row_bytes, table.bytes(field), table.rows() * row_bytes};
    if (on_all_threads && table.rows() >= rows_worth_threads) {
      shared.push_back(copy);
    } else {
      std::copy_n(copy.from, copy.bytes, copy.to);
    }
  }
  if (!shared.empty()) embedded::copy_on_all_threads(shared);
  rows_ = rows;
}

Block ResultTable::take(std::size_t field) {
  resize_block(blocks_[field], rows_ * schema_.fields[field].row_bytes());
  return std::move(blocks_[field]);
}

ResultWriter::ResultWriter(const Target& target, const std::string& command) : path_(target.path) {
  if (!path_.empty()) file_ = io::create_dataset(path_, {command, target.force});
}

void ResultWriter::claim(const std::string& table) {
  if (file_) file_->claim(table);
}

bool ResultWriter::belongs_to_another(const std::string& table) const {
  return file_ && file_->belongs_to_another(table);
}

void ResultWriter::append(const io::Table& table) {
  if (file_) {
    file_->append(table);
    return;
  }
  std::vector<ResultTable>& tables = result.tables;
  const auto found =
      std::ranges::find_if(tables, [&](const ResultTable& any) { return any.schema().name == table.schema().name; });
  (found != tables.end() ? *found : tables.emplace_back(table.schema())).append(table, growth_, on_all_threads_);
}

void ResultWriter::commit(const io::Metadata& metadata) {
  std::ranges::sort(result.tables, {}, [](const ResultTable& table) -> const auto& { return table.schema().name; });
  if (!file_) return;
  file_->commit(metadata);
  std::ranges::move(apps::warnings_of_output(*file_, path_), std::back_inserter(result.warnings));
  file_.reset();
}

}  // namespace kreco::embedded
