#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

namespace kreco {

class Block;

/// Lets several workers take turns at the files. Each reads a block for itself, and computes it while the others use
/// the files. Results are written in the input's order, so a block that is done may have to wait for an earlier one.
class BlockQueue {
 public:
  /// Only one of the functions runs at a time. `read` gives false at the end. `admit` tells how many of the workers get
  /// blocks for now, at least one. The others sleep.
  BlockQueue(std::vector<Block*> blocks, std::function<bool(Block&)> read, std::function<void(Block&)> write,
             std::function<int()> admit);

  /// Reads a block ahead, if one is left, for any worker to take.
  bool read_ahead();

  /// Hands in a worker's block, if it has one, and gives it the next. Null at the end, and after an error.
  Block* exchange(int worker, Block* done);

  /// Once all workers have ended: throws the error that comes first in the input's order, if there was any.
  void finish() const;

 private:
  enum class State : std::uint8_t { read, taken, done };
  struct Entry {
    Block* block;
    State state;
  };

  void write_those_done();

  std::function<bool(Block&)> read_;
  std::function<void(Block&)> write_;
  std::function<int()> admit_;
  std::mutex mutex_;
  std::condition_variable has_changed_;
  std::vector<Block*> free_;   ///< the last is the likeliest to be in a cache
  std::deque<Entry> entries_;  ///< in the input's order
  int admitted_;
  bool has_ended_ = false;
  std::exception_ptr read_error_;   ///< after all the entries
  std::exception_ptr write_error_;  ///< before them
};

}  // namespace kreco
