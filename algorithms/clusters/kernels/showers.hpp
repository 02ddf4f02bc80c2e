#pragma once

#include "kreco/clusters/kernels/topo_hits.hpp"
#include "kreco/core/math/fixed_sum.hpp"

namespace kreco::clusters {

/// The showers of one topo cluster, and the splitting of its hits' energy among them. It runs across packs of hits.
class Showers {
 public:
  TopoHits hits;

  KRECO_INLINE Showers(Arena& arena, int units)
      : hits(arena, units),
        centres_(arena, units * lane_count),
        heights_(arena.take<float>(units * lane_count)),
        tree_(Boxes(centres_), arena, units),
        energy_slots_(arena.take<float>(units * lane_count * slot_count)),
        pairs_(arena.take<Pair>(units * lane_count)),
        near_seeds_(arena.take<int>(units * lane_count)),
        least_energy_bits_(arena.take<int>(1)) {}

  template <class Crew>
  KRECO_INLINE void start(Crew& crew, const Batch& batch, const Topo& topo) {
    count_ = topo.seeds;
    hits.load_from(crew, batch, topo);
    crew.for_each(count_, [&](int seed) {
      near_seeds_[seed] = seed;
      if (seed == 0) *least_energy_bits_ = bits_of(infinity);
      for (int slot = 0; slot < slot_count; ++slot) energy_slots_[seed * slot_count + slot] = 0.0f;
    });
  }

  /// Takes note of a pack of the seeds' own energies. Positive floats order as their bits do.
  KRECO_INLINE void note_seed_energies(Floats energies) const {
    if (is_crowded()) Kokkos::atomic_min(least_energy_bits_, bits_of(least_lane(energies)));
  }

  KRECO_INLINE void place(int pack, const Points& centres, Floats energies) const {
    centres_.set_pack(pack * lane_count, centres);
    store(heights_ + pack * lane_count, Profile::height(energies));
  }

  KRECO_INLINE Shower operator[](int seed) const { return {centres_[seed], heights_[seed]}; }
  [[nodiscard]] KRECO_INLINE Points centres_of(int pack) const { return centres_.pack_at(pack * lane_count); }
  [[nodiscard]] KRECO_INLINE Floats heights_of(int pack) const { return load(heights_ + pack * lane_count); }

  /// With few showers, weighing them all costs less than finding the near ones.
  [[nodiscard]] KRECO_INLINE bool is_crowded() const { return count_ > most_uncrowded; }

  /// A weight below a hit's floor would be lost in rounding: in the hit's total, and in the energy of any shower, none
  /// of which has less than the least seed. That is judged by the last total.
  template <class Crew>
  KRECO_INLINE void raise_floors(Crew& crew) const {
    if (!is_crowded()) return;
    crew.for_each(hits.pack_count, [&](int pack) {
      TopoHits::Pack& own = hits.packs[pack];
      const float least_energy = from_bits(*least_energy_bits_);
      const Floats total = load(hits.totals + pack * lane_count);
      const Floats last = where(total < infinity, total);
      own.least_sound_total = 0.125f * last;
      hits.set_floor(pack, last * (0x1p-25f * least_energy / max(own.energy, least_energy)));
    });
  }

  /// Fills the hits' totals and gives their energy to the showers.
  template <class Crew>
  KRECO_INLINE void split_energy(Crew& crew, const Profile& profile) {
    tree_.fit(crew, count_);
    if (crew.is_solo()) {
      split_energy_alone(profile);
      return;
    }
    // A thread owns a pack of hits and then a shower, so each weight is computed twice and none is stored.
    crew.for_each(hits.pack_count, [&](int pack) {
      const TopoHits::Pack& own = hits.packs[pack];
      Floats sum;
      do {
        sum = 0.0f;
        search_showers(profile, pack, [&](int first, unsigned near) {
          for_each_bit(near, [&](int lane) {
            const Floats distance2 = (own.position - in_all_lanes(centres_[first + lane])).norm2();
            sum += profile.weight(heights_[first + lane], distance2, own.floor);
          });
        });
      } while (lower_floor(pack, sum));
      store_total(pack, sum);
    });
    // Threads that take single hits in turn add to different slots, so on a GPU four share a shower.
    constexpr int parts = takes_device_routes && lane_count == 1 ? 4 : 1;
    crew.for_each(count_ * parts, [&](int task) {
      const int seed = task / parts;
      const auto give = [&](int pack, Floats weight, Floats total) {
        deposit(slots_for(pack), seed, weight, hits.packs[pack].energy / total);
      };
      hits.for_each_weight<parts>(profile, (*this)[seed], give, task % parts);
    });
  }

  /// Returns the energy that a shower has been given, and resets it.
  [[nodiscard]] KRECO_INLINE float collect_energy(int seed) const {
    constexpr int packs = slot_count / lane_count;
    float* const slots = energy_slots_ + seed * slot_count;
    Array<Floats, packs> sums;
    KRECO_UNROLL
    for (int k = 0; k < packs; ++k) {
      sums[k] = load(slots + k * lane_count);
      store(slots + k * lane_count, Floats(0.0f));
    }
    return fold_packs(sums);
  }

 private:
  static constexpr int most_uncrowded = 8;
  static_assert(most_uncrowded >= Squad::most_seeds);

  /// Hit n adds its energy to slot n mod 16 of a shower, so that the order of additions is the same for any lane width
  /// and team.
  static constexpr int slot_count = 16;

  /// A pack of hits and one shower.
  struct Pair {
    Floats weight;
    Floats distance2;
  };

  /// The same sums in the same order. With no other thread to race, a pack can give out its energy at once.
  KRECO_STEP void split_energy_alone(const Profile& profile) const {
    for (int pack = 0; pack < hits.pack_count; ++pack) {
      int count = 0;
      Floats sum;
      do {
        count = is_crowded() ? list_near_showers(profile, pack) : count_;
        sum = weigh_listed(profile, hits.packs[pack], count);
      } while (lower_floor(pack, sum));
      deposit_listed(profile, pack, count, store_total(pack, sum));
    }
  }

  // These two work on copies, since a compiler must assume that storing a pack changes any member.

  /// Fills `pairs_`, and returns the sum of their weights.
  [[nodiscard]] KRECO_INLINE Floats weigh_listed(Profile profile, const TopoHits::Pack& own, int count) const {
    Pair* const pairs = pairs_;
    const int* const seeds = near_seeds_;
    const PointArrays centres = centres_;
    const float* const heights = heights_;
    const Points position = own.position;
    // Two short loops overlap their iterations better than one long one.
    for (int k = 0; k < count; ++k) pairs[k].distance2 = (in_all_lanes(centres[seeds[k]]) - position).norm2();
    Floats sum = 0.0f;
    for (int k = 0; k < count; ++k) {
      const Floats weight = profile.weight(heights[seeds[k]], pairs[k].distance2, own.floor);
      pairs[k].weight = weight;
      sum += weight;
    }
    return sum;
  }

  KRECO_INLINE void deposit_listed(Profile profile, int pack, int count, Floats total) const {
    const Pair* const pairs = pairs_;
    const int* const seeds = near_seeds_;
    float* const slots = slots_for(pack);
    const Floats energy_per_weight = hits.packs[pack].energy / total;
    for (int k = 0; k < count; ++k) {
      deposit(slots, seeds[k], profile.counted(pairs[k].weight, pairs[k].distance2, total), energy_per_weight);
    }
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard)
  KRECO_INLINE Floats store_total(int pack, Floats sum) const {
    const Floats total = select(sum > hits.packs[pack].least_total, sum, Floats(infinity));
    store(hits.totals + pack * lane_count, total);
    return total;
  }

  template <class Visit>
  KRECO_INLINE void search_showers(const Profile& profile, int pack, const Visit& visit) const {
    const auto reach_of = [profile, heights = heights_, floor = hits.lowest_floor(pack)](int first) {
      return profile.reach_above(load(heights + first), floor);
    };
    tree_.search(hits.box_of(pack), profile.reach(), reach_of, visit);
  }

  /// Fills `near_seeds_`, and returns their number.
  [[nodiscard]] KRECO_INLINE int list_near_showers(const Profile& profile, int pack) const {
    int* const list = near_seeds_;
    int count = 0;
    search_showers(profile, pack, [&](int first, unsigned near) {
      store(list + count, set_lanes(near) + first);
      count += count_bits(near);
    });
    return count;
  }

  [[nodiscard]] KRECO_INLINE float* slots_for(int pack) const { return energy_slots_ + pack * lane_count % slot_count; }

  KRECO_INLINE static void deposit(float* slots, std::ptrdiff_t seed, Floats weight, Floats energy_per_weight) {
    store(slots + seed * slot_count, fma(weight, energy_per_weight, load(slots + seed * slot_count)));
  }

  /// Sets the floor to 0 for each hit whose sum has fallen too far for its floor. Returns whether any has.
  [[nodiscard]] KRECO_INLINE bool lower_floor(int pack, Floats sum) const {
    TopoHits::Pack& own = hits.packs[pack];
    const Mask has_fallen = sum < own.least_sound_total;
    if (!any(has_fallen)) return false;
    own.least_sound_total = 0.0f;
    hits.set_floor(pack, where(!has_fallen, own.floor));
    return true;
  }

  int count_ = 0;
  PointArrays centres_;
  float* heights_;
  BoxTree tree_;  ///< of the centres
  float* energy_slots_;
  Pair* pairs_;      ///< of one pack of hits
  int* near_seeds_;  ///< of those pairs; all seeds, unless it is crowded
  int* least_energy_bits_;
};

}  // namespace kreco::clusters
