#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace kreco::io {

struct EventId {
  std::uint64_t event = 0;
  std::optional<std::uint64_t> run{};  ///< if the table has that column

  bool operator==(const EventId&) const = default;

  /// `event 7`, or `event 7 of run 101`.
  [[nodiscard]] std::string text() const;
};

/// The events met so far. Consecutive rising numbers, the usual case, take no memory.
class SeenEvents {
 public:
  /// False if the event was there already.
  bool insert(const EventId& id);
  [[nodiscard]] bool contains(const EventId& id) const;

 private:
  struct Numbers {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> rising;  ///< first and last of each unbroken stretch
    std::set<std::uint64_t> late;                                 ///< those that came after a higher one
  };

  std::map<std::optional<std::uint64_t>, Numbers> by_run_;
};

}  // namespace kreco::io
