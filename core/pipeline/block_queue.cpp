#include "kreco/core/pipeline/block_queue.hpp"

#include <algorithm>
#include <utility>

#include "kreco/core/pipeline/wait.hpp"

namespace kreco {

BlockQueue::BlockQueue(std::vector<Block*> blocks, std::function<bool(Block&)> read, std::function<void(Block&)> write,
                       std::function<int()> admit)
    : read_(std::move(read)),
      write_(std::move(write)),
      admit_(std::move(admit)),
      free_(std::move(blocks)),
      admitted_(admit_()) {}

bool BlockQueue::read_ahead() {
  if (has_ended_) return false;
  try {
    has_ended_ = !read_(*free_.back());
    if (has_ended_) return false;
    entries_.push_back({free_.back(), State::read});
    free_.pop_back();
  } catch (...) {
    read_error_ = std::current_exception();
    has_ended_ = true;
  }
  return !has_ended_;
}

Block* BlockQueue::exchange(int worker, Block* done) {
  std::unique_lock lock(mutex_);
  if (done != nullptr) {
    std::ranges::find(entries_, done, &Entry::block)->state = State::done;
    write_those_done();
    has_changed_.notify_all();
  }
  const auto next = [&] { return std::ranges::find(entries_, State::read, &Entry::state); };
  wait_until(has_changed_, lock, [&] {
    return write_error_ || has_ended_ || (worker < admitted_ && (!free_.empty() || next() != entries_.end()));
  });
  if (write_error_ || (next() == entries_.end() && !read_ahead())) {
    has_changed_.notify_all();
    return nullptr;
  }
  Entry& entry = *next();
  entry.state = State::taken;
  return entry.block;
}

void BlockQueue::write_those_done() {
  try {
    for (; !write_error_ && !entries_.empty() && entries_.front().state == State::done; entries_.pop_front()) {
      write_(*entries_.front().block);
      free_.push_back(entries_.front().block);
    }
    admitted_ = admit_();
  } catch (...) {
    write_error_ = std::current_exception();
  }
}

void BlockQueue::finish() const {
  if (write_error_) std::rethrow_exception(write_error_);
  if (read_error_) std::rethrow_exception(read_error_);
}

}  // namespace kreco
