#pragma once

#include "kreco/clusters/kernels/showers.hpp"

namespace kreco::clusters {

/// The iteration that fits the showers of one topo cluster to its hits. Positions are found across packs of seeds.
class Mixture {
 public:
  KRECO_INLINE Mixture(Arena& arena, int units)
      : showers_(arena, units), seeds_(arena.take<SeedPack>(units)), energies_(arena.take<float>(units * lane_count)) {}

  template <class Crew>
  KRECO_INLINE void fit(Crew& crew, const Batch& batch, const Topo& topo) {
    const Rules& rules = batch.rules;
    members_ = batch.members + topo.begin;
    seed_count_ = topo.seeds;
    const int seed_packs = divide_up(seed_count_, lane_count);
    showers_.start(crew, batch, topo);
    crew.for_each(seed_packs, [&](int pack) { load_seeds(batch, pack); });

    const float limit = rules.stop_tolerance * square(to_float(max(1, seed_count_ - 1)));
    crew.repeat([&](int iteration) {
      crew.for_each(seed_packs, [&](int pack) {
        showers_.place(pack, seeds_[pack].position + seeds_[pack].offset, load(energies_ + pack * lane_count));
      });
      if (iteration > 1) showers_.raise_floors(crew);
      showers_.split_energy(crew, rules.profile);
      if (iteration == rules.max_iterations) return false;
      bool has_moved = false;
      crew.for_each(seed_packs, [&](int pack) { has_moved = update(rules, pack, limit) || has_moved; });
      return has_moved;
    });
  }

  /// Stores the final showers and the hits' totals, and each cluster's position and size by the fractions that are
  /// kept.
  template <class Crew>
  KRECO_INLINE void save(Crew& crew, const Batch& batch, const Topo& topo) const {
    const Rules& rules = batch.rules;
    showers_.hits.settle(crew, rules.min_fraction);
    crew.for_each(divide_up(seed_count_, lane_count),
                  [&](int pack) { seeds_[pack].offset = centroid(rules, pack, rules.min_fraction); });
    crew.for_each(seed_count_, [&](int seed) {
      int n_hits = 1;
      showers_.hits.for_each_weight(rules.profile, showers_[seed], [&](int /*pack*/, Floats weight, Floats total) {
        n_hits += count_lanes(weight / total > rules.min_fraction);
      });
      Cluster& cluster = batch.clusters[members_[seed].cluster];
      cluster.n_hits = n_hits;
      cluster.centre = showers_[seed].centre;
      cluster.height = showers_[seed].height;
      cluster.offset = in_lane(seeds_[seed / lane_count].offset, seed % lane_count);
    });
    crew.for_each(topo.others,
                  [&](int hit) { batch.member_total[topo.begin + topo.seeds + hit] = showers_.hits.totals[hit]; });
  }

 private:
  /// A missing neighbour is hit 0 with no energy.
  struct Neighbour {
    Points position;
    Floats log_weight;  ///< if it is all the seed's
    PerLane<int> hit;
  };

  /// Lanes beyond the last seed repeat it.
  struct SeedPack {
    Points position;
    Floats own_log_weight;
    Points offset;  ///< of the shower, so that one which stays on its seed moves by exactly 0
    Array<Neighbour, neighbour_count> neighbours;
    int neighbours_used;
  };

  [[nodiscard]] KRECO_INLINE int seed_in(int pack, int lane) const {
    return min(pack * lane_count + lane, seed_count_ - 1);
  }

  KRECO_STEP void load_seeds(const Batch& batch, int pack) const {
    const Points origin = in_all_lanes(members_[0].position);
    const auto seed = [&](int lane) -> const Member& { return members_[seed_in(pack, lane)]; };
    SeedPack& seeds = seeds_[pack];
    const MemberPack own(seed);
    seeds.position = own.position() - origin;
    store(energies_ + pack * lane_count, own.energy());
    showers_.note_seed_energies(own.energy());
    seeds.own_log_weight = log_weight(own.scaled_energy());
    seeds.offset = in_all_lanes({0.0f, 0.0f, 0.0f});
    seeds.neighbours_used = 0;
    if (seed_count_ == 1) return;

    PerLane<const Neighbours*> lists;
    for (int lane = 0; lane < lane_count; ++lane) lists[lane] = &batch.clusters[seed(lane).cluster].neighbours;
    const Member* const others = members_ + seed_count_;
    for (int slot = 0; slot < neighbour_count; ++slot) {
      const Ints hits = gather([&](int lane) { return (*lists[lane])[slot]; });
      if (!any(hits > -1)) break;
      Neighbour& neighbour = seeds.neighbours[seeds.neighbours_used++];
      neighbour.hit = unpack(select(hits < 0, Ints(0), hits));
      const MemberPack members([&](int lane) -> const Member& { return others[neighbour.hit[lane]]; });
      neighbour.position = members.position() - origin;
      neighbour.log_weight = where(hits > -1, log_weight(members.scaled_energy()));
    }
  }

  /// Takes a pack's new energies and positions, and tells whether any has moved by more than `limit`.
  [[nodiscard]] KRECO_INLINE bool update(const Rules& rules, int pack, float limit) const {
    SeedPack& seeds = seeds_[pack];
    const int lanes = min(lane_count, seed_count_ - pack * lane_count);
    for (int lane = 0; lane < lanes; ++lane) {
      const int seed = pack * lane_count + lane;
      energies_[seed] = members_[seed].energy + showers_.collect_energy(seed);
    }
    const Points before = seeds.offset;
    seeds.offset = centroid(rules, pack, 0.0f);
    const Points midpoint = in_all_lanes(members_[0].position) + seeds.position + (before + seeds.offset) * 0.5f;
    return lanes_within(exceeds_angle(midpoint, seeds.offset - before, limit), lanes) != 0;
  }

  /// A pack's offsets from its seeds, by the fractions above `least`.
  [[nodiscard]] KRECO_STEP Points centroid(const Rules& rules, int pack, float least) const {
    if (seed_count_ == 1) return in_all_lanes(lone_centroid(rules.profile, least));
    const SeedPack& seeds = seeds_[pack];
    const Points centre = showers_.centres_of(pack);
    const Floats height = showers_.heights_of(pack);
    const float log_least = least > 0.0f ? log(least) : -infinity;
    const auto ratio_at = [&](const Neighbour& neighbour) {
      return height / gather([&](int lane) { return showers_.hits.totals[neighbour.hit[lane]]; });
    };
    // On a host, short loops overlap their iterations better than one long one. A GPU would need a stack for that.
    Array<Floats, neighbour_count> logs;
    if constexpr (!takes_device_routes) {
      for (int k = 0; k < seeds.neighbours_used; ++k) logs[k] = ratio_at(seeds.neighbours[k]);
      for (int k = 0; k < seeds.neighbours_used; ++k) logs[k] = log(logs[k]);
    }
    Centroid<Floats> sum(seeds.own_log_weight);
    for (int k = 0; k < seeds.neighbours_used; ++k) {
      const Neighbour& neighbour = seeds.neighbours[k];
      const Floats log_fraction = rules.profile.log_fraction(takes_device_routes ? log(ratio_at(neighbour)) : logs[k],
                                                             (neighbour.position - centre).norm2());
      sum.add(where(log_fraction > log_least, max(log_fraction + neighbour.log_weight, 0.0f)),
              neighbour.position - seeds.position);
    }
    return sum.offset();
  }

  /// With one seed, all hits enter the position.
  [[nodiscard]] KRECO_INLINE Point lone_centroid(const Profile& profile, float least) const {
    Centroid<float> sum(lane_of(seeds_[0].own_log_weight, 0));
    showers_.hits.for_each_weight(profile, showers_[0], [&](int pack, Floats weight, Floats total) {
      const Floats fraction = weight / total;
      for_each_bit(lane_bits(fraction > least && showers_.hits.packs[pack].energy > 0.0f), [&](int lane) {
        const Member& member = members_[1 + pack * lane_count + lane];
        sum.add(log_weight(lane_of(fraction, lane) * member.scaled_energy), member.position - members_[0].position);
      });
    });
    return sum.offset();
  }

  const Member* members_ = nullptr;
  int seed_count_ = 0;
  Showers showers_;
  SeedPack* seeds_;
  float* energies_;  ///< for the next iteration
};

}  // namespace kreco::clusters
