#pragma once

// The processes among which a job is divided. All of MPI is behind this header.

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "kreco/core/io/ids/id_widths.hpp"

namespace kreco::apps {

bool mpi_is_built();

/// Another rank has failed, and says why.
class FailedElsewhere : public std::runtime_error, public io::WiderIdsWanted {
 public:
  FailedElsewhere(bool is_bad_input, const io::IdWidths& wanted)
      : std::runtime_error("another rank failed"), io::WiderIdsWanted{wanted}, is_bad_input(is_bad_input) {}

  bool is_bad_input;
};

/// One rank, until start() finds others. Every rank must make the same calls in the same order.
class Ranks {
 public:
  /// Starts MPI, but only if a launcher such as mpirun has started several processes.
  void start();
  /// The last call. If this rank has failed outside together(), it aborts all ranks, which may be waiting for it.
  void stop(int status) const;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_first() const { return rank_ == 0; }

  /// If other ranks may run on this rank's processors too: their number, divided by the number of those ranks.
  [[nodiscard]] std::optional<int> threads_per_rank() const { return threads_per_rank_; }

  /// Unless all ranks give the same text, each goes on as if it were the only one.
  void part_unless_agreed(const std::string& text);

  /// Runs `step` and waits for the others. If it throws anywhere, it throws everywhere, but only one rank gets the
  /// message.
  void together(const std::function<void()>& step);

  /// Every rank's values, by rank.
  template <class T>
  [[nodiscard]] std::vector<std::vector<T>> gather(const std::vector<T>& values) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<std::vector<T>> all;
    const auto* const own = reinterpret_cast<const char*>(values.data());
    for (const std::string& bytes : gather_bytes({own, own + values.size() * sizeof(T)})) {
      bytes.copy(reinterpret_cast<char*>(all.emplace_back(bytes.size() / sizeof(T)).data()), bytes.size());
    }
    return all;
  }

 private:
  [[nodiscard]] std::vector<std::string> gather_bytes(const std::string& bytes) const;
  void divide_processors();

  bool started_ = false;
  bool failed_together_ = false;
  int rank_ = 0;
  int size_ = 1;
  std::optional<int> threads_per_rank_;
};

}  // namespace kreco::apps
