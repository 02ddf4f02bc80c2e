#pragma once

#include <cstddef>

#include "kreco/clusters/kernels/box_tree.hpp"
#include "kreco/clusters/kernels/steps.hpp"

namespace kreco::clusters {

struct Shower {
  Point centre;
  float height;
};

/// A Member in each lane.
class MemberPack {
 public:
  template <class MemberIn>
  KRECO_INLINE explicit MemberPack(const MemberIn& member_in)
      : fields_([&](int lane) { return reinterpret_cast<const float*>(&member_in(lane)); }) {}

  [[nodiscard]] KRECO_INLINE Points position() const { return {fields_[0], fields_[1], fields_[2]}; }
  [[nodiscard]] KRECO_INLINE Floats energy() const { return field(offsetof(Member, energy)); }
  [[nodiscard]] KRECO_INLINE Floats threshold() const { return field(offsetof(Member, threshold)); }
  [[nodiscard]] KRECO_INLINE Floats scaled_energy() const { return field(offsetof(Member, scaled_energy)); }

 private:
  [[nodiscard]] KRECO_INLINE Floats field(int offset) const { return fields_[offset / int{sizeof(float)}]; }

  LaneRows<sizeof(Member) / sizeof(float)> fields_;
};

/// The hits of a topo cluster that are not seeds, in a crew's memory.
/// Positions count from the first seed, which keeps their rounding far below the stop tolerance.
class TopoHits {
 public:
  /// Lanes beyond the last hit repeat it, with no energy.
  struct Pack {
    Points position;
    Floats energy;
    Floats least_total;        ///< to be in any cluster
    Floats floor;              ///< weights up to this are ignored, which spares most pairs of a hit and a shower
    Floats least_sound_total;  ///< if the total falls below it, the floor must be removed
  };

  int pack_count = 0;
  Pack* packs;
  float* totals;  ///< the sum of a hit's weights; infinite if it is in no cluster

  KRECO_INLINE TopoHits(Arena& arena, int units)
      : packs(arena.take<Pack>(units * Topo::hit_packs_per_unit)),
        totals(arena.take<float>(units * Topo::hit_packs_per_unit * lane_count)),
        lowest_floors_(arena.take<float>(units * Topo::hit_packs_per_unit + lane_count)),
        tree_(Boxes(arena, units * Topo::hit_packs_per_unit), arena, units) {}

  /// Leaves `totals` to the caller.
  template <class Crew>
  KRECO_INLINE void load_from(Crew& crew, const Batch& batch, const Topo& topo) {
    const Point origin = batch.members[topo.begin].position;
    const Member* const members = batch.members + topo.begin + topo.seeds;
    pack_count = divide_up(topo.others, lane_count);
    crew.for_each(pack_count, [&](int pack) {
      const int first = pack * lane_count;
      const MemberPack own([&](int lane) -> const Member& { return members[min(first + lane, topo.others - 1)]; });
      const Points position = own.position() - in_all_lanes(origin);
      Pack& hits = packs[pack];
      hits.position = position;
      hits.energy = where(lane_numbers() < topo.others - first, own.energy());
      hits.least_total = batch.rules.profile.least_total(own.threshold());
      hits.floor = hits.least_sound_total = 0.0f;
      lowest_floors_[pack] = 0.0f;
      tree_.items.set(pack, {{least_lane(position.x), least_lane(position.y), least_lane(position.z)},
                             {greatest_lane(position.x), greatest_lane(position.y), greatest_lane(position.z)}});
    });
    tree_.fit(crew, pack_count);
  }

  [[nodiscard]] KRECO_INLINE Box box_of(int pack) const { return tree_.items[pack]; }
  [[nodiscard]] KRECO_INLINE float lowest_floor(int pack) const { return lowest_floors_[pack]; }

  KRECO_INLINE void set_floor(int pack, Floats floor) const {
    packs[pack].floor = floor;
    lowest_floors_[pack] = least_lane(floor);
  }

  /// Once the totals are final: sets the floors so that a search finds the fractions above `least`, and little else.
  template <class Crew>
  KRECO_INLINE void settle(Crew& crew, float least) const {
    crew.for_each(pack_count, [&](int pack) {
      const Floats total = select(packs[pack].energy > 0.0f, load(totals + pack * lane_count), Floats(infinity));
      store(totals + pack * lane_count, total);
      set_floor(pack, select(total < infinity, total * (0.5f * least), total));
    });
  }

  /// Calls visit(pack, counted weights, totals), in order, for at least the packs that have a part in the shower.
  /// With several `Parts`, it takes only one part of the search.
  template <int Parts = 1, class Visit>
  KRECO_INLINE void for_each_weight(const Profile& profile, const Shower& shower, const Visit& visit,
                                    int part = 0) const {
    const auto reach_of = [&](int first) { return profile.reach_above(shower.height, load(lowest_floors_ + first)); };
    const auto weigh = [&](int first, unsigned near) {
      for_each_bit(near, [&](int lane) {
        const int pack = first + lane;
        const Floats distance2 = (packs[pack].position - in_all_lanes(shower.centre)).norm2();
        const Floats total = load(totals + pack * lane_count);
        visit(pack, profile.counted(profile.weight(shower.height, distance2, packs[pack].floor), distance2, total),
              total);
      });
    };
    tree_.search<Parts>({shower.centre, shower.centre}, profile.reach(), reach_of, weigh, part);
  }

 private:
  float* lowest_floors_;  ///< by pack
  BoxTree tree_;
};

}  // namespace kreco::clusters
