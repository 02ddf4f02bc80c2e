#pragma once

// A kernel describes its team's memory by one type, a "space", whose constructor takes (Arena&, int size) and carves
// its arrays. Running that constructor on an empty arena measures it, so size and layout cannot drift apart.

#include <cstddef>

#include "kreco/core/math/lanes.hpp"

namespace kreco {

class Arena {
 public:
  static constexpr std::size_t alignment = lane_count > 1 ? 64 : 8;

  /// An arena that only measures.
  Arena() = default;
  KRECO_INLINE explicit Arena(std::byte* memory) : memory_(memory) {}

  /// An array of `count`, with `margin` more elements before it and as many after it.
  template <class T>
  KRECO_INLINE T* take(int count, int margin = 0) {
    const std::size_t bytes = sizeof(T) * (static_cast<std::size_t>(count) + 2 * static_cast<std::size_t>(margin));
    const std::size_t start = used_;
    // Measuring assumes the worst padding, which makes a space's size linear in its count.
    used_ += memory_ == nullptr ? bytes + alignment : divide_up(bytes, alignment) * alignment;
    return memory_ == nullptr ? nullptr : reinterpret_cast<T*>(memory_ + start) + margin;
  }

  template <class Space>
  static std::size_t measure(int size) {
    Arena arena;
    [[maybe_unused]] const Space space(arena, size);
    return arena.used_;
  }

 private:
  std::byte* memory_ = nullptr;
  std::size_t used_ = 0;
};

/// Where a team works on a segment: in its scratch if the segment fits, else in the segment's part of a workspace.
struct SegmentMemory {
  std::byte* scratch;
  int capacity;
  std::byte* overflow;
  std::size_t overflow_per_row;
  std::byte* fixed = nullptr;  ///< further scratch, of one size whatever the segment

  /// The space for the segment of `size` rows that begins at row `begin` of the batch.
  template <class Space>
  [[nodiscard]] KRECO_INLINE Space carve(int begin, int size) const {
    Arena arena(size <= capacity ? scratch : overflow + overflow_per_row * static_cast<std::size_t>(begin));
    return Space(arena, size);
  }
};

/// For a kernel that needs no scratch, or whose memory must outlive it.
struct NoSpace {
  KRECO_INLINE NoSpace(Arena& /*arena*/, int /*size*/) {}
};

}  // namespace kreco
