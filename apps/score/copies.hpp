#pragma once

// Processes that do the same work side by side, and wait for each other between its steps.

#include <functional>
#include <vector>

#include "kreco/apps/cli/json_text.hpp"

namespace kreco::apps {

class Copies {
 public:
  /// Runs `work` in this process, which is copy 0, and in `count` - 1 forks of it. What one of those throws is thrown
  /// here. Kokkos must not have started, since a fork has none of its threads.
  static void run(int count, const std::function<void(const Copies&)>& work);

  [[nodiscard]] int number() const { return number_; }
  /// Returns when all copies have called it. The first gets each one's object, which must be small; the others get
  /// none.
  std::vector<Json> gather(const Json& own) const;  // NOLINT(modernize-use-nodiscard)

  Copies(const Copies&) = delete;
  Copies& operator=(const Copies&) = delete;

 private:
  struct Peer {
    int process;
    int socket;
  };

  Copies() = default;
  ~Copies();
  [[noreturn]] void work_as(int number, int socket, const std::function<void(const Copies&)>& work);

  int number_ = 0;
  int to_first_ = -1;        ///< a socket, in the other copies
  std::vector<Peer> peers_;  ///< those, in the first
};

}  // namespace kreco::apps
