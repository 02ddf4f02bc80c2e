#pragma once

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "kreco/core/pipeline/wait.hpp"

namespace kreco {

/// A thread that does one task at a time. Unlike std::async it starts only once, which counts where tasks are short.
class FileThread {
 public:
  using Task = std::packaged_task<bool()>;

  FileThread() = default;
  FileThread(const FileThread&) = delete;
  FileThread& operator=(const FileThread&) = delete;

  /// Waits for a task that has begun.
  ~FileThread() {
    if (!thread_.joinable()) return;
    hand_over({});
    thread_.join();
  }

  /// The last task must have ended.
  std::future<bool> start(Task task) {
    if (!thread_.joinable()) thread_ = std::thread(&FileThread::serve, this);
    std::future<bool> result = task.get_future();
    hand_over(std::move(task));
    return result;
  }

 private:
  /// An empty task ends the thread.
  void hand_over(Task task) {
    {
      const std::scoped_lock lock(mutex_);
      task_ = std::move(task);
      has_task_ = true;
    }
    arrival_.notify_one();
  }

  Task take() {
    std::unique_lock lock(mutex_);
    wait_until(arrival_, lock, [&] { return has_task_; });
    has_task_ = false;
    return std::move(task_);
  }

  void serve() {
    for (Task task = take(); task.valid(); task = take()) task();
  }

  std::mutex mutex_;
  std::condition_variable arrival_;
  Task task_;
  bool has_task_ = false;
  std::thread thread_;
};

}  // namespace kreco
