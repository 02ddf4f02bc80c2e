#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace kreco {

/// condition_variable::wait() would need a newer C++ runtime than AlmaLinux 9 has, which the wheel is to run on.
template <class Holds>
void wait_until(std::condition_variable& change, std::unique_lock<std::mutex>& lock, const Holds& holds) {
  while (!holds()) change.wait_for(lock, std::chrono::hours(1));
}

}  // namespace kreco
