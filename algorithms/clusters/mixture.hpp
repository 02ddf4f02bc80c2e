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
        near_seeds_(arena.take<int>(units * lane_count)) {}

  KRECO_INLINE void fit(const Team& team, const Batch& batch, const Topo& topo) {
    const Rules& rules = batch.rules;
    members_ = batch.members + topo.begin;
    seed_count_ = topo.seeds;
    const int seed_packs = divide_up(seed_count_, lane_count);
    hits_.load_from(team, batch, topo);
    for_each(team, seed_packs, [&](int pack) { load_seeds(batch, pack); });

    const float least_energy = is_crowded() ? least_seed_energy(team) : 0.0f;

    const float limit = rules.stop_tolerance * square(to_float(max(1, seed_count_ - 1)));
    for (int iteration = 1;; ++iteration) {
      for_each(team, seed_packs, [&](int pack) { place_showers(pack); });
      tree_.fit(team, seed_count_);
      share_energy(team, rules.profile, iteration == 1 ? 0.0f : least_energy);
      if (iteration == rules.max_iterations) break;
      if (!for_each_any(team, seed_packs, [&](int pack) { return update(rules, pack, limit); })) break;
    }
  }

  /// Hands on what gave the last fractions, and the positions and sizes that follow from those that are kept.
  KRECO_INLINE void save(const Team& team, const Batch& batch, const Topo& topo) const {
    const Rules& rules = batch.rules;
    hits_.settle(team, rules.min_fraction);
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
    int neighbours_used;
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
    store(near_seeds_ + pack * lane_count, lane_numbers() + pack * lane_count);
    seeds.neighbours_used = 0;
    for (int slot = 0; slot < neighbour_count && seed_count_ > 1; ++slot) {
      const Ints hits = gather([&](int lane) { return batch.clusters[seed(lane).cluster].neighbours[slot]; });
      if (!any(hits > -1)) break;
      Neighbour& neighbour = seeds.neighbours[seeds.neighbours_used++];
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

  /// With few showers, weighing them all costs less than finding the near ones.
  [[nodiscard]] KRECO_INLINE bool is_crowded() const { return seed_count_ > 8; }

  [[nodiscard]] KRECO_INLINE float least_seed_energy(const Team& team) const {
    float least = 0.0f;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, seed_count_),
        [&](int seed, float& lowest) { lowest = min(lowest, members_[seed].energy); }, Kokkos::Min<float>(least));
    return least;
  }

  /// Fills the hits' totals and the showers' energy slots.
  KRECO_INLINE void share_energy(const Team& team, const Profile& profile, float least_energy) const {
    if (is_solo(team)) {
      share_energy_alone(profile, least_energy);
      return;
    }
    // A thread owns a pack of hits and then a shower, so each weight is computed twice and none is stored.
    for_each(team, hits_.pack_count, [&](int pack) {
      const TopoHits::Pack& hits = hits_.packs[pack];
      const Floats expected = raise_floor(pack, least_energy);
      Floats sum;
      do {
        sum = 0.0f;
        search_showers(profile, pack, [&](int first, unsigned near) {
          for_each_bit(near, [&](int lane) {
            const Floats distance2 = (hits.position - in_all_lanes(centres_[first + lane])).norm2();
            sum += profile.weight(heights_[first + lane], distance2, hits.floor);
          });
        });
      } while (lower_floor(pack, sum, expected));
      store_total(pack, sum);
    });
    for_each(team, seed_count_, [&](int seed) {
      hits_.for_each_weight(profile, shower(seed), [&](int pack, Floats weight, Floats total) {
        deposit(slots_for(pack), seed, weight, hits_.packs[pack].energy / total);
      });
    });
  }

  /// The same sums in the same order. With no other thread to race, a pack can give out its energy at once.
  KRECO_STEP void share_energy_alone(const Profile& profile, float least_energy) const {
    for (int pack = 0; pack < hits_.pack_count; ++pack) {
      const Floats expected = raise_floor(pack, least_energy);
      int count = 0;
      Floats sum;
      do {
        count = is_crowded() ? list_near_showers(profile, pack) : seed_count_;
        sum = weigh_listed(profile, hits_.packs[pack], count);
      } while (lower_floor(pack, sum, expected));
      deposit_listed(profile, pack, count, store_total(pack, sum));
    }
  }

  // These two work on copies, since a compiler must assume that storing a pack changes any member.

  /// Fills `pairs_`, and returns the sum of their weights.
  [[nodiscard]] KRECO_INLINE Floats weigh_listed(Profile profile, TopoHits::Pack hits, int count) const {
    Pair* const pairs = pairs_;
    const int* const seeds = near_seeds_;
    const PointArrays centres = centres_;
    const float* const heights = heights_;
    Floats sum = 0.0f;
    for (int k = 0; k < count; ++k) {
      const Floats distance2 = (hits.position - in_all_lanes(centres[seeds[k]])).norm2();
      const Floats weight = profile.weight(heights[seeds[k]], distance2, hits.floor);
      pairs[k].weight = weight;
      pairs[k].distance2 = distance2;
      sum += weight;
    }
    return sum;
  }

  KRECO_INLINE void deposit_listed(Profile profile, int pack, int count, Floats total) const {
    const Pair* const pairs = pairs_;
    const int* const seeds = near_seeds_;
    float* const slots = slots_for(pack);
    const Floats energy_per_weight = hits_.packs[pack].energy / total;
    for (int k = 0; k < count; ++k) {
      deposit(slots, seeds[k], profile.counted(pairs[k].weight, pairs[k].distance2, total), energy_per_weight);
    }
  }

  /// A weight below a hit's floor would be lost in rounding: in the hit's total, and in the energy of any shower, none
  /// of which has less than `least_energy`. That is judged by the last totals, which it returns.
  [[nodiscard]] KRECO_INLINE Floats raise_floor(int pack, float least_energy) const {
    if (least_energy == 0.0f) return 0.0f;
    const Floats last = load(hits_.totals + pack * lane_count);
    const Floats expected = where(last < infinity, last);
    hits_.set_floor(pack, expected * (0x1p-25f * least_energy / max(hits_.packs[pack].energy, least_energy)));
    return expected;
  }

  /// Removes the floor of a hit whose sum is far below what was expected, and tells whether there was any.
  [[nodiscard]] KRECO_INLINE bool lower_floor(int pack, Floats sum, Floats expected) const {
    const Floats floor = hits_.packs[pack].floor;
    const Mask is_too_high = sum < 0.125f * expected && floor > 0.0f;
    if (!any(is_too_high)) return false;
    hits_.set_floor(pack, where(!is_too_high, floor));
    return true;
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard)
  KRECO_INLINE Floats store_total(int pack, Floats sum) const {
    const Floats total = select(sum > hits_.packs[pack].least_total, sum, Floats(infinity));
    store(hits_.totals + pack * lane_count, total);
    return total;
  }

  template <class Visit>
  KRECO_INLINE void search_showers(const Profile& profile, int pack, const Visit& visit) const {
    const auto reach_of = [&, floor = hits_.lowest_floor(pack)](int first) {
      return profile.reach_above(load(heights_ + first), floor);
    };
    tree_.search(hits_.box_of(pack), profile.reach(), reach_of, visit);
  }

  /// Fills `near_seeds_`, and returns their number.
  [[nodiscard]] KRECO_INLINE int list_near_showers(const Profile& profile, int pack) const {
    int* const list = near_seeds_;
    int count = 0;
    search_showers(profile, pack, [&](int first, unsigned near) {
      store(list + count, set_lanes(near) + first);
      count += Kokkos::Experimental::popcount_builtin(near);
    });
    return count;
  }

  [[nodiscard]] KRECO_INLINE float* slots_for(int pack) const { return energy_slots_ + pack * lane_count % slot_count; }

  KRECO_INLINE static void deposit(float* slots, std::ptrdiff_t seed, Floats weight, Floats energy_per_weight) {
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
    // Two short loops overlap their iterations better than one long one.
    Array<Floats, neighbour_count> fractions;
    for (int k = 0; k < seeds.neighbours_used; ++k) {
      const Neighbour& neighbour = seeds.neighbours[k];
      const Floats distance2 = (neighbour.position - centre).norm2();
      const Floats total = gather([&](int lane) { return hits_.totals[neighbour.hit[lane]]; });
      fractions[k] = rules.profile.counted(rules.profile.weight(height, distance2, 0.0f), distance2, total) / total;
    }
    Centroid<Floats> sum(seeds.own_log_weight);
    for (int k = 0; k < seeds.neighbours_used; ++k) {
      const Neighbour& neighbour = seeds.neighbours[k];
      sum.add(log_weight(where(fractions[k] > least, fractions[k] * neighbour.scaled_energy)),
              neighbour.position - seeds.position);
    }
    return sum.offset();
  }

  /// A lone seed's position rests on all its hits.
  [[nodiscard]] KRECO_INLINE Point lone_centroid(const Profile& profile, float least) const {
    Centroid<float> sum(lane_of(seeds_[0].own_log_weight, 0));
    hits_.for_each_weight(profile, shower(0), [&](int pack, Floats weight, Floats total) {
      const Floats fraction = weight / total;
      for_each_bit(lane_bits(fraction > least && hits_.packs[pack].energy > 0.0f), [&](int lane) {
        const Member& member = members_[1 + pack * lane_count + lane];
        sum.add(log_weight(lane_of(fraction, lane) * member.scaled_energy), member.position - members_[0].position);
      });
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
  Pair* pairs_;      ///< of one pack of hits
  int* near_seeds_;  ///< of those pairs; all seeds, unless it is crowded
};

}  // namespace kreco::clusters
