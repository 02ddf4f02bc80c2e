#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace kreco::io {

/// Numbers ids 0, 1, 2, ... in the order in which they are added. It is a hash table that allocates only to grow.
class IdMap {
 public:
  static constexpr int absent = -1;

  [[nodiscard]] int find(std::uint64_t id) const { return slots_[probe(id)]; }

  /// The id's number, whether it is new or not.
  int add(std::uint64_t id) {
    int& slot = slots_[probe(id)];
    if (slot != absent) return slot;
    const int number = slot = size();
    ids_.push_back(id);
    if (4 * ids_.size() > slots_.size()) grow();
    return number;
  }

  /// Forgets all but the first ids.
  void truncate(int size);

  [[nodiscard]] int size() const { return static_cast<int>(ids_.size()); }
  /// By number.
  [[nodiscard]] std::span<const std::uint64_t> ids() const { return ids_; }

 private:
  /// The id's slot, or the vacant one where it would be.
  [[nodiscard]] std::size_t probe(std::uint64_t id) const {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    // Packed ids differ mostly in their high bits, which a product alone would hardly mix.
    std::size_t slot = (id ^ id >> 32) * golden_ratio >> (64 - bits_);
    while (slots_[slot] != absent && ids_[slots_[slot]] != id) slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }
  void grow();

  int bits_ = 4;
  std::vector<int> slots_ = std::vector<int>(std::size_t{1} << bits_, absent);
  std::vector<std::uint64_t> ids_;
};

}  // namespace kreco::io
