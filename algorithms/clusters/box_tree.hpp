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

  /// A bit for each of up to 32 boxes, set if its squared distance from `box` is below `reach`.
  /// Rounding is monotonic, so no two points of the boxes come out nearer than the boxes do.
  [[nodiscard]] KRECO_INLINE unsigned near(int begin, int count, const Box& box, float reach) const {
    unsigned bits = 0;
    for (int k = 0; k < count; k += lane_count) {
      const Points ahead = low.pack_at(begin + k) - in_all_lanes(box.high);
      const Points behind = in_all_lanes(box.low) - high.pack_at(begin + k);
      const Points gap{max(max(ahead.x, behind.x), 0.0f), max(max(ahead.y, behind.y), 0.0f),
                       max(max(ahead.z, behind.z), 0.0f)};
      bits |= lane_bits(gap.norm2() < reach) << k;
    }
    return bits & lowest_bits(count);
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

  /// Visits, in order, at least the items whose squared distance from `box` is below `reach`.
  template <class Visit>
  KRECO_INLINE void for_each_near(const Box& box, float reach, const Visit& visit) const {
    constexpr int too_few_to_test = 4;
    const int groups = divide_up(count_, fan_out);
    for (int first_group = 0; first_group < groups; first_group += fan_out) {
      const int span = min(fan_out, groups - first_group);
      for_each_bit(has_groups() ? groups_.near(first_group, span, box, reach) : lowest_bits(span), [&](int group) {
        const int begin = (first_group + group) * fan_out;
        const int size = min(fan_out, count_ - begin);
        for_each_bit(size > too_few_to_test ? items.near(begin, size, box, reach) : lowest_bits(size),
                     [&](int item) { visit(begin + item); });
      });
    }
  }

 private:
  [[nodiscard]] KRECO_INLINE bool has_groups() const { return count_ > 2 * fan_out; }

  Boxes groups_;
  int count_ = 0;
};

}  // namespace kreco::clusters
