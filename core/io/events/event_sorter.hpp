#pragma once

#include <fstream>
#include <functional>
#include <queue>

#include "kreco/core/io/dataset.hpp"
#include "kreco/core/io/output/output_file.hpp"
#include "kreco/core/io/output/staging.hpp"

namespace kreco::io {

/// Sorts a table of any size by `run` and then `event`, as far as it has these columns. The rows of an event keep their
/// order.
class EventSorter : public TableReader {
 public:
  static constexpr std::size_t usual_memory = std::size_t{256} << 20;

  /// `run` and `event` must be scalars of type uint64.
  /// What exceeds `memory` waits in a hidden file, in the place where the dataset `output` is being written.
  EventSorter(const Schema& schema, Path output, std::size_t memory = usual_memory);

  /// All rows are added before the first is read.
  void add(const Table& table);
  std::size_t read(Table& table, std::size_t most) override;

 private:
  /// Sorted records: some in memory, and the rest in the file.
  struct Block {
    std::vector<char> records;
    std::size_t next = 0;
    std::uint64_t file_next = 0;
    std::uint64_t file_end = 0;
  };
  using Key = std::pair<std::uint64_t, std::uint64_t>;  ///< run and event
  using Ranked = std::pair<Key, std::size_t>;           ///< with the place that breaks a tie

  [[nodiscard]] Key key_at(const char* record) const;
  std::vector<char> take_sorted();
  void spill();
  void start_merging();
  void offer(std::size_t block);

  Path output_;
  std::vector<std::size_t> field_bytes_;
  std::size_t record_bytes_ = 0;  ///< a record is a row's fields, packed
  std::optional<std::size_t> event_offset_;
  std::optional<std::size_t> run_offset_;
  std::size_t block_bytes_;
  std::vector<char> unsorted_;
  std::vector<Block> blocks_;
  bool is_merging_ = false;
  std::priority_queue<Ranked, std::vector<Ranked>, std::greater<>> heads_;
  std::optional<Staging> scratch_;
  std::optional<OutputFile> spilled_;
  std::ifstream unspilled_;
};

}  // namespace kreco::io
