#pragma once

#include "kreco/clusters/box_tree.hpp"
#include "kreco/clusters/steps.hpp"

namespace kreco::clusters {

struct Shower {
  Point centre;
  float height;
};

/// The hits of a topo cluster that are not seeds, in a team's scratch.
/// Positions count from the first seed, which keeps their rounding far below the stop tolerance.
class TopoHits {
 public:
  /// Lanes beyond the last hit repeat it, and are in no cluster.
  struct Pack {
    Points position;
    Floats energy;
    Floats least_total;
  };

  int pack_count = 0;
  Pack* packs;
  float* totals;  ///< the sum of a hit's weights; infinite if it is in no cluster

  KRECO_INLINE TopoHits(Arena& arena, int units)
      : packs(arena.take<Pack>(units * Topo::hit_packs_per_unit)),
        totals(arena.take<float>(units * Topo::hit_packs_per_unit * lane_count)),
        tree_({{arena, units * Topo::hit_packs_per_unit}, {arena, units * Topo::hit_packs_per_unit}}, arena, units) {}

  /// Leaves `totals` to the caller.
  KRECO_INLINE void load_from(const Team& team, const Batch& batch, const Topo& topo) {
    const Point origin = batch.members[topo.begin].position;
    const Member* const members = batch.members + topo.begin + topo.seeds;
    pack_count = divide_up(topo.others, lane_count);
    for_each(team, pack_count, [&](int pack) {
      const int first = pack * lane_count;
      const auto member = [&](int lane) -> const Member& { return members[min(first + lane, topo.others - 1)]; };
      const Floats least_total =
          batch.rules.profile.least_total(gather([&](int lane) { return member(lane).threshold; }));
      packs[pack] = {gather_points([&](int lane) { return member(lane).position; }) - in_all_lanes(origin),
                     gather([&](int lane) { return member(lane).energy; }),
                     select(lane_numbers() < topo.others - first, least_total, Floats(infinity))};
      Box box{member(0).position, member(0).position};
      for (int lane = 1; lane < lane_count; ++lane) box.include({member(lane).position, member(lane).position});
      tree_.items.set(pack, {box.low - origin, box.high - origin});
    });
    tree_.fit(team, pack_count);
  }

  [[nodiscard]] KRECO_INLINE Box box_of(int pack) const { return tree_.items[pack]; }

  /// Calls visit(pack, counted weights, totals), in order, for at least the packs that have a part in the shower.
  template <class Visit>
  KRECO_INLINE void for_each_weight(const Profile& profile, const Shower& shower, const Visit& visit) const {
    tree_.for_each_near({shower.centre, shower.centre}, profile.reach(), [&](int pack) {
      const Floats distance2 = (packs[pack].position - in_all_lanes(shower.centre)).norm2();
      const Floats total = load(totals + pack * lane_count);
      visit(pack, profile.counted(profile.weight(shower.height, distance2), distance2, total), total);
    });
  }

  /// Calls visit(hit, fraction), in order, for the shower's fractions above `least`.
  template <class Visit>
  KRECO_INLINE void for_each_fraction(const Profile& profile, const Shower& shower, float least,
                                      const Visit& visit) const {
    for_each_weight(profile, shower, [&](int pack, Floats weight, Floats total) {
      const Floats fraction = weight / total;
      for_each_bit(lane_bits(fraction > least),
                   [&](int lane) { visit(pack * lane_count + lane, lane_of(fraction, lane)); });
    });
  }

 private:
  BoxTree tree_;
};

}  // namespace kreco::clusters
