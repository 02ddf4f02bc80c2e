#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "kreco/core/execution.hpp"

namespace kreco {

/// From arbitrary ids, such as channel numbers, to their places in a list.
/// Kokkos::UnorderedMap takes three dependent loads a look-up, where this mostly takes one.
class IdIndex {
 public:
  static constexpr int absent = -1;

  /// Public because nvcc needs that of any type in a View.
  struct Slot {
    std::uint32_t id;
    int place;
  };

  /// The ids are unique.
  IdIndex(const std::string& label, std::span<const std::uint32_t> ids);

  [[nodiscard]] KRECO_INLINE int find(std::uint32_t id) const { return slots_(probe(slots_.data(), id)).place; }

 private:
  /// The id's slot, or the vacant one where it would be.
  [[nodiscard]] KRECO_INLINE std::size_t probe(const Slot* slots, std::uint32_t id) const {
    std::size_t slot = (id * multiplier_ >> 32) & mask_;
    while (slots[slot].id != id && slots[slot].place != absent) slot = (slot + 1) & mask_;
    return slot;
  }

  std::uint64_t multiplier_;
  std::size_t mask_;
  View<const Slot*> slots_;
};

}  // namespace kreco
