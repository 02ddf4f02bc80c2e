#pragma once

#include "kreco/clusters/kernels/crews.hpp"
#include "kreco/clusters/kernels/point.hpp"
#include "kreco/core/math/lane_bits.hpp"

namespace kreco::clusters {

struct Box {
  Point low;
  Point high;

  KRECO_INLINE void include(const Box& other) {
    low = {min(low.x, other.low.x), min(low.y, other.low.y), min(low.z, other.low.z)};
    high = {max(high.x, other.high.x), max(high.y, other.high.y), max(high.z, other.high.z)};
  }
};

struct Boxes {
  PointArrays low;
  PointArrays high;

  KRECO_INLINE Boxes(Arena& arena, int count) : low(arena, count), high(arena, count) {}
  /// Points are boxes too.
  KRECO_INLINE explicit Boxes(const PointArrays& points) : low(points), high(points) {}

  KRECO_INLINE Box operator[](int item) const { return {low[item], high[item]}; }

  KRECO_INLINE void set(int item, const Box& box) const {
    low.set(item, box.low);
    high.set(item, box.high);
  }

  /// The squared distances of a pack of them from `box`.
  /// Rounding is monotonic, so no two points of the boxes come out nearer than the boxes do.
  [[nodiscard]] KRECO_INLINE Floats gaps(int first, const Box& box) const {
    const Points ahead = low.pack_at(first) - in_all_lanes(box.high);
    const Points behind = in_all_lanes(box.low) - high.pack_at(first);
    return Points{max(max(ahead.x, behind.x), 0.0f), max(max(ahead.y, behind.y), 0.0f),
                  max(max(ahead.z, behind.z), 0.0f)}
        .norm2();
  }
};

/// Finds the items near a box without a list of pairs. Items that are adjacent in their order are mostly adjacent in
/// space, so a box around each group of them, and one around each region of groups, rule out nearly all.
class BoxTree {
 public:
  static constexpr int fan_out = 16;

  Boxes items;

  KRECO_INLINE BoxTree(const Boxes& item_boxes, Arena& arena, int most_groups)
      : items(item_boxes), groups_(arena, most_groups), regions_(arena, most_groups) {}

  /// Call it whenever the items have changed.
  template <class Crew>
  KRECO_INLINE void fit(Crew& crew, int count) {
    count_ = count;
    if (is_flat()) return;
    enclose(crew, items, count, groups_);
    enclose(crew, groups_, divide_up(count, fan_out), regions_);
  }

  /// Calls visit(first, bits), in order, for packs of items: a bit is set for those whose squared distance from `box`
  /// is below reach_of(first), which is at most `reach`. Threads can divide a search into `Parts`, by taking packs in
  /// turn.
  template <int Parts = 1, class ReachOf, class Visit>
  KRECO_INLINE void search(const Box& box, float reach, const ReachOf& reach_of, const Visit& visit,
                           int part = 0) const {
    static_assert(fan_out % (Parts * lane_count) == 0);
    const Boxes leaves = items;  // a compiler must assume that a visit changes any member
    const auto search_items = [&](int begin, int end) {
      for (int first = begin + part * lane_count; first < end; first += Parts * lane_count) {
        visit(first, lanes_within(leaves.gaps(first, box) < reach_of(first), end - first));
      }
    };
    if (is_flat()) {
      search_items(0, count_);
      return;
    }
    // Calls descend(begin, end) for the children, of `count` in all, of each near box in a range.
    const auto search_level = [&](const Boxes& level, int begin, int end, int count, const auto& descend) {
      for (int first = begin; first < end; first += lane_count) {
        for_each_bit(lanes_within(level.gaps(first, box) < reach, end - first),
                     [&](int lane) { descend((first + lane) * fan_out, min((first + lane + 1) * fan_out, count)); });
      }
    };
    const int groups = divide_up(count_, fan_out);
    search_level(regions_, 0, divide_up(groups, fan_out), groups,
                 [&](int begin, int end) { search_level(groups_, begin, end, count_, search_items); });
  }

 private:
  static constexpr int most_flat = 4 * fan_out;
  static_assert(most_flat >= Squad::most_others);

  [[nodiscard]] KRECO_INLINE bool is_flat() const { return count_ <= most_flat; }

  template <class Crew>
  KRECO_INLINE static void enclose(Crew& crew, const Boxes& children, int count, const Boxes& parents) {
    crew.for_each(divide_up(count, fan_out), [&](int parent) {
      Box box = children[parent * fan_out];
      for (int child = parent * fan_out; child < min(count, (parent + 1) * fan_out); ++child)
        box.include(children[child]);
      parents.set(parent, box);
    });
  }

  Boxes groups_;
  Boxes regions_;
  int count_ = 0;
};

}  // namespace kreco::clusters
