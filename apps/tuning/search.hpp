#pragma once

// The search for faster launch settings: one change at a time challenges the best settings so far.

#include <cstdint>

#include "kreco/apps/tuning/changes.hpp"
#include "kreco/apps/tuning/duel.hpp"
#include "kreco/core/pipeline/stopwatch.hpp"

namespace kreco::apps {

enum class Verdict : std::uint8_t { faster, no_gain, not_valid, output_differs, out_of_time };

struct Attempt {
  Verdict verdict;
  Duel duel{};
};

class Search {
 public:
  /// It starts from the sample's own settings, and starts no round after `seconds`.
  Search(const Sample& sample, double seconds);

  [[nodiscard]] const std::vector<Change>& changes() const { return changes_; }

  /// Tries the change of this number, and keeps it if it is faster.
  Attempt attempt(std::size_t number);

  /// Among many attempts one may win by luck, so all that was kept meets the first settings once more, and is dropped
  /// unless it wins again. Empty if nothing was kept.
  std::optional<Attempt> confirm();

  [[nodiscard]] const LaunchSettings& best() const { return best_; }

 private:
  /// Rounds go on until `soft_end`, and while they are too few to decide, until `hard_end`.
  Attempt challenge(const LaunchSettings& launch, double soft_end, double hard_end);

  const Sample& sample_;
  double seconds_;
  Stopwatch stopwatch_;
  LaunchSettings best_;
  bool has_changed_ = false;
  std::unique_ptr<Trial> holder_;
  io::MemoryDataset expected_{"the expected output"};
  double pass_seconds_ = 0;
  std::vector<Change> changes_;
};

}  // namespace kreco::apps
