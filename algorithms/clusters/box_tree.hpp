#pragma once

#include "kreco/clusters/bits.hpp"
#include "kreco/clusters/point.hpp"
#include "kreco/core/team.hpp"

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
/// space, so one box around each 32 of them rules out nearly all.
class BoxTree {
 public:
  static constexpr int fan_out = 32;

  Boxes items;

  KRECO_INLINE BoxTree(const Boxes& item_boxes, Arena& arena, int most_groups)
      : items(item_boxes), groups_{{arena, most_groups}, {arena, most_groups}} {}

  /// Call it whenever the items have changed.
  KRECO_INLINE void fit(const Team& team, int count) {
    count_ = count;
    if (!has_groups()) return;
    for_each(team, divide_up(count, fan_out), [&](int group) {
      Box box = items[group * fan_out];
      for (int item = group * fan_out + 1; item < min(count, (group + 1) * fan_out); ++item) box.include(items[item]);
      groups_.set(group, box);
    });
  }

  /// Calls visit(first, bits), in order, for packs of items: a bit is set for those whose squared distance from `box`
  /// is below reach_of(first), which is at most `reach`.
  template <class ReachOf, class Visit>
  KRECO_INLINE void search(const Box& box, float reach, const ReachOf& reach_of, const Visit& visit) const {
    const auto test_items = [&](int begin, int end) {
      for (int first = begin; first < end; first += lane_count) {
        visit(first, lanes_within(items.gaps(first, box) < reach_of(first), end - first));
      }
    };
    if (!has_groups()) {
      test_items(0, count_);
      return;
    }
    const int groups = divide_up(count_, fan_out);
    for (int first = 0; first < groups; first += lane_count) {
      for_each_bit(lanes_within(groups_.gaps(first, box) < reach, groups - first), [&](int lane) {
        const int begin = (first + lane) * fan_out;
        test_items(begin, min(begin + fan_out, count_));
      });
    }
  }

 private:
  [[nodiscard]] KRECO_INLINE bool has_groups() const { return count_ > 2 * fan_out; }

  Boxes groups_;
  int count_ = 0;
};

}  // namespace kreco::clusters
