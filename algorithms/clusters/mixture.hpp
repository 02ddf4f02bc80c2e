#pragma once

#include "kreco/clusters/topo_hits.hpp"

namespace kreco::clusters {

/// The showers of one topo cluster, fitted to its hits by one team.
/// Weights run across packs of hits, and positions across packs of seeds.
class Mixture {
 public:
  KRECO_INLINE Mixture(Arena& arena, int units)
      : hits_(arena, units),
        seeds_(arena.take<SeedPack>(units)),
        centres_(arena, units * lane_count),
        heights_(arena.take<float>(units * lane_count)),
        tree_({centres_, centres_}, arena, units),
        energy_slots_(arena.take<float>(units * lane_count * slot_count)),
        pairs_(arena.take<Pair>(units * lane_count)),
        pair_seeds_(arena.take<int>(units * lane_count)) {}

  KRECO_INLINE void fit(const Team& team, const Batch& batch, const Topo& topo) {
    const Rules& rules = batch.rules;
    members_ = batch.members + topo.begin;
    seed_count_ = topo.seeds;
    const int seed_packs = divide_up(seed_count_, lane_count);
    hits_.load_from(team, batch, topo);
    for_each(team, seed_packs, [&](int pack) { load_seeds(batch, pack); });

    const float limit = rules.stop_tolerance * square(to_float(max(1, seed_count_ - 1)));
    for (int iteration = 1;; ++iteration) {
      for_each(team, seed_packs, [&](int pack) { place_showers(pack); });
      tree_.fit(team, seed_count_);
      share_energy(team, rules.profile);
      if (iteration == rules.max_iterations) break;
      if (!for_each_any(team, seed_packs, [&](int pack) { return update(rules, pack, limit); })) break;
    }
  }

  /// Hands on what gave the last fractions, and the positions and sizes that follow from those that are kept.
  KRECO_INLINE void save(const Team& team, const Batch& batch, const Topo& topo) const {
    const Rules& rules = batch.rules;
    for_each(team, divide_up(seed_count_, lane_count),
             [&](int pack) { seeds_[pack].offset = centroid(rules, pack, rules.min_fraction); });
    for_each(team, seed_count_, [&](int seed) {
      int n_hits = 1;
      hits_.for_each_weight(rules.profile, shower(seed), [&](int /*pack*/, Floats weight, Floats total) {
        n_hits += count_lanes(weight / total > rules.min_fraction);
      });
      Cluster& cluster = batch.clusters[members_[seed].cluster];
      cluster.n_hits = n_hits;
      cluster.centre = centres_[seed];
      cluster.height = heights_[seed];
      cluster.offset = in_lane(seeds_[seed / lane_count].offset, seed % lane_count);
    });
    for_each(team, topo.others,
             [&](int hit) { batch.member_total[topo.begin + topo.seeds + hit] = hits_.totals[hit]; });
  }

 private:
  /// Hit n adds its energy to slot n mod 16 of a shower, so that the sum has one shape for any lane width and team.
  static constexpr int slot_count = 16;

  /// A missing neighbour is hit 0 with no energy.
  struct Neighbour {
    Points position;
    Floats scaled_energy;
    PerLane<int> hit;
  };

  /// Lanes beyond the last seed repeat it.
  struct SeedPack {
    Points position;
    Floats own_energy;
    Floats own_log_weight;
    Points offset;  ///< of the shower, so that one which stays on its seed moves by exactly 0
    Floats energy;
    Array<Neighbour, neighbour_count> neighbours;
  };

  /// A pack of hits and one shower.
  struct Pair {
    Floats weight;
    Floats distance2;
  };

  [[nodiscard]] KRECO_INLINE int seed_in(int pack, int lane) const {
    return min(pack * lane_count + lane, seed_count_ - 1);
  }
  [[nodiscard]] KRECO_INLINE Shower shower(int seed) const { return {centres_[seed], heights_[seed]}; }

  KRECO_STEP void load_seeds(const Batch& batch, int pack) const {
    const Points origin = in_all_lanes(members_[0].position);
    const auto seed = [&](int lane) -> const Member& { return members_[seed_in(pack, lane)]; };
    SeedPack& seeds = seeds_[pack];
    seeds.position = gather_points([&](int lane) { return seed(lane).position; }) - origin;
    seeds.energy = seeds.own_energy = gather([&](int lane) { return seed(lane).energy; });
    seeds.own_log_weight = log_weight(gather([&](int lane) { return seed(lane).scaled_energy; }));
    seeds.offset = in_all_lanes({0.0f, 0.0f, 0.0f});
    if (seed_count_ == 1) return;
    for (int slot = 0; slot < batch.rules.position_neighbours; ++slot) {
      Neighbour& neighbour = seeds.neighbours[slot];
      const Ints hits = gather([&](int lane) { return batch.clusters[seed(lane).cluster].neighbours[slot]; });
      neighbour.hit = unpack(select(hits < 0, Ints(0), hits));
      const auto member = [&](int lane) -> const Member& { return members_[seed_count_ + neighbour.hit[lane]]; };
      neighbour.position = gather_points([&](int lane) { return member(lane).position; }) - origin;
      neighbour.scaled_energy = where(hits > -1, gather([&](int lane) { return member(lane).scaled_energy; }));
    }
  }

  KRECO_INLINE void place_showers(int pack) const {
    const int first = pack * lane_count;
    centres_.set_pack(first, seeds_[pack].position + seeds_[pack].offset);
    store(heights_ + first, Profile::height(seeds_[pack].energy));
    float* const slots = energy_slots_ + first * slot_count;
    for (int k = 0; k < slot_count; ++k) store(slots + k * lane_count, Floats(0.0f));
  }

  /// Fills the hits' totals and the showers' energy slots.
  KRECO_INLINE void share_energy(const Team& team, const Profile& profile) const {
    if (is_solo(team)) {
      share_energy_alone(profile);
      return;
    }
    // A thread owns a pack of hits and then a shower, so each weight is computed twice and none is stored.
    for_each(team, hits_.pack_count, [&](int pack) { weigh(profile, pack, [](int /*seed*/, const Pair&) {}); });
    for_each(team, seed_count_, [&](int seed) {
      hits_.for_each_weight(profile, shower(seed), [&](int pack, Floats weight, Floats total) {
        deposit(slots_for(pack), seed, weight, hits_.packs[pack].energy / total);
      });
    });
  }

  /// The same sums in the same order. With no other thread to race, a pack can give out its energy at once.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a copy can stay in registers
  KRECO_STEP void share_energy_alone(const Profile profile) const {
    Pair* const pairs = pairs_;
    int* const pair_seeds = pair_seeds_;
    for (int pack = 0; pack < hits_.pack_count; ++pack) {
      int count = 0;
      const Floats total = weigh(profile, pack, [&](int seed, const Pair& pair) {
        pair_seeds[count] = seed;
        pairs[count++] = pair;
      });
      const Floats energy_per_weight = hits_.packs[pack].energy / total;
      float* const slots = slots_for(pack);
      for (int k = 0; k < count; ++k) {
        deposit(slots, pair_seeds[k], profile.counted(pairs[k].weight, pairs[k].distance2, total), energy_per_weight);
      }
    }
  }

  /// Stores and returns a pack's totals. Calls keep(seed, pair) on the way.
  template <class Keep>
  KRECO_INLINE Floats weigh(const Profile& profile, int pack, const Keep& keep) const {
    const Points position = hits_.packs[pack].position;
    const PointArrays centres = centres_;
    const float* const heights = heights_;
    Floats total = 0.0f;
    tree_.for_each_near(hits_.box_of(pack), profile.reach(), [&](int seed) {
      const Floats distance2 = (position - in_all_lanes(centres[seed])).norm2();
      const Floats weight = profile.weight(heights[seed], distance2);
      total += weight;
      keep(seed, Pair{weight, distance2});
    });
    total = select(total > hits_.packs[pack].least_total, total, Floats(infinity));
    store(hits_.totals + pack * lane_count, total);
    return total;
  }

  [[nodiscard]] KRECO_INLINE float* slots_for(int pack) const { return energy_slots_ + pack * lane_count % slot_count; }

  KRECO_INLINE static void deposit(float* slots, int seed, Floats weight, Floats energy_per_weight) {
    store(slots + seed * slot_count, fma(weight, energy_per_weight, load(slots + seed * slot_count)));
  }

  /// Takes a pack's new energies and positions, and tells whether any has moved by more than `limit`.
  [[nodiscard]] KRECO_INLINE bool update(const Rules& rules, int pack, float limit) const {
    SeedPack& seeds = seeds_[pack];
    const LaneRows<slot_count> slots([&](int lane) { return energy_slots_ + seed_in(pack, lane) * slot_count; });
    const auto quarter = [&](int k) { return (slots[k] + slots[k + 8]) + (slots[k + 4] + slots[k + 12]); };
    seeds.energy = seeds.own_energy + ((quarter(0) + quarter(2)) + (quarter(1) + quarter(3)));

    const Points before = seeds.offset;
    seeds.offset = centroid(rules, pack, 0.0f);
    const Points midpoint = in_all_lanes(members_[0].position) + seeds.position + (before + seeds.offset) * 0.5f;
    return any(exceeds_angle(midpoint, seeds.offset - before, limit));
  }

  /// A pack's offsets from its seeds, by the fractions above `least`.
  [[nodiscard]] KRECO_STEP Points centroid(const Rules& rules, int pack, float least) const {
    if (seed_count_ == 1) return in_all_lanes(lone_centroid(rules.profile, least));
    const SeedPack& seeds = seeds_[pack];
    const Points centre = centres_.pack_at(pack * lane_count);
    const Floats height = load(heights_ + pack * lane_count);
    Centroid<Floats> sum(seeds.own_log_weight);
    for (int slot = 0; slot < rules.position_neighbours; ++slot) {
      const Neighbour& neighbour = seeds.neighbours[slot];
      const Floats distance2 = (neighbour.position - centre).norm2();
      const Floats total = gather([&](int lane) { return hits_.totals[neighbour.hit[lane]]; });
      const Floats fraction = rules.profile.counted(rules.profile.weight(height, distance2), distance2, total) / total;
      sum.add(log_weight(where(fraction > least, fraction * neighbour.scaled_energy)),
              neighbour.position - seeds.position);
    }
    return sum.offset();
  }

  /// A lone seed's position rests on all its hits.
  [[nodiscard]] KRECO_INLINE Point lone_centroid(const Profile& profile, float least) const {
    Centroid<float> sum(lane_of(seeds_[0].own_log_weight, 0));
    hits_.for_each_fraction(profile, shower(0), least, [&](int hit, float fraction) {
      const Member& member = members_[1 + hit];
      sum.add(log_weight(fraction * member.scaled_energy), member.position - members_[0].position);
    });
    return sum.offset();
  }

  const Member* members_ = nullptr;
  int seed_count_ = 0;
  TopoHits hits_;
  SeedPack* seeds_;
  PointArrays centres_;
  float* heights_;
  BoxTree tree_;  ///< of the centres
  float* energy_slots_;
  Pair* pairs_;  ///< of one pack of hits
  int* pair_seeds_;
};

}  // namespace kreco::clusters
